"""Finds the visible children of a list or table that has too many to read."""

import asyncio

from grounding import Box, Point
from gui_server.surfaces.desktop.accessibility.atspi.bus import AtspiBus, Reference, get_or_default
from gui_server.surfaces.desktop.accessibility.tree import MAX_CHILD_COUNT

_PROBE_INSETS = (3, 12, 24, 36, 48, 64)  # pixels; a header or a scroll bar may cover the edge
_INDEX_MARGIN = 24  # children, for the rest of the first and the last row


async def list_visible_children(bus: AtspiBus, parent: Reference, box: Box, child_count: int) -> list[Reference]:
    """Returns the column headers and the children between the top and the bottom of `box`, or none if unknown."""

    async def find_index(point: Point) -> int:
        child = await bus.find_child_at_point(parent, point)
        return -1 if child.is_null or child == parent else await bus.call_method(child, "Accessible.GetIndexInParent")

    x = box.x1 + min(box.width // 2, _PROBE_INSETS[-1])
    points = [Point(x, y) for inset in _PROBE_INSETS for y in (box.y1 + inset, box.y2 - inset)]
    column_count = min(await get_or_default(bus.get_property(parent, "Table.NColumns"), 0), _INDEX_MARGIN)
    found = await asyncio.gather(*(get_or_default(find_index(point), -1) for point in points))
    top, bottom = ([index for index in found[edge::2] if index >= 0] for edge in (0, 1))
    if not top or not bottom:
        return []
    first = min((index for index in top if index > column_count), default=0) - _INDEX_MARGIN
    indices = {*range(column_count), *range(max(0, first), min(child_count, max(bottom) + _INDEX_MARGIN))}
    if len(indices) > MAX_CHILD_COUNT:
        return []
    pairs = await asyncio.gather(
        *(get_or_default(bus.call_method(parent, "Accessible.GetChildAtIndex", "i", i), None) for i in sorted(indices))
    )
    return [child for pair in pairs if pair and not (child := Reference(*pair)).is_null]
