"""clicksight sessions, and clicksight close"""

from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from clicksight.commands.acting import session_files
from clicksight.commands.acting.session_files import SessionFiles
from clicksight.options import AsJson
from clicksight.output import print_json


def list_sessions(as_json: AsJson = False) -> None:
    """List the background sessions of the acting commands."""
    rows = []
    for files in _list_session_files():
        status = files.send_request({"type": "status"})
        flags = list((files.read_record() or {}).get("options", ()))  # a value may contain credentials
        rows.append({"name": files.name, "pid": status and status["pid"], "options": flags})
        if not as_json:
            print(files.name, f"running, pid {status['pid']}" if status else "ended", *flags, sep="  ")
    if as_json:
        print_json(rows)


def close_sessions(
    session: Annotated[str | None, Option(metavar="NAME", help="Default: $CLICKSIGHT_SESSION, or `default`.")] = None,
    closes_all: Annotated[bool, Option("--all", help="Close every session.")] = False,
) -> None:
    """End a background session, with its browser and virtual desktop, and discard its options."""
    from clicksight.commands.acting.startup import lock_session

    name = session_files.get_default_session_name() if session is None else session
    if not session_files.is_valid_session_name(name):
        raise BadParameter("must be 1 to 64 letters, digits, hyphens or underscores", param_hint="--session")
    for files in _list_session_files() if closes_all else [SessionFiles(name)]:
        with lock_session(files):
            was_running = files.send_request({"type": "stop", "keeps_options": False})
            Path(files.get_path("json")).unlink(missing_ok=True)
        print(f"Closed session {files.name!r}." if was_running else f"Session {files.name!r} was not running.")


def _list_session_files() -> list[SessionFiles]:
    return [SessionFiles(path.stem) for path in sorted(Path(session_files.create_runtime_directory()).glob("*.json"))]
