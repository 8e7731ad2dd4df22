"""The server's tools as synchronous Python methods, without MCP."""

import io
import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Literal, Self

from anyio.from_thread import start_blocking_portal
from PIL import Image

from grounding import Element, Match
from gui_protocol.errors import ActionError
from gui_protocol.results import CallResult, ScreenState
from gui_protocol.targets import ARGUMENT_PREFIXES, TargetRole
from gui_server.actions.arguments import Direction
from gui_server.actions.base import BaseAction, Step
from gui_server.actions.registry import parse_call
from gui_server.assertions import Expectation
from gui_server.formatting import format_result
from gui_server.runtime.session import Session
from gui_server.runtime.surface_pool import SurfacePool
from gui_server.settings import ServerSettings, Sight
from gui_server.surfaces.interfaces import MouseButton, Window

type TargetLike = str | int | Element | Match | tuple[float, float]
"""A phrase, an id, a returned element or match, or (x, y)."""
type Directory = str | os.PathLike[str] | None
type Device = Literal["auto", "cpu", "cuda"]


class ScriptClient:
    """Each action waits for a stable screen and returns the text of its result, or raises ActionError."""

    def __init__(self, settings: ServerSettings) -> None:
        pool = SurfacePool(settings)
        self._exit_stack = ExitStack()
        # The event loop has its own thread, so that a caller may already run one, as a notebook does.
        self._portal = self._exit_stack.enter_context(start_blocking_portal())
        self._exit_stack.callback(self._portal.call, pool.close)
        self._session = Session(pool)
        try:
            self._portal.call(self._portal.call(self._session.get_context, settings.surface).surface.capture_pixels)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._exit_stack.close()

    def screenshot(self, marked: bool = False, region: Sequence[float] | None = None) -> Image.Image:
        image = self._capture_screen(image="marked" if marked else "plain", region=region).image
        assert image
        return Image.open(io.BytesIO(image.data))

    def elements(self) -> list[Element]:
        return list(self._capture_screen(image="none").elements or ())

    def find(self, phrase: str) -> list[Match]:
        return list(self._get_output("find", target=phrase).all_matches)

    def read(self) -> str:
        return "\n".join(self._get_output("read").all_lines)

    def windows(self) -> dict[int, Window]:
        return dict(self._get_output("windows").windows)

    def click(self, place: TargetLike, button: MouseButton = "left", count: int = 1, modifiers: str = "") -> str:
        return self._call_tool("click", **_convert_target(place), button=button, count=count, modifiers=modifiers)

    def type(self, text: str, into: TargetLike | None = None, clear: bool = False, submit: bool = False) -> str:
        return self._call_tool("type", **_convert_target(into), text=text, clear=clear, submit=submit)

    def press(self, keys: str) -> str:
        return self._call_tool("press", keys=keys)

    def scroll(self, direction: Direction = "down", amount: int = 5, over: TargetLike | None = None) -> str:
        return self._call_tool("scroll", **_convert_target(over), direction=direction, amount=amount)

    def move(self, place: TargetLike) -> str:
        return self._call_tool("move", **_convert_target(place))

    def drag(self, start: TargetLike, end: TargetLike) -> str:
        return self._call_tool("drag", **_convert_target(start), **_convert_target(end, "destination"))

    def wait(self, text: str | None = None, gone: bool = False, timeout: float = 10) -> str:
        return self._call_tool("wait", text=text, gone=gone, timeout=timeout)

    def expect(self, phrase: str, timeout: float = 10) -> Expectation:
        return Expectation(self.execute_action, phrase, timeout)

    def open(self, url: str) -> str:
        return self._call_tool("open", url=url)

    def switch(self, number: int) -> str:
        return self._call_tool("windows", switch=number)

    def close_window(self, number: int) -> str:
        return self._call_tool("windows", close=number)

    def execute_action(self, action: BaseAction[Any]) -> CallResult:
        """Runs any action, including one that has no method here, and returns its typed result."""
        return self._execute_steps([Step.from_action(action)])

    def _call_tool(self, tool: str, **arguments: Any) -> str:
        steps = parse_call(tool, arguments, self._session.settings)
        return format_result(steps, self._execute_steps(steps))

    def _get_output(self, tool: str, **arguments: Any) -> Any:
        return self._execute_steps(parse_call(tool, arguments, self._session.settings)).steps[0].output

    def _capture_screen(self, **arguments: Any) -> ScreenState:
        screen = self._execute_steps(parse_call("screenshot", arguments, self._session.settings)).screen
        assert screen
        return screen

    def _execute_steps(self, steps: list[Step]) -> CallResult:
        future = self._portal.start_task_soon(self._session.execute_steps, steps)
        try:
            result: CallResult = future.result()
        finally:
            future.cancel()  # so that Ctrl-C stops the input too
        if failure := result.failure:
            raise ActionError(failure.code, format_result(steps, result), failure.element, failure.candidates)
        return result


