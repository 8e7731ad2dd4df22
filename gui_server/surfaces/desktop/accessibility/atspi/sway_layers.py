"""Window geometry from sway's IPC socket. It reports neither popups nor layer-shell surfaces."""

import asyncio
import json
import os
import struct
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from grounding import Box
from gui_server.surfaces.desktop.accessibility.tree import Layer, TreeError

_HEADER = struct.Struct("=6sII")  # the magic string, the payload's size and the message type
_GET_TREE_REQUEST = _HEADER.pack(b"i3-ipc", 0, 4)
_REPLY_TIMEOUT = 2.0  # seconds


class SwayWindow(NamedTuple):
    layer: Layer
    is_visible: bool


def find_sway_socket(compositor_process_id: int) -> Path | None:
    """Returns None for another compositor. MCP hosts often strip SWAYSOCK."""
    directory = Path(os.environ.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}")
    paths = [*directory.glob(f"sway-ipc.*.{compositor_process_id}.sock"), Path(os.environ.get("SWAYSOCK", ""))]
    return next(filter(Path.is_socket, paths), None)


async def list_sway_windows(socket_path: Path) -> list[SwayWindow]:
    """Returns the windows of all workspaces, topmost first."""
    try:
        async with asyncio.timeout(_REPLY_TIMEOUT):
            reader, writer = await asyncio.open_unix_connection(socket_path)
            with closing(writer):
                writer.write(_GET_TREE_REQUEST)
                size = _HEADER.unpack(await reader.readexactly(_HEADER.size))[1]
                root = json.loads((await reader.readexactly(size)).decode(errors="replace"))
    except (OSError, EOFError) as error:
        raise TreeError(f"sway's IPC request failed ({type(error).__name__}).") from error
    # A floating window can extend over the tiled windows of another output.
    entries = sorted(_walk_windows(root, False), key=lambda entry: not entry[1])
    return [SwayWindow(_create_layer(node), node["visible"]) for node, _ in entries]


def _walk_windows(node: dict[str, Any], is_floating: bool) -> Iterator[tuple[dict[str, Any], bool]]:
    if "pid" in node:
        yield node, is_floating
    for child in reversed(node.get("floating_nodes", ())):
        yield from _walk_windows(child, True)
    for child in node.get("nodes", ()):
        yield from _walk_windows(child, is_floating)


def _create_layer(node: dict[str, Any]) -> Layer:
    """`rect` excludes the title bar, and `window_rect` is relative to `rect`."""
    box, client_box = (
        Box(0, 0, rect["width"], rect["height"]).apply_offset(rect["x"], rect["y"])
        for rect in (node["rect"], node["window_rect"])
    )
    frame_box = box._replace(y1=box.y1 - node["deco_rect"]["height"])
    client_box = client_box.apply_offset(box.x1, box.y1)
    return Layer(node["id"], node["name"] or "", frame_box, client_box, node["pid"], node["focused"])
