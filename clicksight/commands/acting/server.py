"""The background process of one session: `python -m clicksight.commands.acting.server NAME`."""

import asyncio
import os
import socket
import sys
from contextlib import chdir
from pathlib import Path
from typing import Any

from typer import TyperException

from clicksight.commands.acting import session_options
from clicksight.commands.acting.client import DISPLAY_VARIABLES
from clicksight.commands.acting.command_line import CommandLine, parse_command_line
from clicksight.commands.acting.session_files import HAS_UNIX_SOCKETS, SessionFiles, get_installation_id
from gui_protocol.errors import Failure
from gui_server.command_server.argv_parser import COMMAND_MODELS, UsageError
from gui_server.command_server.daemon import Daemon
from gui_server.command_server.execution import CommandExecutor, format_failure


class SessionServer:
    def __init__(self, name: str) -> None:
        self._files = SessionFiles(name)
        record = self._files.read_record()
        assert record
        self._record, self._options = record, record["options"]
        self._installation_id = get_installation_id()
        self._displays = {variable: os.environ.get(variable) for variable in DISPLAY_VARIABLES}
        settings = session_options.build_settings(self._options)
        self._executor = CommandExecutor(settings, Path(self._files.get_path("images")))
        idle_timeout = session_options.get_idle_timeout(self._options)
        self._daemon = Daemon(self._handle_request, record["token"], idle_timeout)
        self._keeps_options = True

    async def serve_until_stopped(self) -> None:
        listener = self._create_listener()
        address = {} if HAS_UNIX_SOCKETS else {"port": listener.getsockname()[1]}
        self._files.write_record(self._record | {"pid": os.getpid()} | address)
        self._executor.start_preload()
        await self._daemon.serve_until_stopped(listener, self._release_resources)

    async def _release_resources(self) -> None:
        """Updates the files before its first `await`, because a new server may start while the browser closes."""
        Path(self._files.get_path("sock")).unlink(missing_ok=True)
        if self._keeps_options and self._options:
            self._files.write_record(self._record)
        else:
            Path(self._files.get_path("json")).unlink(missing_ok=True)
        await self._executor.close()

    def _create_listener(self) -> socket.socket:
        if not HAS_UNIX_SOCKETS:
            return socket.create_server(("127.0.0.1", 0))
        with chdir(self._files.directory):
            Path(self._files.socket_name).unlink(missing_ok=True)
            listener = socket.create_server(self._files.socket_name, family=socket.AF_UNIX)
            Path(self._files.socket_name).chmod(0o600)
        return listener

    async def _handle_request(self, request: dict[str, Any]) -> dict[str, Any]:
        if request["type"] == "status":
            return {"installation": self._installation_id, "pid": os.getpid()}
        if request["type"] == "stop":
            self._keeps_options = request["keeps_options"]
            await self._daemon.stop_serving()
            return {"pid": os.getpid()}
        with self._daemon.suspend_idle_timer():
            return await self._run_command(request)

    async def _run_command(self, request: dict[str, Any]) -> dict[str, Any]:
        """A response without `exit_code` makes the client parse the command line itself."""
        if request["installation"] != self._installation_id or request["arguments"][0] not in COMMAND_MODELS:
            return {}
        try:
            line = parse_command_line(request["arguments"], Path(request["directory"]), request["session"])
        except UsageError:
            return {}
        if line.session != request["session"]:
            return {}
        if problem := self._find_mismatch(line, request["displays"]):
            return format_failure(Failure("invalid_argument", problem), line.command.prints_json)._asdict()
        return (await self._executor.execute_command(line.command))._asdict()

    def _find_mismatch(self, line: CommandLine, displays: dict[str, str | None]) -> str | None:
        """Names options but not their values, which may contain credentials."""
        try:
            names = session_options.find_mismatched_flags(line.options, self._options)
        except TyperException as error:
            return error.format_message()
        if line.command.surface == "desktop" and "--virtual" not in self._options:
            names += [variable for variable, value in displays.items() if value and value != self._displays[variable]]
        if not names:
            return None
        return (
            f"Session {line.session!r} is running with another value of {', '.join(names)}. No input was sent. "
            f"Pass another --session, or first run: clicksight close --session {line.session}"
        )


if __name__ == "__main__":
    with asyncio.Runner() as runner:
        runner.run(SessionServer(sys.argv[1]).serve_until_stopped())
        os._exit(0)  # a normal exit would wait for a thread that is still loading a model
