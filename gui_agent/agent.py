"""The agent loop: requests a reply, executes its tool calls, and repeats until a reply has no calls."""

import asyncio
import time
from collections.abc import Sequence
from copy import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from gui_agent.history import estimate_tokens, mark_replies_stale, truncate_history
from gui_agent.limits import Limits, UsageTracker, is_empty_reply
from gui_agent.servers.content import ToolOutcome
from gui_agent.servers.toolbox import Toolbox
from gui_agent.trajectory.events import EndEvent, EventHandler, ReplyEvent, StartEvent, UserEvent
from gui_agent.trajectory.recorder import Recorder
from gui_agent.trajectory.storage import Trajectory
from model_clients import Call, ContextOverflowError, Message, Model, ModelError, Outcome, Reply, Tool, User

_CANCEL_TOOL = Tool(
    "cancel_running_call", "Stop the running call, if the user asks to.", {"type": "object", "properties": {}}
)
_EMPTY_REPLY_NOTICE = User("Your reply was empty. Call a tool to continue, or state the result of the task.")
_MIN_TOKEN_BUDGET = 500  # tokens


class RunResult(NamedTuple):
    reason: str
    """ "done" when the model answered; else "steps", "tokens", "time", "repeating", "cut off", "cancelled", "refused"
    or "empty"."""
    text: str
    steps: int
    tokens: int


