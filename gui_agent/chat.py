"""An interactive terminal chat that accepts input while a call runs."""

import asyncio
import shlex
import sys
import time

from gui_agent.agent import Agent
from gui_agent.errors import AgentError
from gui_agent.terminal import Terminal
from model_clients import ModelError, User

HELP = """Say what to do. While a call runs, you can ask about it.
/cancel  /tools  /prompts  /prompt SERVER NAME [KEY=VALUE…]  /resources  /resource SERVER URI  /quit"""
_LONG_CALL_SECONDS = 0.5  # input during a shorter call is deferred to the next turn
_POLL_INTERVAL = 0.05


async def run_chat(agent: Agent, terminal: Terminal) -> None:
    terminal.print_status(HELP)
    while True:
        terminal.print_status("> " * sys.stdin.isatty(), end="")
        line = await terminal.read_line()
        if line is None or line.strip() in ("/quit", "/exit"):
            return
        try:
            task = await _execute_command(line, agent, terminal) if line.startswith("/") else line.strip()
            if task:
                await _run_turn(task, agent, terminal)
        except (AgentError, ModelError) as error:
            terminal.print_status(str(error))


async def _run_turn(task: str | User, agent: Agent, terminal: Terminal) -> None:
    turn_ended = asyncio.Event()
    input_task = asyncio.create_task(_handle_turn_input(agent, terminal, turn_ended))
    try:
        await agent.run(task)
        turn_ended.set()
        await input_task  # it may be waiting for the answer to a side question
    finally:
        input_task.cancel()


async def _handle_turn_input(agent: Agent, terminal: Terminal, turn_ended: asyncio.Event) -> None:
    last_deferred_number = terminal.line_count  # buffered lines belong to later turns
    while not turn_ended.is_set():
        await asyncio.sleep(_POLL_INTERVAL)
        number, line = next(
            ((n, line.strip()) for n, line in terminal.pending_lines.items() if n > last_deferred_number), (0, "")
        )
        started_at = agent.recorder.call_started_at
        if line == "/cancel":
            del terminal.pending_lines[number]
            agent.cancel_run()
        elif not started_at or not line or line.startswith("/"):
            last_deferred_number = max(last_deferred_number, number)
        elif time.monotonic() - started_at > _LONG_CALL_SECONDS:
            try:
                await agent.ask_during_call(terminal.pending_lines.pop(number))
            except ModelError as error:
                terminal.print_status(str(error))


async def _execute_command(line: str, agent: Agent, terminal: Terminal) -> User | None:
    """Executes the slash command in `line`, and returns its message for the model, if any."""
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise AgentError(f"{error}.") from error
    match words:
        case ["/tools"]:
            terminal.print_status(", ".join(tool.name for tool in agent.toolbox.tools))
        case ["/prompts"]:
            terminal.print_status("\n".join(await agent.toolbox.list_items("prompts")) or "There are none.")
        case ["/resources"]:
            terminal.print_status(
                "\n".join(await agent.toolbox.list_items("resources", "resource_templates")) or "There are none."
            )
        case ["/prompt", server, name, *pairs] if all("=" in pair for pair in pairs):
            return await agent.toolbox.get_prompt(server, name, dict(pair.split("=", 1) for pair in pairs))
        case ["/resource", server, uri]:
            terminal.print_status((await agent.toolbox.read_resource(server, uri)).text or "It is an image.")
        case ["/cancel"]:
            terminal.print_status("Nothing is running.")
        case _:
            terminal.print_status(HELP)
    return None
