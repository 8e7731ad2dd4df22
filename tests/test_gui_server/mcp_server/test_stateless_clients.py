"""Clients that return no cookie. test_client_registry.py runs the SDK's client, which does."""

import itertools

from starlette.requests import Request

from gui_server.mcp_server.stateless_clients import StatelessClients

_TOKENS = map(str, itertools.count())


def identify(clients, request_id, port):
    scope = {"type": "http", "headers": [], "client": ("127.0.0.1", port), "server": ("127.0.0.1", 1)}
    return clients.identify_client(Request(scope | {"clicksight.cookie_token": next(_TOKENS)}), "host", request_id)


def test_lone_client_keeps_its_identity():
    for requests in ([(1, 10), (2, 11), (4, 12), (3, 13)], [("a", 10), ("b", 10)], [(1, 10), (1, 10)]):
        clients = StatelessClients()
        identities = {identify(clients, *request) for request in requests}
        assert len(identities) == 1 and None not in identities


def test_second_client_is_separate_or_refused():
    clients = StatelessClients()
    first = identify(clients, 1, 10)
    assert identify(clients, 2, 10) is first
    second = identify(clients, 1, 10)
    assert second is not first and identify(clients, 2, 20) is second
    assert identify(clients, 3, 30) is None
    assert (identify(clients, 3, 20), identify(clients, 3, 10)) == (second, first)
    assert identify(clients, "a", 40) not in (first, second)