class Desktop(ScriptClient):
    """The user's desktop, or a virtual one of the given `size` that runs the command `virtual`."""

    def __init__(
        self,
        virtual: str | None = None,
        size: tuple[int, int] = ServerSettings.viewport,
        monitor: int | None = None,
        backend: str | None = None,
        device: Device = "auto",
        weights: Directory = None,
        secrets: str | os.PathLike[str] | None = None,
        files: Directory = None,
        sight: Sight = "auto",
    ) -> None:
        options: dict[str, Any] = {"backend": backend, "device": device, "weights": _resolve_path(weights)}
        options |= {"secrets": _resolve_path(secrets), "files": _resolve_files(files)}
        super().__init__(ServerSettings("desktop", sight, virtual=virtual, viewport=size, monitor=monitor, **options))


class Browser(ScriptClient):
    def __init__(
        self,
        headless: bool = False,
        size: tuple[int, int] = ServerSettings.viewport,
        sight: Sight = "auto",
        cdp: str | None = None,
        profile: Directory = None,
        files: Directory = None,
        allow_schemes: Sequence[str] = (),
        backend: str | None = None,
        device: Device = "auto",
        weights: Directory = None,
        secrets: str | os.PathLike[str] | None = None,
        allow_origins: Sequence[str] = (),
        block_origins: Sequence[str] = (),
    ) -> None:
        settings = ServerSettings(
            "browser",
            sight,
            headless=headless,
            viewport=size,
            cdp=cdp,
            profile=_resolve_path(profile),
            files=_resolve_files(files),
            schemes=(*ServerSettings.schemes, *allow_schemes),
            allowed_origins=_list_origins(allow_origins),
            blocked_origins=_list_origins(block_origins),
            backend=backend,
            device=device,
            weights=_resolve_path(weights),
            secrets=_resolve_path(secrets),
        )
        super().__init__(settings)


def _resolve_files(directory: Directory) -> Path | None:
    if (path := _resolve_path(directory)) and not path.is_dir():
        raise ActionError("invalid_argument", f"files={directory} is not a directory.")
    return path


def _list_origins(origins: Sequence[str]) -> tuple[str, ...]:
    return (origins,) if isinstance(origins, str) else tuple(origins)


def _resolve_path(directory: Directory) -> Path | None:
    return Path(directory).expanduser().absolute() if directory else None


def _convert_target(value: TargetLike | None, role: TargetRole = "target") -> dict[str, Any]:
    """Returns the flat tool arguments for `value`."""
    prefix = ARGUMENT_PREFIXES[role]
    value = value.element if isinstance(value, Match) else value
    if isinstance(value, Element):
        value = value.id or value.point  # an element that only a model backend saw has no id
    if value is None:
        return {}
    if isinstance(value, str | int):
        return {prefix + ("target" if isinstance(value, str) else "id"): value}
    x, y = value
    return {prefix + "x": x, prefix + "y": y}
