"""Maps calls of Anthropic's `computer_20251124` tool to actions.

A call of `computer_toolset_20260801` has the same arguments, with the member's name as `action`.
"""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from gui_protocol.errors import ActionError
from gui_protocol.targets import PointerTarget, PointTarget
from gui_server.actions import arguments
from gui_server.actions.base import BaseAction
from gui_server.actions.keyboard import HoldKeyAction, PressAction, TypeAction
from gui_server.actions.pointer import (
    ClickAction,
    CursorPositionAction,
    DragAction,
    MouseButtonAction,
    MoveAction,
    ScrollAction,
)
from gui_server.actions.queries import ScreenshotAction
from gui_server.actions.waiting import SleepAction
from gui_server.surfaces.interfaces import MouseButton

Coordinate = Annotated[list[float] | None, arguments.FROM_JSON, Field(min_length=2, max_length=2)]
ComputerActionName = Literal[
    "screenshot", "zoom", "cursor_position", "mouse_move", "left_click", "right_click", "middle_click", "double_click",
    "triple_click", "left_click_drag", "left_mouse_down", "left_mouse_up", "scroll", "type", "key", "hold_key", "wait",
]  # fmt: skip
_CLICKS: dict[str, tuple[MouseButton, int]] = {
    "left_click": ("left", 1),
    "right_click": ("right", 1),
    "middle_click": ("middle", 1),
    "double_click": ("left", 2),
    "triple_click": ("left", 3),
}


class ComputerCall(BaseModel):
    """Use the mouse and keyboard, and see the screen. `screenshot` also lists each element with its exact (x,y): click
    those rather than estimating. `coordinate` is [x, y] in screenshot pixels; without it, a click or `scroll` acts
    where the pointer is. `left_click_drag` goes from `start_coordinate` to `coordinate`. `text` is what to `type`; the
    keys for `key` and `hold_key`, as xdotool names them ("Return", "ctrl+s"); or modifiers to hold during a click, drag
    or scroll. `key` is pressed `repeat` times. `duration` is in seconds, for `hold_key` and `wait`. `zoom` enlarges
    `region` [x1,y1,x2,y2]."""

    model_config = arguments.MODEL_CONFIG
    surface: str | None = None
    action: ComputerActionName
    coordinate: Coordinate = None
    start_coordinate: Coordinate = None
    text: str | None = Field(None, max_length=arguments.MAX_TEXT_LENGTH)
    key: arguments.KeyNames = ""
    repeat: int | None = Field(None, ge=1, le=100)
    scroll_direction: arguments.Direction | None = None
    scroll_amount: int | None = Field(None, ge=0, le=100)
    duration: float | None = Field(None, ge=0, le=arguments.MAX_WAIT_SECONDS)
    region: arguments.Region = None

    def build_action(self) -> BaseAction[Any]:
        """The result has no `surface`."""
        point = PointTarget(*self.coordinate) if self.coordinate else None
        target, modifiers = point or PointerTarget(), f"{self.key} {self.text or ''}".strip()[:4000]
        match self.action:
            case "screenshot":
                return ScreenshotAction()
            case "zoom":
                return ScreenshotAction(region=self._get_required("region"))
            case "cursor_position":
                return CursorPositionAction()
            case "mouse_move":
                return MoveAction(target=PointTarget(*self._get_required("coordinate")))
            case "left_click_drag":
                start = PointTarget(*self.start_coordinate) if self.start_coordinate else PointerTarget()
                destination = PointTarget(*self._get_required("coordinate"))
                return DragAction(target=start, destination=destination, modifiers=modifiers)
            case "left_mouse_down" | "left_mouse_up":
                return MouseButtonAction(target=point, is_down=self.action == "left_mouse_down")
            case "scroll":
                direction, amount = self._get_required("scroll_direction"), self._get_required("scroll_amount")
                return ScrollAction(target=target, direction=direction, amount=amount, modifiers=modifiers)
            case "type":
                return TypeAction(target=point, text=self._get_required("text"))
            case "key":
                return PressAction.parse_arguments(
                    {"keys": [self.key or self._get_required("text")] * (self.repeat or 1)}
                )
            case "hold_key":
                keys, seconds = self.key or self._get_required("text"), self._get_required("duration")
                return HoldKeyAction.parse_arguments({"keys": keys, "seconds": seconds})
            case "wait":
                return SleepAction(seconds=self._get_required("duration"))
        button, count = _CLICKS[self.action]
        return ClickAction(target=target, button=button, count=count, modifiers=modifiers)

    def _get_required(self, name: str) -> Any:
        if (value := getattr(self, name)) is None:
            raise ActionError("invalid_argument", f"`{self.action}` needs `{name}`. No input was sent.")
        return value
