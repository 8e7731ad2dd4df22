"""The `windows` action."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, Self

from pydantic import model_validator

from grounding import Box
from gui_protocol.errors import ActionError
from gui_protocol.results import Postcondition, StepResult
from gui_protocol.targets import ResolvedTargets
from gui_server.actions.arguments import Id
from gui_server.actions.base import ActionSpec, BaseAction
from gui_server.actions.postconditions import CONFIRMED
from gui_server.actions.report_options import ReportOptions
from gui_server.surfaces.interfaces import Window

if TYPE_CHECKING:
    from gui_server.actions.context import SurfaceContext


@dataclass(frozen=True)
class WindowList:
    windows: dict[int, Window]
    """By number, as they were before the action."""
    monitors: list[Box] = field(default_factory=list)
    """Empty unless there are several."""


class WindowsAction(BaseAction[WindowList]):
    """List the browser's tabs, or the desktop's windows and monitors. By its number, `switch` to a window, `close` it,
    or `capture` it (switch, then a screenshot of it alone)."""

    spec: ClassVar = ActionSpec("windows", is_batchable=False)
    switch: Id = None
    close: Id = None
    capture: Id = None

    @model_validator(mode="after")
    def _check_single_operation(self) -> Self:
        if (self.switch, self.close, self.capture).count(None) < 2:
            raise ActionError("invalid_argument", "Give only one of `switch`, `close` and `capture`.")
        return self

    @property
    def is_read_only(self) -> bool:
        return (self.switch, self.close, self.capture) == (None, None, None)

    async def execute_step(self, context: SurfaceContext, targets: ResolvedTargets) -> WindowList:
        windows = await _list_windows(context)
        if self.switch is not None:
            window = _get_window(windows, self.switch)
            await context.begin_input().activate_window(window)
        elif self.close is not None:
            window = _get_window(windows, self.close)
            await context.begin_input().close_window(window)
        elif self.capture is not None:
            await _capture_window(context, _get_window(windows, self.capture), self.capture)
        else:
            context.report_options = ReportOptions("none")
            if len(monitors := await context.surface.list_monitors()) > 1:
                mapper = await context.capture_mapper()
                return WindowList(windows, [box.map_corners(mapper.map_point) for box in monitors])
        return WindowList(windows)

    async def check_postcondition(
        self, context: SurfaceContext, targets: ResolvedTargets, output: WindowList
    ) -> Postcondition | None:
        if (number := self.close if self.switch is None else self.switch) is None:
            return None
        await context.stability.wait_until_stable()
        window = (await _list_windows(context)).get(number)
        if self.close is not None:
            return (
                Postcondition("not_checkable", "it is still open, and may be asking to save") if window else CONFIRMED
            )
        return CONFIRMED if window and window.active else Postcondition("failed", f"window {number} is not active")

    def format_summary(self, step: StepResult[WindowList]) -> str:
        assert step.output
        windows = step.output.windows
        if self.switch is not None:
            return f"Switched to {windows[self.switch]}."
        if self.close is not None:
            return f"Asked to close {windows[self.close]}."
        if self.capture is not None:
            return ""
        lines = [f"{number}. {window}{' active' * window.active}" for number, window in windows.items()]
        monitors = [f"Monitor {number}: {list(box)}" for number, box in enumerate(step.output.monitors, 1)]
        return "\n".join((lines or ["No windows."]) + monitors)


async def _list_windows(context: SurfaceContext) -> dict[int, Window]:
    return context.window_tracker.assign_ids(await context.surface.list_windows())


def _get_window(windows: dict[int, Window], number: int) -> Window:
    if number not in windows:
        raise ActionError("stale_id", f"There is no window {number}. Call `windows` with no arguments for the list.")
    return windows[number]


async def _capture_window(context: SurfaceContext, window: Window, number: int) -> None:
    """Activates the window first, because a covered window cannot be captured."""
    if not window.active:
        await context.begin_input().activate_window(window)
    await context.observe_screen()
    box = _get_window(await _list_windows(context), number).box
    if box and not box.area:
        raise ActionError("surface_error", f"Window {number} is active, but on no monitor that this server captures.")
    context.report_options = ReportOptions("elements", "plain", box)
