"""Reads pairs of English and Chinese labels from the installed gettext catalogues."""

import re
from pathlib import Path

from grounding.training.catalogs import clean_message, read_catalog

_LOCALE_DIRECTORY = Path("/usr/share/locale")
_LABEL = re.compile(r"[A-Z][A-Za-z ]{2,32}")
_ACCELERATOR = re.compile(r"\s*[(（]\w[)）]|[.…:：]+$")
_MIN_LABEL_COUNT = 60  # fewer labels indicate a library or a command-line program


def load_translations() -> list[list[tuple[str, str]]]:
    catalogs = []
    for path in sorted(_LOCALE_DIRECTORY.glob("zh_[CT][NW]/LC_MESSAGES/*.mo")):
        if path.name.startswith("iso"):  # names of countries and languages
            continue
        messages = ((source, text) for source, text in read_catalog(path) if "%" not in source)
        pairs = {_clean_label(source): _clean_label(text) for source, text in messages}
        labels = [(source, text) for source, text in pairs.items() if _LABEL.fullmatch(source) and not text.isascii()]
        if len(labels) >= _MIN_LABEL_COUNT:
            catalogs.append(labels)
    return catalogs


def _clean_label(message: str) -> str:
    return _ACCELERATOR.sub("", clean_message(message)).strip()
