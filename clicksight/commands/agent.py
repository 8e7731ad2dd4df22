"""clicksight agent"""

import os
from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Exit, Option, get_app_dir

from clicksight import agent_setup
from clicksight.options import AllowOrigin, BlockOrigin, Headless, Observe, Secrets, Sight, Viewport
from gui_server.settings import ToolSet

_SMALL_CONTEXT_TOKENS = 8192


def agent(
    model: Annotated[str, Option(help="anthropic:NAME, openai:NAME, or prompt:NAME for one without function calling.")],
    task: Annotated[str | None, Argument(help="What to do. Without it, a chat starts.")] = None,
    config: agent_setup.Config = None,
    yes: agent_setup.Yes = False,
    surface: agent_setup.Surface = "browser",
    sight: Sight = "auto",
    observe: Observe = "changes",
    tools: Annotated[ToolSet | None, Option(help="minimal: five tools; the default in a small context.")] = None,
    headless: Headless = False,
    viewport: Viewport = "1280x720",
    secrets: Secrets = None,
    allow_origin: AllowOrigin = None,
    block_origin: BlockOrigin = None,
    text_only: Annotated[bool, Option("--text-only", help="Send the model no images.")] = False,
    max_steps: Annotated[int, Option(min=1, help="Maximum model replies per task.")] = 200,
    max_seconds: Annotated[float, Option(min=0)] = 3600,
    max_tokens: Annotated[int, Option(min=1, help="Maximum input and output tokens per task.")] = 5_000_000,
    context: Annotated[int | None, Option(min=1000, help="Maximum tokens per request.")] = None,
    reply_tokens: Annotated[int | None, Option(min=16, help="Maximum tokens per reply, with reasoning.")] = None,
    out: Annotated[Path | None, Option(file_okay=False, help="The directory to save the run in.")] = None,
) -> None:
    """Do a task on the screen with a model, or chat."""
    from gui_agent import Agent, AgentError, Limits, Trajectory
    from gui_agent.chat import run_chat
    from gui_agent.terminal import Terminal
    from gui_agent.trajectory.html_report import write_html_report
    from gui_server.security.secret_store import SecretStore
    from model_clients import ModelError, load_model

    if task is not None and not task.strip():
        raise BadParameter("the task is empty; leave it out to chat")
    run_directory = out or Path(get_app_dir("clicksight"), "runs", f"{datetime.now():%Y-%m-%d-%H%M%S}-{os.getpid()}")
    terminal, secret_store = Terminal(), SecretStore(secrets)
    policy_flags = agent_setup.build_policy_flags(secrets, allow_origin, block_origin)

    async def run_session() -> bool:
        client = load_model(model, not text_only, reply_tokens, notify=terminal.print_status)
        tool_set = tools or ("minimal" if (context or client.context) <= _SMALL_CONTEXT_TOKENS else "default")
        options = {"surface": surface, "sight": sight, "observe": observe, "tools": tool_set, "viewport": viewport}
        async with agent_setup.open_toolbox(terminal, config, yes, headless, policy_flags, **options) as toolbox:
            limits = Limits(max_steps, max_seconds, max_tokens, context)
            task_agent = Agent(client, toolbox, limits, Trajectory(run_directory), terminal.print_event)
            task_agent.recorder.redactor.secrets |= secret_store.secrets
            try:
                if task is None:
                    await run_chat(task_agent, terminal)
                return task is None or (await task_agent.run(task)).reason == "done"
            finally:
                terminal.print_status(f"The run is saved: {write_html_report(run_directory)}")

    try:
        raise Exit(not agent_setup.run_until_signal(run_session()))
    except ModelError as error:
        raise AgentError(str(error)) from error
