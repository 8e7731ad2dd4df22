"""The state of one client on one surface."""

from collections.abc import Iterator

from grounding import Screen
from gui_server.actions.report_options import ReportOptions
from gui_server.observation.coordinates import CoordinateMapper
from gui_server.observation.observer import Observer
from gui_server.observation.stability import StabilityMonitor
from gui_server.observation.tracking import WindowTracker
from gui_server.security.secret_store import SecretStore
from gui_server.settings import ServerSettings
from gui_server.surfaces.interfaces import Surface
from gui_server.targeting.acquisition import TargetAcquirer


class SurfaceContext:
    """Not safe for concurrent calls: the session holds a lock."""

    def __init__(
        self, surface: Surface, settings: ServerSettings, element_ids: Iterator[int], secrets: SecretStore
    ) -> None:
        self.surface = surface
        self.settings = settings
        self.secrets = secrets
        self.observer = Observer(surface, settings, element_ids)
        self.stability = StabilityMonitor(surface)
        self.acquirer = TargetAcquirer(surface, self.observer, self.stability, element_ids)
        self.window_tracker = WindowTracker()
        self.report_options = ReportOptions()
        """What the result of the running step shows. An action may replace it."""
        self.last_reported_screen: Screen | None = None
        self.diff_baseline: Screen | None = None
        """The last reported screen, or before any report the one on which the first target was resolved."""
        self.has_unreported_input = False
        self.input_count = 0
        self.effect_screen: Screen | None = None
        """The screen after the running step's last input, once it has been observed."""
        self.effect_error: Exception | None = None
        """Why that observation failed. It is not attempted twice, because a hung page takes seconds to time out."""
        self.can_continue_typing = False
        """The last input was plain text, so more can follow without waiting for a stable screen."""

    @property
    def latest_screen(self) -> Screen:
        assert self.observer.latest
        return self.observer.latest.screen

    @property
    def node_ids(self) -> dict[int, str]:
        """By element id, for the elements of `latest_screen` that come from the element source."""
        return self.observer.latest.node_ids if self.observer.latest else {}

    def begin_input(self) -> Surface:
        """Returns the surface, for one input operation."""
        self.stability.mark_input_sent()
        self.has_unreported_input, self.can_continue_typing = True, False
        self.input_count, self.effect_screen = self.input_count + 1, None
        return self.surface

    def mark_reported(self, screen: Screen) -> None:
        self.last_reported_screen = self.diff_baseline = screen
        self.has_unreported_input = False

    async def observe_screen(self) -> Screen:
        """Waits until the screen is stable, and parses it."""
        return (await self.observer.capture_observation(await self.stability.wait_until_stable())).screen

    async def observe_effect(self) -> Screen:
        """As `observe_screen`, but a postcondition and the result share one observation."""
        if self.effect_error:
            raise self.effect_error
        self.effect_screen = self.effect_screen or await self.observe_screen()
        return self.effect_screen

    async def capture_mapper(self) -> CoordinateMapper:
        height, width = (await self.surface.capture_pixels()).shape[:2]
        return CoordinateMapper((width, height))
