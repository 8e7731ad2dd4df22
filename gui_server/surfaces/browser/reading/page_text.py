"""Reads a page and its child frames as Markdown."""

import asyncio
import base64
from contextlib import suppress

from playwright.async_api import Error, Frame

from gui_server.surfaces.browser.reading.pdf_text import extract_pdf_lines
from gui_server.surfaces.browser.reading.scripts import FRAME_TIMEOUT, call_on_frame_element, call_script


async def read_frame_text(frame: Frame, timeout: float | None = None) -> list[str]:
    async with asyncio.timeout(timeout):
        items = await call_script(frame, "readMarkdown")
    if items is None:
        return await _read_pdf_text(frame)
    frame_ids = {item.get("frame") for item in items if isinstance(item, dict)}
    lines_by_frame_id = {}
    for child in frame.child_frames:
        with suppress(Error, TimeoutError):  # the frame is detached or unresponsive
            if (frame_id := await call_on_frame_element(await child.frame_element(), "getNodeId")) in frame_ids:
                lines_by_frame_id[frame_id] = await read_frame_text(child, FRAME_TIMEOUT)
    lines: list[str] = []
    for item in items:
        lines += lines_by_frame_id.get(item.get("frame"), []) if isinstance(item, dict) else [str(item)]
    return lines


async def _read_pdf_text(frame: Frame) -> list[str]:
    result = await call_script(frame, "readPdf")
    if "error" in result:
        return [f"(The PDF was not read: {result['error']}.)"]
    return await asyncio.to_thread(extract_pdf_lines, base64.b64decode(result["base64"]))
