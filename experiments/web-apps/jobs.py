"""The data model of the suite. A step holds one clicksight call and the equivalent calls of @playwright/mcp.

A `lookup` finds a line of the peer's snapshot. It is one or more regular expressions separated by ` >> `, each of
which is searched from the line after the previous match.
"""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, Any] = field(default_factory=dict)
    lookup: str | None = None


@dataclass(frozen=True)
class Step:
    call: Call
    peer_calls: list[Call]


@dataclass(frozen=True)
class Job:
    request: str
    steps: list[Step]
    judge: Callable[[Any], bool]
    path: str = "/"


@dataclass(frozen=True)
class Instance:
    """A running app. If `state_in_page` is true, `read_state` needs a preceding navigation to the fragment #state."""

    url: str
    read_state: Callable[[], Any]
    state_in_page: bool = False


@dataclass(frozen=True)
class App:
    """`start` takes the install directory and an empty temporary directory."""

    round_number: int
    start: Callable[[Path, Path], AbstractContextManager[Instance]]
    jobs: list[Job]
    npm_packages: tuple[str, ...] = ()
    pypi_packages: tuple[str, ...] = ()


def peer_click(lookup: str, **arguments: Any) -> Call:
    return Call("browser_click", arguments, lookup)


def peer_type(lookup: str, text: str, **arguments: Any) -> Call:
    return Call("browser_type", {"text": text, **arguments}, lookup)


def peer_press(*keys: str) -> list[Call]:
    return [Call("browser_press_key", {"key": key}) for key in keys]


def click_on(target: str, lookup: str | None = None, count: int = 1) -> Step:
    """The default `lookup` matches an element whose accessible name or text equals `target`."""
    lookup = lookup or f'"{re.escape(target)}"|: {re.escape(target)}$'
    if count == 2:
        return Step(Call("click", {"target": target, "count": 2}), [peer_click(lookup, doubleClick=True)])
    return Step(Call("click", {"target": target}), [peer_click(lookup)])


def type_into(target: str | None, text: str, peer: str | list[Call] | None = None, **options: bool) -> Step:
    """Without `target`, types into the focused element. `peer` is a lookup or a list of calls."""
    if not isinstance(peer, list):
        lookup = peer or (f'(textbox|spinbutton|combobox) "[* ]*{target}' if target else r"\[active\]")
        peer = [peer_type(lookup, text, submit=options.get("submit", False))]
    return Step(Call("type", {"text": text, **options} | ({"target": target} if target else {})), peer)


def select_option(target: str, option: str, lookup: str) -> Step:
    """Selects `option` in a native select element."""
    return type_into(target, option, [Call("browser_select_option", {"values": [option]}, lookup)])


def press_keys(keys: str, *peer_keys: str) -> Step:
    return Step(Call("press", {"keys": keys}), peer_press(*peer_keys))


def wait_for(text: str) -> Step:
    return Step(Call("wait", {"text": text, "timeout": 30}), [Call("browser_wait_for", {"text": text})])


def expect_state(**expected: Any) -> Callable[[Any], bool]:
    """Returns a judge that compares the named keys of the state with `expected`."""
    return lambda state: all(state.get(key) == value for key, value in expected.items())
