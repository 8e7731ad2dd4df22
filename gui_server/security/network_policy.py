"""Which origins the browser may contact."""

import ipaddress
import json
from collections.abc import Iterable, Sequence
from typing import Literal

from gui_server.security.origins import Origin, OriginPattern

type AddressSpace = Literal["public", "private", "mixed"]
"""A host with addresses of both kinds is private as a destination, and public as a source."""

_NAT64_NETWORK = ipaddress.ip_network("64:ff9b::/96")


class NetworkPolicy:
    def __init__(self, allowed_origins: Sequence[str], blocked_origins: Sequence[str]) -> None:
        self._allowed = list(map(OriginPattern.parse_text, allowed_origins))
        self._blocked = list(map(OriginPattern.parse_text, blocked_origins))

    @property
    def has_lists(self) -> bool:
        return bool(self._allowed or self._blocked)

    def get_denial(self, origin: Origin) -> str | None:
        """Returns why the lists deny `origin`, or None. The blocklist takes precedence."""
        if any(pattern.matches_origin(origin) for pattern in self._blocked):
            return "it matches --block-origin"
        if self._allowed and not any(pattern.matches_origin(origin) for pattern in self._allowed):
            return "it matches no --allow-origin"
        return None

    def is_named(self, origin: Origin) -> bool:
        return any(pattern.host != "*" and pattern.matches_origin(origin) for pattern in self._allowed)

    def serialize_lists(self) -> str:
        """Returns a JSON pair: the regular expressions of the allowed and of the blocked origins."""
        return json.dumps([[pattern.regex for pattern in patterns] for patterns in (self._allowed, self._blocked)])

    def build_resolver_rules(self, proxies: Iterable[Origin]) -> str:
        """Returns Chromium's --host-resolver-rules, which apply the lists to every direct connection."""
        rules = [f"MAP {_format_endpoint(pattern.host, pattern.port)} ^NOTFOUND" for pattern in self._blocked]
        if self._allowed and all(pattern.host != "*" for pattern in self._allowed):
            for host, port in [(p.host, p.port) for p in self._allowed] + [(p.host, p.port) for p in proxies]:
                rules.append(f"EXCLUDE {host}" if "*" in host else f"MAP {_format_endpoint(host, port)} {host}")
            rules.append("MAP * ^NOTFOUND")
        return ", ".join(rules)


def classify_literal(host: str) -> AddressSpace | None:
    """Returns None if `host` has to be resolved. Loopback and link-local addresses are private."""
    if is_loopback_literal(host):
        return "private"
    try:
        return classify_addresses([host.strip("[]")])
    except ValueError:
        return None


def classify_addresses(addresses: Iterable[str]) -> AddressSpace:
    """A host without addresses is public, because a proxy may resolve it."""
    are_global = {_parse_address(address).is_global for address in addresses}
    return "public" if all(are_global) else "mixed" if any(are_global) else "private"


def is_loopback_literal(host: str) -> bool:
    try:
        return _parse_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.rpartition(".")[2] == "localhost"


def _parse_address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    address = ipaddress.ip_address(text)
    return ipaddress.IPv4Address(address.packed[-4:]) if address in _NAT64_NETWORK else address


def _format_endpoint(host: str, port: int | None) -> str:
    return f"{host}:{port or '*'}"
