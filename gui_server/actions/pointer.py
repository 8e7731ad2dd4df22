"""Mouse actions."""

import asyncio
import math
from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from grounding import TOGGLE_KINDS, Element, Point
from gui_protocol.results import Postcondition, StepResult
from gui_protocol.targets import ResolvedTargets, Target
from gui_server.actions.arguments import Direction, Modifiers
from gui_server.actions.base import ActionSpec, BaseAction
from gui_server.actions.postconditions import CONFIRMED, NOT_CHECKABLE, check_click
from gui_server.actions.report_options import ReportOptions
from gui_server.element_formatting import format_target
from gui_server.settings import ServerSettings
from gui_server.surfaces.interfaces import MouseButton
from gui_server.surfaces.keys import parse_modifiers

if TYPE_CHECKING:
    from gui_server.actions.context import SurfaceContext

_WHEEL_VECTORS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
_DRAG_STEP_COUNT = 12
_SELECTION_READ_DELAYS = (0, 0.3, 0.7)  # seconds; a program may update its tree after it has drawn the selection


class ClickAction(BaseAction[None]):
    """Click an element: `target` (its visible text or label, e.g. "Save"), or its `id`, or `x` and `y` in screenshot
    pixels. Returns what changed. `modifiers` e.g. "ctrl+shift"."""

    spec: ClassVar = ActionSpec("click", ("default", "minimal"), targets={"target": "press"})
    target: Target
    button: MouseButton = "left"
    count: int = Field(1, ge=1, le=3)
    modifiers: Modifiers = ""

    async def execute_step(self, context: SurfaceContext, targets: ResolvedTargets) -> None:
        modifiers = parse_modifiers(self.modifiers)
        await context.begin_input().click_point(targets["target"].point, self.button, self.count, modifiers)

    async def check_postcondition(
        self, context: SurfaceContext, targets: ResolvedTargets, output: None
    ) -> Postcondition:
        """A toggle must change its state. Any other element must receive the press, or show a new state."""
        target, postcondition = targets["target"], None
        is_plain_click = (self.button, self.count, self.modifiers.strip()) == ("left", 1, "")
        element = target.element
        if element and (self.button, self.count, self.modifiers.strip()) == ("left", 2, ""):
            postcondition = await _check_word_selection(context, element)
        needs_state = element and (element.kind in TOGGLE_KINDS or not target.is_hit_tested)
        if element and needs_state and is_plain_click and context.settings.observe != "none":
            is_exact, previous_ids = element.id in context.node_ids, {e.id for e in context.latest_screen.elements}
            screen = await context.observe_effect()
            postcondition = check_click(
                element, screen, is_exact, any(e.id not in previous_ids for e in screen.elements)
            )
        return postcondition or (CONFIRMED if target.is_hit_tested else NOT_CHECKABLE)

    def format_summary(self, step: StepResult[None]) -> str:
        return f"Clicked {format_target(step.targets['target'])}."


class ScrollAction(BaseAction[None]):
    """Scroll by `amount` wheel notches (about 100 px each), over `target`, `id`, or `x` and `y` if given."""

    spec: ClassVar = ActionSpec("scroll", ("default", "minimal"), targets={"target": "hover"})
    target: Target | None = None
    direction: Direction = "down"
    amount: int = Field(5, ge=0, le=100)
    modifiers: Modifiers = ""

    @classmethod
    def is_available(cls, settings: ServerSettings) -> bool:
        """The minimal set has five tools, and with a browser the fifth is `open`."""
        return super().is_available(settings) and (settings.tools != "minimal" or "browser" not in settings.surfaces)

    async def execute_step(self, context: SurfaceContext, targets: ResolvedTargets) -> None:
        point = targets["target"].point if targets else None
        right, down = (self.amount * component for component in _WHEEL_VECTORS[self.direction])
        await context.begin_input().scroll_wheel(point, right, down, parse_modifiers(self.modifiers))

    async def check_postcondition(
        self, context: SurfaceContext, targets: ResolvedTargets, output: None
    ) -> Postcondition:
        if not (previous := context.observer.latest) or context.settings.observe == "none":
            return NOT_CHECKABLE
        points = {element.id: element.point for element in previous.screen.elements}
        has_moved = any(points.get(e.id, e.point) != e.point for e in (await context.observe_effect()).elements)
        positions = [
            o.snapshot.scroll_position if o and o.snapshot else None for o in (previous, context.observer.latest)
        ]
        if has_moved or positions[0] != positions[1]:
            return CONFIRMED
        return Postcondition("not_checkable", "nothing moved") if context.observer.latest is previous else NOT_CHECKABLE

    def format_summary(self, step: StepResult[None]) -> str:
        return f"Scrolled {self.direction}."


