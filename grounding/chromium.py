"""Finds Chromium, for rendering datasets and for the browser surface."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grounding.errors import GroundingError

if TYPE_CHECKING:
    from playwright.async_api import Playwright

_COMMANDS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge")
_INSTALL_PATHS = (
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"%ProgramFiles%\Google\Chrome\Application\chrome.exe",
    r"%ProgramFiles(x86)%\Microsoft\Edge\Application\msedge.exe",
)


def find_chromium(playwright: Playwright) -> str:
    """Return the path of CLICKSIGHT_BROWSER, else of an installed browser, else of Playwright's Chromium.

    An installed browser has priority because Ubuntu permits the sandbox only for packaged browsers.
    """
    if configured := os.environ.get("CLICKSIGHT_BROWSER"):
        if path := shutil.which(configured):
            return path
        raise GroundingError(f"CLICKSIGHT_BROWSER is {configured!r}, which is not a program. Correct it or unset it.")
    for name in (*_COMMANDS, *map(os.path.expandvars, _INSTALL_PATHS)):
        if path := shutil.which(name):
            return path
    if Path(playwright.chromium.executable_path).exists():
        return playwright.chromium.executable_path
    raise GroundingError(
        "No Chromium or Chrome was found. Run `playwright install chromium`, or set CLICKSIGHT_BROWSER to a browser."
    )


def get_chromium_options(playwright: Playwright, args: Sequence[str] = ()) -> dict[str, Any]:
    """Return options for Playwright's `launch`. The sandbox is enabled except for root, where it is unsupported."""
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    return {
        "executable_path": find_chromium(playwright),
        "chromium_sandbox": not is_root,
        "args": ["--disable-quic", *args],
    }
