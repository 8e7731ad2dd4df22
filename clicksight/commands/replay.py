"""clicksight replay"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from clicksight import agent_setup
from clicksight.options import AllowOrigin, BlockOrigin, Headless, Secrets, Sight, Viewport, parse_size

if TYPE_CHECKING:
    from clicksight.export.script import ScriptOptions


def replay(
    run: Annotated[Path, Argument(exists=True, file_okay=False, help="The directory of a saved run.")],
    play: Annotated[bool, Option("--play", help="Repeat its actions, without a model.")] = False,
    export: Annotated[Path | None, Option(metavar="FILE.py", help="Write its actions as a pytest script.")] = None,
    config: agent_setup.Config = None,
    yes: agent_setup.Yes = False,
    surface: Annotated[agent_setup.SurfaceName | None, Option(help="Default: the surfaces that the run used.")] = None,
    sight: Sight = "auto",
    headless: Headless = False,
    viewport: Viewport = "1280x720",
    secrets: Secrets = None,
    allow_origin: AllowOrigin = None,
    block_origin: BlockOrigin = None,
) -> None:
    """Write a saved run's HTML report, repeat its actions, or export them as a test."""
    from gui_agent.terminal import Terminal
    from gui_agent.trajectory.html_report import write_html_report

    if export:
        if play:
            raise BadParameter("cannot be combined with --play", param_hint="--export")
        from clicksight.export.script import ScriptOptions

        origins = allow_origin or (), block_origin or ()
        _export_script(
            run, export, ScriptOptions(parse_size(viewport), sight, secrets and secrets.absolute(), *origins)
        )
        return

    async def replay_actions() -> int:
        from gui_agent.trajectory.replay import read_server_options, replay_trajectory

        terminal = Terminal()
        options = read_server_options(run) | {"sight": sight, "viewport": viewport}
        options["surface"] = surface or options["surface"]
        policy_flags = agent_setup.build_policy_flags(secrets, allow_origin, block_origin)
        async with agent_setup.open_toolbox(terminal, config, yes, headless, policy_flags, **options) as toolbox:
            return await replay_trajectory(run, toolbox, terminal.print_event, terminal.request_secret)

    print(f"Did {agent_setup.run_until_signal(replay_actions())} actions." if play else write_html_report(run))


def _export_script(run: Path, path: Path, options: ScriptOptions) -> None:
    from clicksight.export.script import build_script
    from gui_agent.trajectory.storage import read_events

    if path.suffix != ".py":
        raise BadParameter("must be a .py file", param_hint="--export")
    if path.exists():
        raise BadParameter(f"{path} exists; delete it or choose another name", param_hint="--export")
    source = build_script(read_events(run), options)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(source, encoding="utf-8")
    print(path)
    if ".expect(" not in source:
        print(
            "The run recorded no stable change, so the script has no assertion. Add one with `expect`.", file=sys.stderr
        )
