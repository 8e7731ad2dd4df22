"""The desktop's clipboard, as plain text."""

import shutil
import subprocess
from dataclasses import dataclass

from gui_protocol.errors import ActionError
from gui_server.surfaces.desktop.driver import DesktopDriver, DriverCaller

_COMMAND_TIMEOUT = 5.0  # seconds; the program that owns the selection may be hung


@dataclass(frozen=True)
class DesktopClipboard:
    call_driver: DriverCaller

    async def read_text(self) -> str:
        return await self.call_driver(_read_text)

    async def write_text(self, text: str) -> None:
        await self.call_driver(lambda driver: _write_text(driver, text))


def _read_text(driver: DesktopDriver) -> str:
    if commands := driver.clipboard_commands:
        process = _run_command(commands.read, commands.package, b"", subprocess.PIPE)
        # A nonzero status means that the clipboard is empty or has no text.
        return "" if process.returncode else process.stdout.decode(errors="replace")
    import pyperclip

    return str(pyperclip.paste() or "")


def _write_text(driver: DesktopDriver, text: str) -> None:
    if commands := driver.clipboard_commands:
        # The command forks a process that serves the text, so it must not inherit a pipe that is read until EOF.
        if status := _run_command(commands.write, commands.package, text.encode(), subprocess.DEVNULL).returncode:
            raise ActionError("surface_error", f"`{commands.write}` exited with status {status}.")
    else:
        import pyperclip

        pyperclip.copy(text)


def _run_command(command: str, package: str, data: bytes, stdout: int) -> subprocess.CompletedProcess[bytes]:
    arguments = command.split()
    if not shutil.which(arguments[0]):
        message = f"The clipboard needs {arguments[0]}. On Debian or Ubuntu: sudo apt-get install {package}"
        raise ActionError("surface_unavailable", message)
    try:
        return subprocess.run(
            arguments,
            input=data,
            stdout=stdout,
            stderr=subprocess.DEVNULL,
            timeout=_COMMAND_TIMEOUT,
            start_new_session=True,
        )
    except subprocess.TimeoutExpired:
        raise ActionError("timeout", f"The clipboard did not respond within {_COMMAND_TIMEOUT:g} s.") from None
