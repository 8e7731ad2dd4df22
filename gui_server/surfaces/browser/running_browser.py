"""Connects to the user's running browser, for --cdp auto."""

import os
import sys
from pathlib import Path
from urllib.parse import quote

from playwright.async_api import Browser, Error, Playwright
from playwright.async_api import TimeoutError as ConnectionTimeout

from gui_protocol.errors import ActionError

_CHANNELS = ("chrome", "chrome-beta", "chrome-dev", "chrome-canary", "msedge")
_CONSENT_TIMEOUT = 50  # seconds, under the 60 s after which many hosts abandon a call


async def connect_running_browser(playwright: Playwright, keeps_defaults: bool) -> Browser:
    """Uses the first browser whose DevToolsActivePort file names a port that is listening.

    With `keeps_defaults`, its downloads, fonts and color scheme stay as the user set them.
    """
    endpoints = [f"remote-debugging://{channel}" for channel in _CHANNELS]
    endpoints.append(f"remote-debugging://chrome?userDataDir={quote(str(_get_chromium_directory()))}")
    for endpoint in endpoints:
        try:
            return await playwright.chromium.connect_over_cdp(
                endpoint, no_defaults=keeps_defaults, timeout=_CONSENT_TIMEOUT * 1000
            )
        except Error as error:
            if isinstance(error, ConnectionTimeout) or " 403 " in error.message:
                message = (
                    "The browser did not allow the connection. Ask the user to click Allow in its dialog, and retry."
                )
                raise ActionError("denied", message) from None
    raise ActionError(
        "surface_unavailable",
        "No running browser accepts remote debugging. Ask the user to start Chrome 144 or later, "
        "and to turn it on at chrome://inspect/#remote-debugging.",
    )


def _get_chromium_directory() -> Path:
    """Playwright knows the user data directories of Chrome and Edge, but not that of Chromium."""
    directories = {
        "darwin": "~/Library/Application Support/Chromium",
        "win32": f"{os.environ.get('LOCALAPPDATA')}/Chromium/User Data",
    }
    return Path(
        directories.get(sys.platform, f"{os.environ.get('XDG_CONFIG_HOME') or '~/.config'}/chromium")
    ).expanduser()
