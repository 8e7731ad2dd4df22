"""The entry point. A command for a running session imports only the standard library, to start quickly."""

import sys

STANDALONE_COMMANDS = (
    "demo", "serve", "agent", "replay", "parse", "locate", "api", "doctor", "dataset", "train", "config", "eval",
    "reddot", "sessions", "close", "--version",
)  # fmt: skip
"""The commands of `app.py`. Any other first argument may be the name of an action."""


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    arguments, epilog = sys.argv[1:], None
    if not arguments or arguments[0] not in STANDALONE_COMMANDS:
        from clicksight.commands.acting.dispatch import run_acting_command

        if arguments and (exit_code := run_acting_command(arguments)) is not None:
            sys.exit(exit_code)
        from gui_server.command_server.argv_parser import COMMAND_MODELS

        epilog = f"Commands that act on a browser or a desktop: {', '.join(COMMAND_MODELS)}."
    from clicksight.app import run_app

    run_app(epilog)
