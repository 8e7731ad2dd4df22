"""Applies the network policy to every request of a browser: of all pages, frames and workers, and each redirect."""

import asyncio
import socket
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any

from playwright.async_api import Browser, CDPSession, Error

from gui_protocol.errors import ActionError
from gui_server.security.network_policy import (
    AddressSpace,
    NetworkPolicy,
    classify_addresses,
    classify_literal,
    is_loopback_literal,
)
from gui_server.security.origins import Origin, OriginPattern, parse_origin

_RESOLUTION_TTL = 300.0  # seconds
_MAX_CACHE_SIZE = 4096
_PRIVATE_DENIAL = "a public page cannot reach a private address that the user did not name"
_NAMING_ADVICE = "The user can name it with --allow-origin"


class RequestGuard:
    """Without lists, it intercepts only navigations until the browser has requested a public page."""

    def __init__(self, policy: NetworkPolicy) -> None:
        self.policy = policy
        self._cdp: CDPSession
        self._has_public_page = False
        self._opened_origins: set[Origin] = set()
        self._public_hosts: set[str] = set()  # of pages. They stay public even if their DNS records change
        self._resolutions: dict[str, tuple[float, asyncio.Task[AddressSpace]]] = {}
        self._request_origins: dict[str, Origin] = {}
        self._frame_origins: dict[str, Origin] = {}

    async def attach_browser(self, browser: Browser) -> None:
        """Uses the browser's own session, because Playwright's routes see neither redirects nor service workers."""
        self._cdp = await browser.new_browser_cdp_session()
        self._cdp.on("Fetch.requestPaused", self._handle_request)
        self._has_public_page = await self._is_public_target_open()
        await self._enable_interception()

    def explain_denial(self, origin: Origin) -> str:
        return self.policy.get_denial(origin) or f"{_PRIVATE_DENIAL}. {_NAMING_ADVICE}"

    async def authorize_open(
        self, origin: Origin, visited_origins: Collection[Origin], user_hosts: Collection[str] | None
    ) -> None:
        """Raises ActionError unless a client that has seen `visited_origins` may open `origin`.

        `user_hosts` are those in the user's messages. If the client does not report them, loopback counts as named.
        """
        if denial := self.policy.get_denial(origin):
            raise ActionError("denied", f"{origin} was not opened, because {denial}.")
        is_named = _matches_host(origin, user_hosts) if user_hosts is not None else is_loopback_literal(origin.host)
        if await self._classify_host(origin.host) != "public":
            is_named = is_named or origin in self._opened_origins or self.policy.is_named(origin)
            if not is_named and await self._has_public_origin(list(visited_origins)):
                advice = _NAMING_ADVICE + " or in a message" * (user_hosts is not None)
                message = f"{origin} is a private address that the user did not name, and a public page has been read"
                raise ActionError("denied", f"{message}. It was not opened. {advice}.")
            self._opened_origins.add(origin)

    async def _enable_interception(self) -> None:
        pattern = (
            {"urlPattern": "*"} if self.policy.has_lists or self._has_public_page else {"resourceType": "Document"}
        )
        await self._cdp.send("Fetch.enable", {"patterns": [pattern]})

    async def _handle_request(self, event: dict[str, Any]) -> None:
        with suppress(Error):  # the request was cancelled, or the browser closed
            is_allowed = False
            try:
                is_allowed = await self._is_allowed(event)
            finally:
                parameters = {"requestId": event["requestId"]}
                if is_allowed:
                    await self._cdp.send("Fetch.continueRequest", parameters)
                else:
                    await self._cdp.send("Fetch.failRequest", parameters | {"errorReason": "BlockedByClient"})

    async def _is_allowed(self, event: dict[str, Any]) -> bool:
        url, is_document = event["request"]["url"], event["resourceType"] == "Document"
        if not (origin := parse_origin(url)):
            return not url.startswith("http")
        if self.policy.get_denial(origin):
            return False
        if self._has_public_page and await self._classify_host(origin.host) != "public":
            # A sign-in provider navigates back to the application that was opened.
            is_named = self.policy.is_named(origin) or (is_document and origin in self._opened_origins)
            if not (is_named or await self._has_trusted_source(event, origin)):
                return False
        _store_bounded(self._request_origins, event["requestId"], origin)
        if is_document:
            _store_bounded(self._frame_origins, event["frameId"], origin)
            if await self._has_public_origin([origin]):
                self._public_hosts.add(origin.host)
                if not self._has_public_page:
                    self._has_public_page = True
                    await self._enable_interception()
        return True

    async def _has_trusted_source(self, event: dict[str, Any], destination: Origin) -> bool:
        """Returns whether the user, a private page, or `destination` itself caused the request."""
        request, frame_id = event["request"], event["frameId"]
        headers = {name.lower(): value for name, value in request["headers"].items()}
        source = parse_origin(headers.get("referer") or headers.get("origin", ""))
        if previous_id := event.get("redirectedRequestId"):
            source = self._request_origins.get(previous_id)
        elif source is None:  # a page can omit its referrer, but cannot forge it
            is_document = event["resourceType"] == "Document"
            if not is_document and self._frame_origins.get(frame_id) == destination:
                return True
            target = await self._get_target(frame_id)
            # Only a URL from the address bar is the tab's URL before it has loaded.
            if is_document and target.get("url") == request["url"] and request["referrerPolicy"] == "unsafe-url":
                return True
            if is_document and await self._is_public_target_open():  # it may have navigated another frame
                return False
            source = parse_origin(target.get("url") or (await self._get_target(target.get("openerId"))).get("url", ""))
        return source is not None and (source == destination or not await self._has_public_origin([source]))

    async def _get_target(self, target_id: str | None) -> dict[str, Any]:
        """Returns {} for a frame that shares its parent's process."""
        with suppress(Error):
            if target_id:
                return dict((await self._cdp.send("Target.getTargetInfo", {"targetId": target_id}))["targetInfo"])
        return {}

    async def _is_public_target_open(self) -> bool:
        targets = (await self._cdp.send("Target.getTargets"))["targetInfos"]
        return await self._has_public_origin(filter(None, (parse_origin(target["url"]) for target in targets)))

    async def _has_public_origin(self, origins: Iterable[Origin]) -> bool:
        for origin in origins:
            if origin.host in self._public_hosts or await self._classify_host(origin.host) != "private":
                return True
        return False

    async def _classify_host(self, host: str) -> AddressSpace:
        if space := classify_literal(host):
            return space
        if host not in self._resolutions or time.monotonic() > self._resolutions[host][0]:
            resolution = time.monotonic() + _RESOLUTION_TTL, asyncio.create_task(_resolve_host(host))
            _store_bounded(self._resolutions, host, resolution)
        return await asyncio.shield(self._resolutions[host][1])


async def _resolve_host(host: str) -> AddressSpace:
    try:
        records = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except OSError, UnicodeError:
        records = []
    return classify_addresses(str(record[4][0]) for record in records)


def _matches_host(origin: Origin, hosts: Collection[str]) -> bool:
    for host in hosts:
        with suppress(ActionError):  # a word that only resembles a host
            if OriginPattern.parse_text(host).matches_origin(origin):
                return True
    return False


def _store_bounded[Value](cache: dict[str, Value], key: str, value: Value) -> None:
    cache[key] = value
    if len(cache) > _MAX_CACHE_SIZE:
        del cache[next(iter(cache))]
