"""Gives one client at a time the desktop's mouse and keyboard."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from gui_protocol.errors import ActionError
from gui_server.surfaces.interfaces import Surface

_BUTTON_TIMEOUT = 120  # seconds without a call, after which a client that holds the button is assumed to be gone


class InputLock:
    def __init__(self, desktop: Surface) -> None:
        self._desktop = desktop
        self._lock = asyncio.Lock()
        self._button_owner: object | None = None
        self._release_timer: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def acquire_input(self, client: object) -> AsyncIterator[None]:
        """Excludes other clients for one call, and for a drag that spans several calls."""
        async with self._lock:
            if self._button_owner not in (None, client):
                message = "Another client is holding the mouse button. No input was sent. `wait`, and retry."
                raise ActionError("busy", message)
            if self._release_timer:
                self._release_timer.cancel()
            try:
                yield
            finally:
                self._button_owner = client if self._desktop.is_left_button_down else None
                if self._button_owner:
                    self._release_timer = asyncio.create_task(self.release_button(client, _BUTTON_TIMEOUT))

    async def release_button(self, client: object, delay: float = 0) -> None:
        await asyncio.sleep(delay)
        if self._button_owner is client:
            self._button_owner = None
            with suppress(ActionError):
                await self._desktop.set_left_button(False)
