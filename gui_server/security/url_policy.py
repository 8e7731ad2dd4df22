"""URL validation and redaction."""

import re
from collections.abc import Collection
from urllib.parse import urlsplit

from gui_protocol.errors import ActionError

_SCHEME_PATTERN = re.compile(r"([a-z][a-z0-9+.-]*):(?!\d+(?:[/?#]|$))", re.IGNORECASE)  # "localhost:3000" has none
_LOCAL_HOST_PATTERN = re.compile(r"([\w-]+|[\d.]+|\[[0-9a-f:]+\])(:\d+)?([/?#]|$)", re.IGNORECASE)


def validate_url(raw_url: str, schemes: Collection[str]) -> str:
    """Returns `raw_url` with an explicit scheme, so that the browser parses the scheme that was validated."""
    url = re.sub(r"[\x00-\x1f]", "", raw_url).strip()
    if url == "about:blank":
        return url
    if not _SCHEME_PATTERN.match(url) and url[:1] not in ("", "/", "\\", "."):
        url = f"{'http' if _LOCAL_HOST_PATTERN.match(url) else 'https'}://{url}"
    if url.partition(":")[0].lower() not in schemes:
        raise ActionError(
            "denied",
            f"Only {', '.join(schemes)} URLs can be opened. The user can allow others with --allow-scheme.",
        )
    return url


def redact_url(url: str) -> str:
    """Removes credentials and query values, because a GET form puts its password in the URL."""
    parts = urlsplit(url)
    fragment = "" if "=" in parts.fragment else parts.fragment
    return parts._replace(
        netloc=parts.netloc.rpartition("@")[2], query="…" * bool(parts.query), fragment=fragment
    ).geturl()[:200]
