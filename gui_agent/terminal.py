"""Terminal I/O: reads lines from stdin, prints answers on stdout, and prints everything else on stderr."""

import asyncio
import getpass
import json
import re
import sys
import threading
from contextlib import suppress

from gui_agent.trajectory.events import CallEvent, EndEvent, Event, ProgressEvent, ReplyEvent, ResultEvent
from model_clients import Call

_CONTROL_CHARACTERS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MAX_SUMMARY_LENGTH = 160  # characters of a call or a result


class Terminal:
    def __init__(self) -> None:
        self.line_count = 0
        self.pending_lines: dict[int, str] = {}
        """Unconsumed lines, by line number."""
        self._line_arrived = asyncio.Event()
        self._reader_thread: threading.Thread | None = None
        self._is_at_eof = False

    async def read_line(self, after: int = 0) -> str | None:
        """Returns the first pending line with a number above `after`, or None at the end of input."""
        if self._reader_thread is None:
            self._reader_thread = threading.Thread(
                target=self._read_stdin, args=(asyncio.get_running_loop(),), daemon=True
            )
            self._reader_thread.start()
        while not (number := next((n for n in self.pending_lines if n > after), 0)) and not self._is_at_eof:
            self._line_arrived.clear()
            await self._line_arrived.wait()
        return self.pending_lines.pop(number, None)

    async def request_approval(self, call: Call) -> bool:
        """Prints `call` untruncated. On a TTY, lines typed before the prompt do not count as the answer."""
        self.print_status(f"Allow {_format_call(call.name, call.arguments)}? [y/N] ", end="")
        answer = await self.read_line(self.line_count if sys.stdin.isatty() else 0)
        if answer is None:
            self.print_status("Denied, because stdin is closed. --yes allows every call.")
        return (answer or "").strip().lower() in ("y", "yes")

    async def request_secret(self, name: str) -> str | None:
        """Reads without echo on a TTY, and otherwise one line of stdin. Returns None at the end of input."""
        prompt = f"Value of {{{{{name}}}}}: "
        if sys.stdin.isatty():
            with suppress(EOFError):
                return getpass.getpass(_escape_controls(prompt))
            return None
        self.print_status(prompt)
        return await self.read_line()

    def print_event(self, event: Event) -> None:
        match event:
            case ReplyEvent(final=True):
                print(_escape_controls(event.text), flush=True)
            case ReplyEvent() if event.text.strip():
                self.print_status(event.text.strip())
            case CallEvent():
                self.print_status(f"→ {_summarize_text(_format_call(event.name, event.arguments))}")
            case ProgressEvent():
                self.print_status(f"  … {_summarize_text(event.text)}")
            case ResultEvent():
                self.print_status(
                    f"  {'✗' if event.is_error else '✓'} {event.seconds:.1f} s  {_summarize_text(event.text)}"
                )
            case EndEvent() if event.reason not in ("done", "error"):
                self.print_status("The model's answer was cut off." if event.reason == "cut off" else event.text)

    def print_status(self, text: str, end: str = "\n") -> None:
        print(_escape_controls(text), end=end, file=sys.stderr, flush=True)

    def _read_stdin(self, loop: asyncio.AbstractEventLoop) -> None:
        # Reopens descriptor 0, because a thread must not hold the lock of sys.stdin when Python exits.
        with suppress(RuntimeError), open(0, encoding="utf-8-sig", errors="replace", closefd=False) as lines:
            for line in lines:
                loop.call_soon_threadsafe(self._enqueue_line, line.rstrip("\n"))
            loop.call_soon_threadsafe(self._enqueue_line, None)

    def _enqueue_line(self, line: str | None) -> None:
        self._is_at_eof = line is None
        if line is not None:
            self.line_count += 1
            self.pending_lines[self.line_count] = line
        self._line_arrived.set()


def _format_call(name: str, arguments: dict[str, object]) -> str:
    return f"{name}({', '.join(f'{key}={json.dumps(value, ensure_ascii=False)}' for key, value in arguments.items())})"


def _summarize_text(text: str) -> str:
    line = " | ".join(text[: 2 * _MAX_SUMMARY_LENGTH].splitlines())
    return line if len(line) <= _MAX_SUMMARY_LENGTH else line[:_MAX_SUMMARY_LENGTH] + "…"


def _escape_controls(text: str) -> str:
    """Prevents screen or model text from sending control sequences to the terminal."""
    return _CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], text)