class Agent:
    """One conversation. Each `run` continues the history of the previous one."""

    def __init__(
        self,
        model: Model,
        toolbox: Toolbox,
        limits: Limits | None = None,
        trajectory: Trajectory | None = None,
        on_event: EventHandler = lambda event: None,
    ) -> None:
        self.model, self.toolbox, self.limits = model, toolbox, limits or Limits()
        self.messages: list[Message] = []
        self.recorder = Recorder(toolbox, trajectory, on_event)
        base_prompt = Path(__file__).with_name("system.md").read_text(encoding="utf-8")
        self._system_prompt = f"{base_prompt}\n{toolbox.instructions}".strip()
        self._token_budget = (self.limits.context or model.context) * 7 // 8 - estimate_tokens(
            f"{self._system_prompt}{toolbox.tools}"
        )
        self._usage = UsageTracker(self.limits)
        self._pending_messages: list[User] = []  # sent after the running calls have their results
        self._loop_task: asyncio.Task[tuple[str, str]] | None = None
        start_time = datetime.now().astimezone().isoformat(timespec="seconds")
        self.recorder.emit_event(StartEvent(model=model.name, time=start_time, tools=toolbox.tool_set))

    async def run(self, task: str | User) -> RunResult:
        """Raises ModelError if a model request fails. A tool error is returned to the model."""
        task = User(task) if isinstance(task, str) else task
        task = replace(task, text=self.recorder.hide_secrets(task.text))
        self.toolbox.add_user_message(task.text)
        self._pending_messages.append(task)
        self.recorder.emit_event(UserEvent(text=task.text))
        self._usage = UsageTracker(self.limits)
        self._loop_task = loop_task = asyncio.create_task(self._run_loop())
        reason, text = "cancelled", "Cancelled."
        try:
            if not (await asyncio.wait([loop_task], timeout=self.limits.seconds))[0]:
                reason, text = "time", f"Stopped at the limit of {self.limits.seconds:g} seconds."
            elif not loop_task.cancelled():
                reason, text = loop_task.result()
        except ModelError as error:
            reason, text = "error", str(error)
            raise
        finally:
            loop_task.cancel()
            await asyncio.wait([loop_task])
            self.messages += self._build_missing_outcomes(
                "It was cancelled before it ended, and may have been done in part."
            )
            self.recorder.emit_event(EndEvent(reason=reason, text=text))
        return RunResult(reason, text, self._usage.steps, self._usage.tokens)

    def cancel_run(self) -> None:
        """Ends the current `run`, and sends the server a cancellation for the running call."""
        if self._loop_task:
            self._loop_task.cancel()

    async def ask_during_call(self, question: str) -> str:
        """Sends `question` with the running call's progress, and returns the answer. The model may cancel the run."""
        question = self.recorder.hide_secrets(question)
        self.toolbox.add_user_message(question)
        self.recorder.emit_event(UserEvent(text=question))
        started_at = self.recorder.call_started_at
        seconds = f" after {time.monotonic() - started_at:.0f} s" if started_at else ""
        progress = "; ".join(self.recorder.progress_messages) or "none reported"
        progress_text = f"Still running{seconds}. Its progress so far: {progress}"
        placeholders = self._build_missing_outcomes("Not started yet.")
        placeholders[:1] = [Outcome(first.call, progress_text) for first in placeholders[:1]]
        messages = mark_replies_stale(
            truncate_history([*self.messages, *placeholders, User(question)], self._token_budget)
        )
        reply = await self._request_reply(messages, [*self.toolbox.tools, _CANCEL_TOOL], is_side_question=True)
        self._pending_messages.append(User(f"(While a call ran, I said: {question}\nYou answered: {reply.text})"))
        if any(call.name == _CANCEL_TOOL.name for call in reply.calls):
            self.cancel_run()
        return reply.text

    async def _run_loop(self) -> tuple[str, str]:
        while not (stop := self._usage.get_stop_reason()):
            reply = await self._request_next_reply()
            if reply.refused:
                return "refused", reply.text
            if is_empty_reply(reply):
                self._pending_messages += [_EMPTY_REPLY_NOTICE] * (not self._usage.get_stop_reason())
                continue
            if not reply.calls:
                return ("cut off" if reply.cut_off else "done"), reply.text
            outcomes: list[ToolOutcome] = []
            for call in reply.calls:
                outcomes.append(await self.recorder.execute_call(call, self._get_skip_reason(call, reply, outcomes)))
                self.messages.append(outcomes[-1])
            if warning := self._usage.record_step(outcomes):
                self._pending_messages.append(User(warning))
        return stop

    def _get_skip_reason(self, call: Call, reply: Reply, previous_outcomes: Sequence[Outcome]) -> str | None:
        if reply.cut_off and call is reply.calls[-1]:
            return "Your reply ran out of tokens, so this call may be incomplete and was not made. Be briefer."
        if any(outcome.is_error for outcome in previous_outcomes) and not self.toolbox.is_read_only(call):
            return "Not made, because a call before it failed."
        return None

    async def _request_next_reply(self) -> Reply:
        self.messages += self._pending_messages
        self._pending_messages = []
        while True:
            self.messages = truncate_history(self.messages, max(_MIN_TOKEN_BUDGET, self._token_budget))
            try:
                reply = await self._request_reply(self.messages, self.toolbox.tools)
            except ContextOverflowError:
                if self._token_budget <= _MIN_TOKEN_BUDGET:
                    raise
                self._token_budget //= 2
            else:
                self._usage.record_main_reply(reply)
                self.messages += [reply] * (not is_empty_reply(reply))
                return reply

    async def _request_reply(
        self, messages: Sequence[Message], tools: Sequence[Tool], is_side_question: bool = False
    ) -> Reply:
        start = time.monotonic()
        reply = await self.model.reply(self._system_prompt, messages, tools)
        if not reply.tokens_in:  # the token limit also applies to a provider that reports no usage
            reply = replace(
                reply, tokens_in=sum(estimate_tokens(m.text) for m in messages), tokens_out=estimate_tokens(reply.text)
            )
        self._usage.record_reply(reply)
        usage = {"seconds": time.monotonic() - start, "tokens_in": reply.tokens_in, "tokens_out": reply.tokens_out}
        is_answer = is_side_question or not (reply.calls or reply.refused or is_empty_reply(reply))
        text = "" if reply.refused and not is_side_question else reply.text  # the EndEvent has a refusal's text
        self.recorder.expect_calls(() if is_side_question else reply.calls)
        self.recorder.emit_event(ReplyEvent.model_validate({"text": text, "final": is_answer} | usage))
        return reply

    def _build_missing_outcomes(self, text: str) -> list[Outcome]:
        """Returns an error with `text` for each call of the last reply without a result, which providers require."""
        for outcome_count, message in enumerate(reversed(self.messages)):
            if not isinstance(message, Outcome):
                calls = message.calls[outcome_count:] if isinstance(message, Reply) else ()
                return [Outcome(call, text, is_error=True) for call in calls]
        return []
