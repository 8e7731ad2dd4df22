"""While a menu is open, hovering over another title or a submenu's item opens that, and a click may close it again."""

import asyncio
import time

from grounding import Point
from gui_server.surfaces.desktop.accessibility.source import AccessibilitySource
from gui_server.surfaces.desktop.accessibility.tree import Layer

_SWITCH_TIMEOUT = 0.4  # seconds
_POLL_INTERVAL = 0.02
_MAX_SUBMENU_DISTANCE = 12
_MAX_TITLE_DISTANCE = 40  # system units from the pointer to the top of its menu


class MenuSwitchDetector:
    def __init__(self, source: AccessibilitySource) -> None:
        self._source = source
        self._hover: tuple[Point, set[Layer]] | None = None

    async def record_hover(self, point: Point) -> None:
        """Call before the pointer moves to `point`, which is in system coordinates."""
        if not self._hover or self._hover[0] != point:
            self._hover = point, await self._list_menus()

    def reset(self) -> None:
        self._hover = None

    async def has_opened_menu(self, point: Point) -> bool:
        """Returns True if the hover at `point` opened its submenu, or replaced the open menus with one below it."""
        hover, self._hover = self._hover, None
        if not hover or hover[0] != point or not (previous := hover[1]):
            return False
        if parent := next((menu for menu in previous if menu.box.contains_point(point)), None):
            # A click that races the toolkit's hover timer closes the submenu again, so the timer gets time to fire.
            deadline = time.monotonic() + _SWITCH_TIMEOUT * self._has_submenu(point)
            while not any(_is_beside_item(menu, parent, point) for menu in await self._list_menus() - previous):
                if time.monotonic() >= deadline:
                    return False
                await asyncio.sleep(_POLL_INTERVAL)
            return True
        if not any(_is_below_title(menu, point) for menu in previous):
            return False
        deadline = time.monotonic() + _SWITCH_TIMEOUT
        while not (current := await self._list_menus()) or current & previous:
            if time.monotonic() > deadline:
                return False
            await asyncio.sleep(_POLL_INTERVAL)
        return any(_is_below_title(menu, point) and menu.box.x1 <= point.x < menu.box.x2 for menu in current)

    def _has_submenu(self, point: Point) -> bool:
        nodes = (node for root in self._source.latest_roots for node in root.walk_nodes())
        return any(
            n.role == "menu" and n.box.height < _MAX_TITLE_DISTANCE and n.box.contains_point(point) for n in nodes
        )

    async def _list_menus(self) -> set[Layer]:
        return {layer for layer in await self._source.list_layers() if layer.is_popup and not layer.is_tooltip}


def _is_beside_item(menu: Layer, parent: Layer, point: Point) -> bool:
    distance = min(abs(menu.box.x1 - parent.box.x2), abs(menu.box.x2 - parent.box.x1))
    return distance < _MAX_SUBMENU_DISTANCE and menu.box.y1 <= point.y < menu.box.y2


def _is_below_title(menu: Layer, point: Point) -> bool:
    return 0 < menu.box.y1 - point.y < _MAX_TITLE_DISTANCE
