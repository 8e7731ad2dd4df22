"""Reports whether the active tab has pending requests, timers or animations."""

from dataclasses import dataclass

from grounding import Pixels
from gui_server.surfaces.browser.tab_runner import TabRunner
from gui_server.surfaces.browser.tabs.tab import Tab


@dataclass(frozen=True)
class BrowserIdleMonitor:
    runner: TabRunner
    has_activity_tracker: bool

    async def get_idle_capture(self) -> Pixels | None:
        pixels = await self.runner.run_query(Tab.get_idle_capture) if self.has_activity_tracker else None
        return None if self.is_loading() else pixels

    def is_loading(self) -> bool:
        return self.runner.tabs is not None and self.runner.tabs.is_loading()
