"""Creates the surfaces and preloads the models, which all clients of a server share."""

import asyncio
import importlib
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

import grounding
from grounding import GroundingError
from gui_server.runtime.input_lock import InputLock
from gui_server.security.network_policy import NetworkPolicy
from gui_server.security.secret_store import SecretStore
from gui_server.settings import ServerSettings
from gui_server.surfaces.interfaces import Surface

if TYPE_CHECKING:
    from gui_server.actions.context import SurfaceContext
    from gui_server.surfaces.browser.launcher import BrowserLauncher

_PRELOAD_DELAY = 0.2  # seconds for the host's other initial requests, which importing would slow


class SurfacePool:
    """Imports numpy only after the tools have been listed, and starts a surface only when a call needs it."""

    def __init__(self, settings: ServerSettings) -> None:
        self.settings = settings
        self.secrets = SecretStore(settings.secrets)
        self._network_policy = NetworkPolicy(settings.allowed_origins, settings.blocked_origins)
        self.input_lock: InputLock | None = None
        """Created with the desktop surface."""
        self._desktop: Surface | None = None
        self._launcher: BrowserLauncher | None = None
        self._import_lock = asyncio.Lock()
        self._preload_task: asyncio.Task[None] | None = None

    def start_preload(self) -> None:
        """Loads the code and the models while the host's model prepares its first call."""
        self._preload_task = self._preload_task or asyncio.create_task(self._preload_models())

    async def create_context(self, surface_name: str, element_ids: Iterator[int]) -> SurfaceContext:
        async with self._import_lock:
            await asyncio.to_thread(importlib.import_module, "gui_server.runtime.executor")
            from gui_server.actions.context import SurfaceContext

            return SurfaceContext(self.create_surface(surface_name), self.settings, element_ids, self.secrets)

    def create_surface(self, name: str) -> Surface:
        """Returns the one desktop, or a browser surface with its own browser context."""
        if name == "desktop":
            from gui_server.surfaces.desktop.surface import DesktopSurface

            self._desktop = self._desktop or DesktopSurface(self.settings)
            self.input_lock = self.input_lock or InputLock(self._desktop)
            return self._desktop
        from gui_server.surfaces.browser.launcher import BrowserLauncher
        from gui_server.surfaces.browser.surface import BrowserSurface

        self._launcher = self._launcher or BrowserLauncher(self.settings, self._network_policy)
        return BrowserSurface(self.settings, self._launcher)

    async def close(self) -> None:
        await asyncio.gather(*(resource.close() for resource in (self._desktop, self._launcher) if resource))

    async def _preload_models(self) -> None:
        await asyncio.sleep(_PRELOAD_DELAY)
        with suppress(GroundingError):  # the first call that needs the models reports it
            async with self._import_lock:
                await asyncio.to_thread(importlib.import_module, "gui_server.runtime.executor")
                load_backend = await asyncio.to_thread(getattr, grounding, "load_backend")
            await asyncio.to_thread(load_backend, self.settings.backend, self.settings.device, self.settings.weights)