class MoveAction(BaseAction[None]):
    """Hover over `target`, `id`, or `x` and `y`."""

    spec: ClassVar = ActionSpec("move", targets={"target": "hover"})
    target: Target

    async def execute_step(self, context: SurfaceContext, targets: ResolvedTargets) -> None:
        await _move_pointer(context, targets["target"].point)

    async def check_postcondition(
        self, context: SurfaceContext, targets: ResolvedTargets, output: None
    ) -> Postcondition:
        distance = math.dist(await context.surface.get_pointer_position(), targets["target"].point)
        return CONFIRMED if distance < 3 else Postcondition("not_checkable", "the pointer is now elsewhere")

    def format_summary(self, step: StepResult[None]) -> str:
        return f"Moved to {format_target(step.targets['target'])}."


class DragAction(BaseAction[None]):
    """Drag from `target`, `id`, or `x` and `y`, to `to_target`, `to_id`, or `to_x` and `to_y`."""

    spec: ClassVar = ActionSpec("drag", targets={"destination": "hover", "target": "press"})
    target: Target
    destination: Target
    modifiers: Modifiers = ""

    async def execute_step(self, context: SurfaceContext, targets: ResolvedTargets) -> None:
        path = _interpolate_path(targets["target"].point, targets["destination"].point)
        await context.begin_input().drag_path(path, parse_modifiers(self.modifiers))

    def format_summary(self, step: StepResult[None]) -> str:
        return f"Dragged {format_target(step.targets['target'])} to {format_target(step.targets['destination'])}."


class MouseButtonAction(BaseAction[None]):
    """Press or release the left button, after moving to `target` if given."""

    spec: ClassVar = ActionSpec("mouse_button", (), is_batchable=False, targets={"target": "hover"})
    target: Target | None = None
    is_down: bool

    async def execute_step(self, context: SurfaceContext, targets: ResolvedTargets) -> None:
        if targets:
            await _move_pointer(context, targets["target"].point)
        else:
            await context.stability.wait_until_stable(is_point_target=True)
        await context.begin_input().set_left_button(self.is_down)

    def format_summary(self, step: StepResult[None]) -> str:
        return f"The left button is {'down' if self.is_down else 'up'}."


class CursorPositionAction(BaseAction[Point]):
    """Return the pointer position."""

    spec: ClassVar = ActionSpec("cursor_position", (), is_read_only=True, is_batchable=False)

    async def execute_step(self, context: SurfaceContext, targets: ResolvedTargets) -> Point:
        context.report_options = ReportOptions("none")
        return (await context.capture_mapper()).map_point(await context.surface.get_pointer_position())

    def format_summary(self, step: StepResult[Point]) -> str:
        assert step.output
        return f"X={step.output.x},Y={step.output.y}"


async def _check_word_selection(context: SurfaceContext, line: Element) -> Postcondition | None:
    """A busy desktop program can miss a double click, and text typed next would then go inside the word."""
    access, is_desktop_line = context.surface.field_access, line.window is not None and line.kind == "text"
    if not (access and is_desktop_line) or context.settings.observe == "none":
        return None
    editors = (e for e in context.latest_screen.elements if e.kind == "field" and e.box.contains_point(line.point))
    if not (node_id := next((context.node_ids.get(e.id) for e in editors if e.window == line.window), None)):
        return None
    if not any(e.focused and context.node_ids.get(e.id) == node_id for e in (await context.observe_effect()).elements):
        return None  # the double click opened something else
    for delay in _SELECTION_READ_DELAYS:
        await asyncio.sleep(delay)
        field = await access.read_field(node_id)
        if not field or field.kind != "area" or field.value is None:
            return None
        if field.selected_text:
            return CONFIRMED
    return Postcondition("failed", "the double click selected no text")


async def _move_pointer(context: SurfaceContext, point: Point) -> None:
    is_dragging = context.surface.is_left_button_down
    path = _interpolate_path(await context.surface.get_pointer_position(), point) if is_dragging else [point]
    await context.begin_input().move_pointer(path)


def _interpolate_path(start: Point, end: Point) -> list[Point]:
    """Programs start a drag only after several motion events."""
    fractions = (index / _DRAG_STEP_COUNT for index in range(_DRAG_STEP_COUNT + 1))
    return [Point(round(start.x + (end.x - start.x) * f), round(start.y + (end.y - start.y) * f)) for f in fractions]
