"""Calls the functions of injected/dom/api.js. A frame keeps the script, because resending it is slow."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from playwright.async_api import ElementHandle, Frame

API_EXPRESSION = "window[Symbol.for('clicksight')]"
FRAME_TIMEOUT = 1.5  # seconds; a child frame that takes longer is treated as unreadable


@cache
def _load_script() -> str:
    directory = Path(__file__).parent.parent / "injected" / "dom"
    paths = sorted(directory.glob("*.js"), key=lambda path: (path.stem != "tree", path.stem == "api", path.stem))
    body = "\n".join(path.read_text(encoding="utf-8") for path in paths)
    return f"(() => {{ if ({API_EXPRESSION}?.readPage) return {API_EXPRESSION};\n{body}}})()"


async def call_script(frame: Frame, function: str, argument: object = None) -> Any:
    # As one string: Playwright's own encoding of many small objects is several times slower.
    call = f"JSON.stringify(await api.{function}({json.dumps(argument)}) ?? null)"
    result = await frame.evaluate(f"(async api => api?.readPage && {call})({API_EXPRESSION})")
    return json.loads(result or await frame.evaluate(f"(async api => {call})({_load_script()})"))


async def call_on_frame_element(frame_element: ElementHandle, function: str, argument: object = None) -> Any:
    """Calls `function` in the parent frame, which must have been read, with `frame_element` and `argument`."""
    script = f"(frame, argument) => JSON.stringify({API_EXPRESSION}.{function}(frame, JSON.parse(argument)) ?? null)"
    return json.loads(await frame_element.evaluate(script, json.dumps(argument)))
