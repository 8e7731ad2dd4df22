"""Reads the visible cells of a spreadsheet, whose billions of children cannot be listed."""

import asyncio
import re
from copy import replace
from typing import NamedTuple

from grounding import Box, Point
from gui_server.surfaces.desktop.accessibility.atspi.bus import AtspiBus, Reference, get_or_default
from gui_server.surfaces.desktop.accessibility.atspi.text import read_value
from gui_server.surfaces.desktop.accessibility.tree import PixelProbe, TreeError, TreeNode

_ADDRESS = re.compile(r"\b([A-Z]{1,3})(\d+)\b")
_FOCUSED_BIT = 1 << 12
_MAX_LINE_COUNT = 400  # rows or columns


class _Cell(NamedTuple):
    reference: Reference
    column: str
    row: str
    box: Box


class SheetReader:
    """Derives the grid from one row and one column, and queries only the cells that are drawn and have changed."""

    def __init__(self, bus: AtspiBus, table: Reference) -> None:
        self._bus = bus
        self._table = table
        self._corners: list[tuple[str, str, Box]] = []
        self._cells: list[TreeNode] = []
        self._unread_ids: set[str] = set()

    async def read_cells(self, box: Box, probe: PixelProbe) -> list[TreeNode]:
        corners = await asyncio.gather(
            self._find_cell(Point(box.x1 + 1, box.y1 + 1)), self._find_cell(Point(box.x2 - 3, box.y2 - 3))
        )
        geometry = [(cell.column, cell.row, cell.box) for cell in corners]
        is_new_grid = geometry != self._corners
        cells = await self._read_grid(box) if is_new_grid else self._cells
        previous_values = {cell.node_id: cell.value for cell in self._cells}

        async def update_cell(cell: TreeNode) -> TreeNode:
            if not is_new_grid and cell.node_id not in self._unread_ids and not probe.has_changed(cell.box):
                return cell
            self._unread_ids.discard(cell.node_id)
            # The grid lines are on the last row and column of pixels, and the cursor's frame also on the first.
            interior = Box(cell.box.x1, cell.box.y1, cell.box.x2 - 1, cell.box.y2 - 1).intersect_box(box)
            if probe.is_blank(interior):
                return replace(cell, value="", states=frozenset())
            updated = await get_or_default(self._read_content(cell, box), None)
            if updated and updated.states and probe.is_blank(interior.add_margin(-2, -2)._replace(x2=interior.x2 - 4)):
                updated = replace(updated, value="")  # Calc keeps the text of the focused cell after it is deleted
            if not (updated and updated.value):  # while a formula is edited, Calc reports every cell as empty
                self._unread_ids.add(cell.node_id)
            return updated or replace(cell, value=previous_values.get(cell.node_id), states=frozenset())

        self._cells = list(await asyncio.gather(*map(update_cell, cells)))
        self._corners = geometry
        return self._cells

    async def _read_grid(self, box: Box) -> list[TreeNode]:
        """Uses the last row and column, because merged cells are usually in the first ones."""

        async def walk_line(start: Point, is_row: bool) -> list[_Cell]:
            cells: list[_Cell] = []
            point = start
            while box.contains_point(point) and len(cells) < _MAX_LINE_COUNT:
                if (cell := await get_or_default(self._find_cell(point), None)) is None:
                    break
                cells.append(cell)
                x, y = max(cell.box.x2, point.x) + 1, max(cell.box.y2, point.y) + 1
                point = Point(x, start.y) if is_row else Point(start.x, y)
            return cells

        columns, rows = await asyncio.gather(
            walk_line(Point(box.x1 + 1, box.y2 - 3), True), walk_line(Point(box.x2 - 3, box.y1 + 1), False)
        )
        return [
            TreeNode(
                f"{self._table.node_id}#{column}{row}",
                "cell",
                Box(column_box.x1, row_box.y1, column_box.x2, row_box.y2),
                column + row,
            )
            for row, row_box in {cell.row: cell.box for cell in rows}.items()
            for column, column_box in {cell.column: cell.box for cell in columns}.items()
        ]

    async def _read_content(self, node: TreeNode, box: Box) -> TreeNode | None:
        cell = await self._find_cell(node.box.intersect_box(box).center)
        if cell.column + cell.row != node.name:
            return None
        value, bits = await asyncio.gather(
            read_value(self._bus, cell.reference), self._bus.get_state_bits(cell.reference)
        )
        return replace(node, value=value, states=frozenset(["focused"] if bits & _FOCUSED_BIT else []))

    async def _find_cell(self, point: Point) -> _Cell:
        if (reference := await self._bus.find_child_at_point(self._table, point)).is_null:
            raise TreeError(f"There is no cell at {point}.")
        name, box = await asyncio.gather(
            self._bus.get_property(reference, "Accessible.Name"), self._bus.get_box(reference)
        )
        if not (address := _ADDRESS.search(name)):
            raise TreeError(f"The name of the cell at {point} has no address.")
        return _Cell(reference, address[1], address[2], box)
