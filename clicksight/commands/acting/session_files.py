"""The files of a named session, and requests to its server. It imports only light modules of the standard library."""

import json
import os
import socket
import stat
import sys
from contextlib import chdir

TYPE_CHECKING = False  # importing typing takes several milliseconds
if TYPE_CHECKING:
    from typing import Any

HAS_UNIX_SOCKETS = hasattr(socket, "AF_UNIX")  # on Windows, the server listens on the loopback interface instead
_MAX_NAME_LENGTH = 64


class SessionError(Exception):
    """A session cannot be started or reached."""


def get_default_session_name() -> str:
    return os.environ.get("CLICKSIGHT_SESSION") or "default"


def is_valid_session_name(name: str) -> bool:
    return len(name) <= _MAX_NAME_LENGTH and name.isascii() and name.replace("-", "a").replace("_", "a").isalnum()


def create_runtime_directory() -> str:
    """Returns the directory of this user's sessions. Raises SessionError if another user could access it."""
    if sys.platform == "win32":
        directory = os.path.join(os.environ["LOCALAPPDATA"], "clicksight", "sessions")
        os.makedirs(directory, 0o700, exist_ok=True)
        return directory
    parent = os.environ.get("XDG_RUNTIME_DIR") or os.environ.get("TMPDIR") or "/tmp"
    directory = os.path.abspath(os.path.join(parent, f"clicksight-{os.getuid()}"))
    os.makedirs(directory, 0o700, exist_ok=True)
    status = os.lstat(directory)
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise SessionError(f"{directory} must be a directory that you own, with mode 700. Or set XDG_RUNTIME_DIR.")
    return directory


def get_installation_id() -> str:
    """Changes with the installed version or location. `importlib.metadata` would double a command's startup time."""
    directories = [path for path in sys.path if path.endswith("-packages") and os.path.isdir(path)]
    versions = [name for path in directories for name in os.listdir(path) if name.startswith("clicksight-")]
    return f"{sorted(versions)} {os.path.realpath(__file__)} {os.stat(__file__).st_mtime_ns}"


class SessionFiles:
    """The record has the session's `token` and `options`, and while its server runs, the `pid` and any `port`."""

    def __init__(self, name: str) -> None:
        self.name, self.directory = name, create_runtime_directory()
        self.socket_name = f"{name}.sock"
        """Relative to `directory`, because a socket's path is limited to about 100 bytes."""

    def get_path(self, suffix: str) -> str:
        return os.path.join(self.directory, f"{self.name}.{suffix}")

    def read_record(self) -> dict[str, Any] | None:
        try:
            with open(self.get_path("json"), encoding="utf-8") as file:
                record: dict[str, Any] = json.load(file)
        except FileNotFoundError:
            return None
        return record

    def write_record(self, record: dict[str, Any]) -> None:
        with open(partial_path := self.get_path("partial"), "w", encoding="utf-8", opener=open_private) as file:
            json.dump(record, file)
        os.replace(partial_path, self.get_path("json"))

    def send_request(self, request: dict[str, Any]) -> dict[str, Any] | None:
        """Returns the response, or None if no server is running, in which case nothing was sent."""
        if not (record := self.read_record()) or "pid" not in record:
            return None
        with socket.socket(socket.AF_INET if "port" in record else socket.AF_UNIX) as connection:
            try:
                with chdir(self.directory):
                    connection.connect(("127.0.0.1", record["port"]) if "port" in record else self.socket_name)
            except ConnectionRefusedError, FileNotFoundError:
                return None
            try:
                connection.sendall(json.dumps(request | {"token": record["token"]}).encode() + b"\n")
                with connection.makefile("rb") as reader:
                    response: dict[str, Any] = json.loads(reader.readline())
            except ConnectionError, ValueError:
                message = f"Session {self.name!r} ended before it responded, so input may have been sent in part."
                raise SessionError(f"{message} Its log is {self.get_path('log')}.") from None
        return response


def open_private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
