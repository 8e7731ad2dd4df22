"""Extracts the text of a PDF."""

import io
import logging
import time
from functools import lru_cache

_MAX_PAGES = 500
_TIMEOUT = 10.0  # seconds

logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # its warnings quote the document


@lru_cache(maxsize=1)  # a caller reads a long text in several calls
def extract_pdf_lines(data: bytes) -> list[str]:
    """Returns the lines of each page under a heading. A final line in parentheses says what was not read."""
    from pypdf import PdfReader

    lines: list[str] = []
    deadline = time.monotonic() + _TIMEOUT
    try:
        pages = PdfReader(io.BytesIO(data)).pages
        for number, page in enumerate(pages, 1):
            if number > _MAX_PAGES or time.monotonic() > deadline:
                return [*lines, f"(PDF pages {number} to {len(pages)} were not read: the document is too long.)"]
            text = page.extract_text().encode(errors="replace").decode()  # without lone surrogates
            page_lines = [line.rstrip() for line in text.splitlines() if line.strip()]
            lines += [f"## PDF page {number}", *(page_lines or ["(No text layer. Take a `screenshot`.)"])]
    except Exception as error:  # pypdf raises built-in exceptions as well on malformed input
        lines.append(f"(The PDF was not read: it is encrypted or malformed, {type(error).__name__}.)")
    return lines
