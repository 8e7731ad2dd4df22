"""Starts an application and waits for its window."""

import asyncio
import os
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from grounding import quote_text
from gui_protocol.errors import ActionError
from gui_server.surfaces.desktop.applications.catalog import Application
from gui_server.surfaces.desktop.applications.lookup import resolve_application
from gui_server.surfaces.desktop.driver import DesktopDriver, DriverCaller
from gui_server.surfaces.desktop.virtual_display import VirtualDesktop
from gui_server.surfaces.interfaces import Window

_WINDOW_TIMEOUT = 30.0  # seconds
_HANDOFF_DELAY = 2.0  # seconds to wait for a new window after the process has exited with status 0
_POLL_INTERVAL = 0.05  # seconds


class DesktopLauncher:
    def __init__(
        self,
        files_directory: Path | None,
        virtual_desktop: VirtualDesktop | None,
        call_driver: DriverCaller,
        send_input: Callable[[Callable[..., None]], Awaitable[None]],
    ) -> None:
        self._files_directory, self._virtual_desktop = files_directory, virtual_desktop
        self._call_driver, self._send_input = call_driver, send_input
        self._processes: list[subprocess.Popen[bytes]] = []  # referenced until they can be reaped

    async def open_application(self, name: str) -> Window | None:
        application = await asyncio.to_thread(resolve_application, name, self._files_directory)
        previous_handles = {window.handle for window in await self._list_windows()}
        await self._send_input(lambda *_: self._start_process(application))
        can_list_windows = await self._call_driver(lambda driver: driver.can_list_windows)
        started_at = last_running_at = time.monotonic()
        while (now := time.monotonic()) < started_at + _WINDOW_TIMEOUT:
            exit_status = self._processes[-1].poll() if self._processes else 0
            windows = await self._list_windows()
            matches = [window for window in windows if window.handle not in previous_handles]
            if exit_status is None:
                last_running_at = now
            elif not exit_status and now > last_running_at + _HANDOFF_DELAY:  # a running instance got the request
                title_part = Path(application.name).stem.casefold()
                matches = matches or [window for window in windows if title_part in window.title.casefold()]
            if matches:
                return await self._activate_match(matches)
            if exit_status:
                message = f"Opening {quote_text(application.name)} failed with exit status {exit_status}."
                raise ActionError("surface_error", message)
            if not can_list_windows and now > started_at + _HANDOFF_DELAY:
                return None
            await asyncio.sleep(_POLL_INTERVAL)
        raise ActionError(
            "timeout",
            f"{quote_text(application.name)} was started, but no window of it appeared within {_WINDOW_TIMEOUT:g} s. "
            "Call `windows` or `wait` before you open it again.",
        )

    async def _list_windows(self) -> list[Window]:
        return await self._call_driver(lambda driver: driver.list_windows())

    async def _activate_match(self, matches: list[Window]) -> Window:
        """Focus stealing prevention may leave the window inactive, and typed text would go to another one."""
        window = max(matches, key=lambda match: match.active)

        def activate_window(driver: DesktopDriver, *_: object) -> None:
            driver.activate_window(window)

        if not window.active:
            await self._send_input(activate_window)
        return window

    def _start_process(self, application: Application) -> None:
        self._processes = [process for process in self._processes if process.poll() is None]
        try:
            if sys.platform == "win32":
                os.startfile(application.command[0])
            else:
                process = subprocess.Popen(
                    application.command,
                    cwd=application.working_directory,
                    env={name: value for name, value in os.environ.items() if not name.startswith("CLICKSIGHT_")},
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    # On the real desktop the application outlives the server, because it may hold unsaved work.
                    start_new_session=not self._virtual_desktop,
                    process_group=self._virtual_desktop.process_group if self._virtual_desktop else None,
                )
                self._processes.append(process)
        except OSError as error:
            message = f"{quote_text(application.name)} did not start: {error.strerror}."
            raise ActionError("surface_unavailable", message) from error
