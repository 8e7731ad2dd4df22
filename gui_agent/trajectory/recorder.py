"""Executes calls, and emits their events to a handler and to the trajectory."""

import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from copy import replace

from gui_agent.errors import AgentError
from gui_agent.servers.content import ToolOutcome
from gui_agent.servers.toolbox import Toolbox
from gui_agent.trajectory.anchors import build_anchors
from gui_agent.trajectory.events import CallEvent, EndEvent, Event, EventHandler, ProgressEvent, ReplyEvent, ResultEvent
from gui_agent.trajectory.redaction import (
    EventRedactor,
    build_safe_arguments,
    mask_texts,
    mask_untyped_text,
    may_type_text,
)
from gui_agent.trajectory.screen_changes import compare_screens
from gui_agent.trajectory.storage import Trajectory
from gui_protocol.redaction import insert_placeholder
from gui_protocol.results import ScreenState
from model_clients import Call


class Recorder:
    def __init__(self, toolbox: Toolbox, trajectory: Trajectory | None, on_event: EventHandler) -> None:
        self._toolbox, self._trajectory, self._on_event = toolbox, trajectory, on_event
        # The last reported screen and the file name of its screenshot, by server and surface.
        self._screens: defaultdict[str, dict[str, ScreenState]] = defaultdict(dict)
        self._screenshots: dict[tuple[str, str], str] = {}
        self.call_started_at: float | None = None
        """The monotonic start time of the running call."""
        self.progress_messages: list[str] = []
        self.redactor = EventRedactor()
        self._typing_calls: list[Call] = []  # of the current reply, and not yet executed
        self._deferred_events: list[Event] = []

    def expect_calls(self, calls: Sequence[Call]) -> None:
        """Defers events until every one of `calls` that types text has a result, which identifies the passwords."""
        self._typing_calls += [call for call in calls if self._is_builtin(call) and may_type_text(call)]

    def emit_event(self, event: Event) -> None:
        if isinstance(event, EndEvent):
            self._typing_calls.clear()
        is_step_event = isinstance(event, CallEvent | ResultEvent) or (
            isinstance(event, ReplyEvent) and not event.final
        )
        if self._typing_calls and not is_step_event:
            self._write_event(event)
            return
        self._deferred_events.append(event)
        while self._deferred_events and not self._typing_calls:
            self._write_event(self._deferred_events.pop(0))

    def hide_secrets(self, text: str) -> str:
        """Returns the user's `text` with a placeholder for each secret that a server substitutes."""
        names = {name for server in self._toolbox.servers.values() for name in server.secret_names}
        for secret in self.redactor.secrets.values():
            if secret.name in names and secret.is_distinctive:
                text = insert_placeholder(text, secret)
        return text

    async def execute_call(self, call: Call, skip_reason: str | None = None) -> ToolOutcome:
        """With a `skip_reason`, or if the toolbox denies `call`, records an error and does not execute it."""
        event = CallEvent(name=call.name, arguments=call.arguments)
        if is_typing := self._is_builtin(call) and may_type_text(call):
            event.arguments = mask_texts(call.arguments)
            self._typing_calls += [call] * all(other is not call for other in self._typing_calls)
        self.emit_event(event)
        outcome, result_event = await self._run_call(call, skip_reason)
        if is_typing:
            event.arguments = build_safe_arguments(call, outcome.result)
            self._typing_calls = [other for other in self._typing_calls if other is not call]
            if outcome.result and self.redactor.learn_passwords(call, outcome.result) and self._trajectory:
                self._trajectory.rewrite_events(self.redactor.redact_event)  # the task may have contained one
        self.emit_event(result_event)
        return outcome

    def _is_builtin(self, call: Call) -> bool:
        return call.name in self._toolbox.routes and self._toolbox.routes[call.name].server.is_builtin

    def _write_event(self, event: Event) -> None:
        event = self.redactor.redact_event(event)
        if self._trajectory and not isinstance(event, ProgressEvent):
            self._trajectory.write_event(event)
        self._on_event(event)

    async def _run_call(self, call: Call, skip_reason: str | None) -> tuple[ToolOutcome, ResultEvent]:
        shown_call = call  # as the approval prompt shows it
        if self._is_builtin(call):
            arguments = mask_texts(self.redactor.redact_arguments(call.arguments), only_passwords=True)
            shown_call = replace(call, arguments=arguments)
        if skip_reason := skip_reason or await self._toolbox.authorize_call(shown_call):
            return ToolOutcome(call, skip_reason, is_error=True), ResultEvent(
                text=skip_reason, is_error=True, seconds=0
            )
        route, is_read_only = self._toolbox.routes.get(call.name), self._toolbox.is_read_only(call)
        server = route.server.name if route and route.server.is_builtin and self._trajectory else None
        if server and not self._screens[server] and not is_read_only and call.name != "open":
            await self._save_screen(server)
        self.call_started_at, self.progress_messages = (start := time.monotonic()), []
        try:
            outcome = await self._toolbox.call_tool(call, self._record_progress)
        finally:
            self.call_started_at = None
        seconds, result = time.monotonic() - start, outcome.result
        event = ResultEvent(text=outcome.text, is_error=outcome.is_error, seconds=seconds, looked=is_read_only)
        if self._trajectory:
            event.images = [self._trajectory.save_image(image) for image in outcome.pictures]
        if server and result:
            event.looked = all(step.call.is_read_only for step in result.steps)
            event.steps = [
                replace(step, output=None, failure=step.failure and replace(step.failure, candidates=()))
                for step in map(mask_untyped_text, result.steps)
            ]
            event.anchors = build_anchors(result, self._screens[server])
            event.before = self._screenshots.get((server, result.surface)) if event.anchors else None
        previous_screen = self._screens[server].get(result.surface) if server and result else None
        if server and not outcome.is_error and (screenshot := await self._save_screen(server)):
            event.images = event.images or [screenshot]
            if result:
                event.changes = compare_screens(previous_screen, self._screens[server].get(result.surface))
        return outcome, event

    def _record_progress(self, text: str) -> None:
        self.progress_messages = [*self.progress_messages[-4:], text]
        self.emit_event(ProgressEvent(text=text))

    async def _save_screen(self, server: str) -> str | None:
        """Stores the screen that `server` last reported, and returns the file name of its screenshot."""
        assert self._trajectory
        with suppress(AgentError):
            images = (await self._toolbox.read_resource(server, "clicksight://screenshot")).pictures
            if images and (screen := await self._toolbox.read_last_screen(server)):
                self._screens[server][screen.surface] = screen
                self._screenshots[server, screen.surface] = file_name = self._trajectory.save_image(images[0])
                return file_name
        self._screens[server].clear()  # an outdated screen would give wrong anchors
        return None
