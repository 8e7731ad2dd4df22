"""Runs one client's calls, one at a time, each step on its surface."""

import asyncio
import itertools
import time
from collections.abc import Sequence
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING, Any

from grounding import GroundingError
from gui_protocol.errors import ActionError, convert_error
from gui_protocol.results import CallResult, ScreenState, StepCall, StepResult
from gui_server.actions.base import Step
from gui_server.actions.queries import ScreenshotAction
from gui_server.actions.report_options import ImageMode, ReportOptions
from gui_server.runtime.surface_pool import SurfacePool
from gui_server.surfaces.desktop.driver_selection import get_desktop_error

if TYPE_CHECKING:
    from grounding import Screen
    from gui_server.actions.context import SurfaceContext


class Session:
    def __init__(self, pool: SurfacePool) -> None:
        self.settings = settings = pool.settings
        self.activity = ""
        """What the running call is doing, for progress notifications."""
        self.user_hosts: list[str] | None = None
        """As in `Navigator`."""
        self.notices: list[str] = []
        """For the next result."""
        self.last_used_at = time.monotonic()
        lacks_desktop = settings.surface == "both" and settings.virtual is None and get_desktop_error()
        self._current_surface = "browser" if lacks_desktop else settings.surfaces[0]
        self._pool = pool
        self._contexts: dict[str, SurfaceContext] = {}
        self._element_ids = itertools.count(1)  # one sequence, so that an id of one surface is invalid on the other
        self._lock = asyncio.Lock()

    async def execute_steps(self, steps: Sequence[Step]) -> CallResult:
        """Runs `steps` until one fails, and observes the screen once. Raises ActionError only for a missing surface."""
        async with self._lock, AsyncExitStack() as locks:
            try:
                calls = self._assign_surfaces(steps)
                results = await self._run_steps(steps, calls, locks)
                skipped: list[StepResult[Any]] = [StepResult(call, "skipped") for call in calls[len(results) :]]
                context = self._contexts.get(results[-1].call.surface)
                result = await self._build_result(results + skipped, context)
                return self._redact_secrets(
                    result, context.latest_screen if context and context.observer.latest else None
                )
            finally:
                self.activity, self.last_used_at = "", time.monotonic()

    async def get_last_screen(self, image: ImageMode) -> ScreenState:
        """Returns the last reported screen of the current surface. It takes a screenshot only if there is none."""
        while not ((context := self._contexts.get(self._current_surface)) and context.last_reported_screen):
            if failure := (await self.execute_steps([Step.from_action(ScreenshotAction(image="none"))])).failure:
                raise ActionError(failure.code, failure.message)
        from gui_server.runtime.result_builder import build_screen_state

        screen = context.last_reported_screen
        return self._redact_secrets(await build_screen_state(context, screen, ReportOptions("elements", image)), screen)

    async def get_context(self, surface: str) -> SurfaceContext:
        if surface not in self._contexts:
            self.activity = f"starting the {surface}"
            self._contexts[surface] = await self._pool.create_context(surface, self._element_ids)
        return self._contexts[surface]

    async def close(self) -> None:
        if self._pool.input_lock:
            await self._pool.input_lock.release_button(self)
        if browser := self._contexts.pop("browser", None):
            await browser.surface.close()

    def _redact_secrets[T](self, result: T, screen: Screen | None) -> T:
        if not self._pool.secrets.secrets:
            return result
        from gui_server.runtime.result_redaction import ScreenRedactor

        return ScreenRedactor(self._pool.secrets, screen.elements if screen else ()).redact_value(result)

    def _assign_surfaces(self, steps: Sequence[Step]) -> list[StepCall]:
        """A step without `surface` uses that of the step before it."""
        calls, surface = [], self._current_surface
        for action, tool, arguments in steps:
            surface = action.select_surface(self.settings, surface)
            if surface not in self.settings.surfaces:
                message = f"This server has only: {', '.join(self.settings.surfaces)}. Leave `surface` out."
                raise ActionError("invalid_argument", message)
            calls.append(StepCall(action.spec.name, tool, arguments, surface, action.is_read_only))
        return calls

    async def _run_steps(
        self, steps: Sequence[Step], calls: list[StepCall], locks: AsyncExitStack
    ) -> list[StepResult[Any]]:
        """Returns the results of the steps that were attempted. Adds the desktop's input lock to `locks` if needed."""
        results: list[StepResult[Any]] = []
        try:
            if any(call.surface == "desktop" and not call.is_read_only for call in calls):
                await self.get_context("desktop")
                assert self._pool.input_lock
                await locks.enter_async_context(self._pool.input_lock.acquire_input(self))
            for number, (step, call) in enumerate(zip(steps, calls, strict=True), 1):
                context = await self.get_context(call.surface)
                if navigator := context.surface.navigator:
                    navigator.user_hosts = self.user_hosts
                from gui_server.runtime.executor import execute_action  # `get_context` has loaded it

                self.activity = f"step {number} of {len(steps)}" if len(steps) > 1 else ""
                results.append(await execute_action(step.action, call, context))
                if results[-1].failure:
                    break
                self._current_surface = call.surface
        except ActionError as error:
            results.append(StepResult(calls[len(results)], "refused", failure=error.failure))
        return results

    async def _build_result(self, results: list[StepResult[Any]], context: SurfaceContext | None) -> CallResult:
        screen = observation_failure = None
        if context and not any(result.failure for result in results):
            from gui_server.runtime.result_builder import report_screen

            try:
                screen = await report_screen(context)
            except (ActionError, GroundingError) as error:
                observation_failure = convert_error(error)
        notices, self.notices = self.notices + (context.surface.drain_notices() if context else []), []
        return CallResult(results, screen, observation_failure, notices)
