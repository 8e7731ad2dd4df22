"""The part of the routing of `open` that the agent must know before it sends the call."""

import re

HISTORY_STEPS = ("back", "forward", "reload")
_SCHEME_PATTERN = re.compile(r"[a-z][a-z0-9+.-]+:\S", re.IGNORECASE)  # one letter would be a Windows drive


def is_browser_destination(url: str) -> bool:
    """Returns True if `url` has a scheme or is a history step. Such a value never opens anything on the desktop."""
    return url.strip().lower() in HISTORY_STEPS or bool(_SCHEME_PATTERN.match(url.strip()))
