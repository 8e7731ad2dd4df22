"""Converts Playwright errors to messages that are safe to show."""

import re

from playwright.async_api import Error

from grounding import quote_text
from gui_protocol.errors import ActionError, FailureCode

UNRESPONSIVE_MESSAGE = "The page does not respond. `wait` and retry, or close its tab with `windows`."


def format_cause(error: Error) -> str:
    """Omits the call log and URLs, which can contain typed text."""
    network_error = re.search(r"net::\w+", error.message)
    return (
        network_error[0]
        if network_error
        else quote_text(re.sub(r"\S+://\S+", "…", error.message.splitlines()[0])[:200])
    )


def convert_browser_error(code: FailureCode, error: Error, advice: str) -> ActionError:
    return ActionError(code, f"The browser failed: {format_cause(error)}. {advice}")
