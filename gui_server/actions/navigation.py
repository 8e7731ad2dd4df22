"""The `open` action."""

import re
import time
from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from gui_protocol.errors import ActionError
from gui_protocol.navigation import is_browser_destination
from gui_protocol.results import Postcondition, StepResult
from gui_protocol.targets import ResolvedTargets
from gui_server.actions.arguments import MAX_TEXT_LENGTH
from gui_server.actions.base import ActionSpec, BaseAction
from gui_server.settings import ServerSettings
from gui_server.surfaces.desktop.applications.lookup import has_exact_match
from gui_server.surfaces.desktop.driver_selection import has_display

if TYPE_CHECKING:
    from gui_server.actions.context import SurfaceContext

_RENDER_DELAY = 0.1  # seconds
_SCHEMELESS_URL = re.compile(r"localhost|[\w\[][\w-]*[.:/]\S+", re.IGNORECASE)


class OpenAction(BaseAction[str | None]):
    """Open a URL in the browser; `url` may also be "back", "forward" or "reload". On the desktop, `url` is the name of
    an installed application or of a shared file."""

    spec: ClassVar = ActionSpec("open", ("default", "minimal", "computer"))
    url: str = Field(max_length=MAX_TEXT_LENGTH)

    @classmethod
    def is_available(cls, settings: ServerSettings) -> bool:
        """Without a browser, the minimal and computer tool sets have no `open`."""
        return super().is_available(settings) and ("browser" in settings.surfaces or "default" in settings.tool_sets)

    def select_surface(self, settings: ServerSettings, current_surface: str) -> str:
        if is_browser_destination(self.url) and "browser" in settings.surfaces:
            return "browser"
        if self.surface or len(settings.surfaces) == 1:
            return self.surface or current_surface
        if (settings.virtual is not None or has_display()) and has_exact_match(self.url, settings.files):
            return "desktop"
        return "browser" if _SCHEMELESS_URL.fullmatch(self.url.strip()) else current_surface

    async def execute_step(self, context: SurfaceContext, targets: ResolvedTargets) -> str | None:
        """Returns the quoted title of the desktop window that opened."""
        surface = context.begin_input()
        if surface.navigator:
            await surface.navigator.open_url(self.url)
            return None
        if is_browser_destination(self.url):
            message = "This server has no browser, so `url` must name an application or a file, not a URL."
            raise ActionError("invalid_argument", message)
        assert surface.application_launcher
        window = await surface.application_launcher.open_application(self.url)
        context.stability.mark_input_sent()  # the window has only just appeared
        if not window:
            return None
        await context.stability.wait_until_stable()  # a program may set the title after it shows the window
        return str(
            next((current for current in await surface.list_windows() if current.handle == window.handle), window)
        )

    async def check_postcondition(
        self, context: SurfaceContext, targets: ResolvedTargets, output: str | None
    ) -> Postcondition:
        if not context.surface.navigator:
            return Postcondition("confirmed") if output else Postcondition("not_checkable", "windows cannot be listed")
        if context.settings.observe == "none":
            return Postcondition("not_checkable")
        await context.stability.wait_until_stable()
        start = time.monotonic()
        postcondition = await context.surface.navigator.wait_for_content()
        if time.monotonic() - start > _RENDER_DELAY:
            context.stability.mark_input_sent()  # the content has only just arrived
        return postcondition

    def format_summary(self, step: StepResult[str | None]) -> str:
        return f"Opened the window {step.output}." if step.output else "Opened."
