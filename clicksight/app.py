"""Registers the commands other than actions. Each imports its dependencies only when it runs."""

import sys
from importlib.metadata import version
from typing import Annotated

import typer

from clicksight.commands import (
    agent,
    api,
    config,
    dataset,
    demo,
    doctor,
    evaluate,
    locate,
    parse,
    reddot,
    replay,
    serve,
    sessions,
    train,
)
from clicksight.commands.acting.session_files import SessionError
from clicksight.output import print_error
from grounding import GroundingError
from gui_agent import AgentError
from gui_protocol.errors import ActionError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command("demo")(demo.run_demo)
app.command("serve")(serve.serve_mcp)
app.command("agent")(agent.agent)
app.command("replay")(replay.replay)
app.command("parse")(parse.parse)
app.command("locate")(locate.locate)
app.command("api")(api.serve_omniparser_api)
app.command("doctor")(doctor.run_checks)
app.command("dataset")(dataset.dataset)
app.command("train")(train.train)
app.command("config", context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(config.print_config)
app.command("eval")(evaluate.evaluate_backends)
app.command("sessions")(sessions.list_sessions)
app.command("close")(sessions.close_sessions)
app.add_typer(reddot.app, name="reddot")


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(version("clicksight"))
        raise typer.Exit


@app.callback()
def parse_global_options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Screen parsing and GUI automation for any model, on a CPU."""


def run_app(epilog: str | None) -> None:
    app.info.epilog = epilog
    try:
        app(prog_name="clicksight")
    except (GroundingError, ActionError, AgentError, SessionError, OSError) as error:
        print_error(error)
        sys.exit(1)
