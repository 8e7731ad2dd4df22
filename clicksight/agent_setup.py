"""Server options, server startup and signal handling for `agent` and `replay`."""

from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Exit, Option

from clicksight.options import parse_size

if TYPE_CHECKING:
    from gui_agent import Toolbox
    from gui_agent.terminal import Terminal

Config = Annotated[
    Path | None,
    Option(exists=True, dir_okay=False, help="An mcpServers JSON file. The built-in server is added unless listed."),
]
SurfaceName = Literal["browser", "desktop", "both", "none"]
Surface = Annotated[SurfaceName, Option(help="The built-in server's surface; none omits that server.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Act on the desktop, and use other servers' tools, without asking.")]


def build_policy_flags(secrets: Path | None, allowed: list[str] | None, blocked: list[str] | None) -> list[str]:
    """Returns the options of `serve` that restrict it, and that must therefore not be ignored."""
    values = {"secrets": [secrets.absolute()] if secrets else None, "allow-origin": allowed, "block-origin": blocked}
    return [f"--{name}={value}" for name, items in values.items() for value in items or ()]


@asynccontextmanager
async def open_toolbox(
    terminal: Terminal, config: Path | None, yes: bool, headless: bool, policy_flags: list[str], **options: str
) -> AsyncIterator[Toolbox]:
    """Opens the servers, and prints an error for each that did not start. `options` are those of `serve`."""
    from gui_agent import AgentError, Toolbox, create_default_server_entry, read_config

    parse_size(options["viewport"])
    flags = [f"--{name}={value}" for name, value in options.items()] + ["--headless"] * headless + policy_flags
    builtin_entry = None if options["surface"] == "none" else create_default_server_entry(*flags)
    async with Toolbox(read_config(config) if config else {}, builtin_entry, yes, terminal.request_approval) as toolbox:
        if policy_flags and not any(
            server.entry.args[-len(policy_flags) :] == policy_flags for server in toolbox.servers.values()
        ):
            cause = " ".join(toolbox.failures) or "Move it to the `args` of the clicksight server in --config."
            raise AgentError(f"{policy_flags[0].partition('=')[0]} did not reach a server. {cause}")
        for failure in toolbox.failures:
            terminal.print_status(failure)
        yield toolbox


def run_until_signal[T](coroutine: Coroutine[Any, Any, T]) -> T:
    """Ctrl-C and SIGTERM cancel `coroutine`, which closes its servers."""
    import asyncio
    import logging
    import signal

    async def run_coroutine() -> T:
        task = asyncio.ensure_future(coroutine)
        with suppress(NotImplementedError):  # Windows
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        return await task

    logging.getLogger("mcp").setLevel(logging.CRITICAL)  # it logs reported errors again, with tracebacks and URLs
    try:
        return asyncio.run(run_coroutine())
    except KeyboardInterrupt, asyncio.CancelledError:
        raise Exit(130) from None
