"""Inspects and edits form fields and editors through injected/fields.js."""

import json
import re
from contextlib import suppress
from copy import replace
from functools import cache
from pathlib import Path
from typing import Any, Literal

from playwright.async_api import Error, Frame
from pydantic import TypeAdapter, ValidationError

from gui_server.surfaces.browser import input_events
from gui_server.surfaces.browser.tab_runner import INPUT_TIMEOUT, TabRunner
from gui_server.surfaces.browser.tabs.tab import Tab
from gui_server.surfaces.fields import FieldState
from gui_server.surfaces.keys import Chord

_FIELD_ADAPTER = TypeAdapter(FieldState)
_MAX_KEYED_LENGTH = 200  # trailing characters of a line that are sent as key events; the rest is inserted at once
_UNSAFE_KEYS = re.compile(r"""[\t(\[{"'`]""")  # Tab leaves the field, and a page may close a bracket or a quote
_MAX_INSERTED_LINES = 100
_FOCUS_ADVANCE_TIMEOUT = 400  # milliseconds for a full one-character box to move the focus
_SECONDS_PER_KEY = 0.05


class BrowserFieldAccess:
    def __init__(self, runner: TabRunner) -> None:
        self._runner = runner
        self._frame: Frame | None = None
        """The frame of the current field."""

    async def read_field(self, node_id: str | None = None) -> FieldState | None:
        async def read(tab: Tab) -> Any:
            if node_id is None:
                self._frame, state = await _call_in_focused_frame(tab.page.main_frame, "readField")
                return state
            await _disarm_hit_test(tab)  # the caller operates this control without pressing it
            for frame in tab.page.frames:
                if state := await _call_script(frame, "readField", node_id):
                    self._frame = frame
                    return state
            return None

        try:
            field = _FIELD_ADAPTER.validate_python(await self._runner.run_query(read))
        except ValidationError:  # nothing has the focus, or page scripts altered the result
            return None
        return replace(field, frame_urls=_list_frame_urls(self._frame))

    async def read_typed_value(self) -> str | None:
        value = await self._query_field("readTypedValue")
        return value if isinstance(value, str) else None

    async def set_selection(self, extent: Literal["all", "end"]) -> bool:
        # An editor's shortcuts follow the browser's platform, which differs from the server's with --cdp.
        if platform := await self._query_field("setSelection", extent):
            modifier, end_key = ("meta", "down") if platform == "mac" else ("ctrl", "end")
            chord = Chord((modifier,), "a" if extent == "all" else end_key)
            await self._runner.run_input(lambda tab: input_events.press_chord(tab, chord, 0))
        return True

    async def assign_value(self, value: str, keep_selected: bool = False) -> bool:
        results = []

        async def assign(tab: Tab) -> None:
            assert self._frame
            results.append(await _call_script(self._frame, "assignValue", [value, keep_selected]))

        await self._runner.run_input(assign)
        return results != [False]  # empty if a `change` handler opened a dialog

    async def reveal_option(self, name: str) -> bool:
        return await self._query_field("revealOption", name) is True

    async def type_text(self, text: str) -> None:
        """Uses key events where pages depend on them, and insertion or a paste event where keys would alter `text`."""
        await self._runner.run_input(lambda tab: _enter_text(tab, text), INPUT_TIMEOUT + _SECONDS_PER_KEY * len(text))

    async def _query_field(self, function: str, argument: object = None) -> Any:
        """Returns None if the current field's page is gone or behind a dialog."""

        async def query(tab: Tab) -> Any:
            if self._frame and self._frame.page is tab.page:
                with suppress(Error):
                    return await _call_script(self._frame, function, argument)
            return None

        return await self._runner.run_query(query)


def _list_frame_urls(frame: Frame | None) -> list[str]:
    return [frame.url, *_list_frame_urls(frame.parent_frame)] if frame else []


async def _enter_text(tab: Tab, text: str) -> None:
    cancelled = tab.cancelled
    frame, method = await _call_in_focused_frame(tab.page.main_frame, "planInput", len(text))
    if method == "segments":
        for character in text:
            await input_events.type_keys(tab, character)
            if cancelled.is_set() or not await _call_script(frame, "waitForNextSegment", _FOCUS_ADVANCE_TIMEOUT):
                break
        return
    if method == "keys":
        keyed_length = len(text)
    elif method == "line":
        keyed_length = len(_UNSAFE_KEYS.split(text[-_MAX_KEYED_LENGTH:])[-1])
    else:  # One key event opens suggestions, and no editor reformats on a letter.
        keyed_length = int(method != "proxy" and text[-2:].isalnum())
    inserted, keyed = text[: len(text) - keyed_length], text[len(text) - keyed_length :]
    if inserted and method in ("paste", "proxy"):
        method = await _call_script(frame, "pasteText", inserted)
    elif method == "insert" and inserted.count("\n") > _MAX_INSERTED_LINES:
        method = await _call_script(frame, "insertLongText", inserted)
    if method == "keys":
        keyed = text
    elif inserted and method:
        await tab.page.keyboard.insert_text(inserted)
    await input_events.type_keys(tab, keyed)


async def _disarm_hit_test(tab: Tab) -> None:
    tab.is_hit_test_armed = False
    await tab.evaluate_script("window[Symbol.for('clicksight.hitTest')]?.arm(null)")


@cache
def _load_script() -> str:
    source = Path(__file__).with_name("injected").joinpath("fields.js").read_text(encoding="utf-8")
    return source[source.index("(() => {") :].strip()


async def _call_script(frame: Frame, function: str, argument: object = None) -> Any:
    return await frame.evaluate(f"{_load_script()}.{function}({json.dumps(argument)})")


async def _call_in_focused_frame(frame: Frame, function: str, argument: object = None) -> tuple[Frame, Any]:
    while (result := await _call_script(frame, function, argument)) == "frame":
        element = (await frame.evaluate_handle(f"{_load_script()}.getFocusedElement()")).as_element()
        if not (child := element and await element.content_frame()):
            return frame, "keys"
        frame = child
    return frame, result
