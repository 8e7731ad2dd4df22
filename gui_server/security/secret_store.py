"""The secrets of the --secrets file, and the passwords that have been typed."""

import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from dotenv.parser import parse_stream

from gui_protocol.errors import ActionError
from gui_protocol.redaction import PLACEHOLDER, Redactor, Secret
from gui_server.security.origins import OriginPattern, parse_origin

_BINDING_SUFFIX = re.compile(r"_ORIGINS?$", re.IGNORECASE)
_MAX_FILE_BYTES = 100_000


class SecretStore(Redactor):
    """All clients of a server share it, because they share the desktop and may take over a profile."""

    def __init__(self, path: Path | None = None) -> None:
        super().__init__()
        entries = _read_dotenv(path) if path else {}
        self._values = {name: value for name, value in entries.items() if not _BINDING_SUFFIX.search(name)}
        self.bindings: dict[str, list[OriginPattern]] = {name: [] for name in self._values}
        """By the name of each secret of the file. An empty list allows every origin and the desktop."""
        self._typed_count = 0
        for key in entries.keys() - self._values.keys():
            if (name := _BINDING_SUFFIX.sub("", key)) not in self._values:
                raise ActionError("invalid_argument", f"{path}: {key} binds the secret {name}, which the file lacks.")
            try:
                self.bindings[name] += map(OriginPattern.parse_text, re.split(r"[\s,;]+", entries[key].strip(" ,;")))
            except ActionError:
                message = (
                    f"{path}: {key} must list origins such as https://example.org, or hosts such as *.example.org."
                )
                raise ActionError("invalid_argument", message) from None
        for name, value in self._values.items():
            self.add_secret(name, value)

    def find_secrets(self, text: str) -> list[Secret]:
        """Returns the secrets of the file that have a placeholder in `text`."""
        return [self.secrets[self._values[name]] for name in PLACEHOLDER.findall(text) if name in self._values]

    def substitute_secrets(self, text: str, frame_urls: Sequence[str]) -> str:
        """`frame_urls` are those of the focused frame and its ancestors, and empty on the desktop."""
        for match in PLACEHOLDER.finditer(text):
            if self.bindings.get(match[1]):
                self._check_binding(match[1], frame_urls, text[: match.start()])
        return PLACEHOLDER.sub(lambda match: self._values.get(match[1], match[0]), text)

    def add_password(self, value: str) -> Secret:
        self._typed_count += value not in self.secrets
        return self.add_secret(f"TYPED_PASSWORD_{self._typed_count}", value)

    def format_instructions(self) -> str:
        """Returns the sentences that tell a model which secrets exist, or "" if there are none."""
        names = [
            f"{{{{{name}}}}}" + f" (only on {' or '.join(pattern.text for pattern in patterns)})" * bool(patterns)
            for name, patterns in self.bindings.items()
        ]
        return f"To type a secret, write its placeholder in `text`: {', '.join(names)}." * bool(names)

    def _check_binding(self, name: str, frame_urls: Sequence[str], preceding_text: str) -> None:
        """Ancestors must match too, because a parent page can take the focus from its frame while text is typed."""
        patterns = self.bindings[name]
        # An about:blank or srcdoc frame belongs to its parent.
        urls = [url for url in frame_urls[:-1] if not url.startswith("about:")] + list(frame_urls[-1:])
        for origin in map(parse_origin, urls or [""]):
            if not (origin and any(pattern.matches_origin(origin) for pattern in patterns)):
                allowed = ", ".join(pattern.text for pattern in patterns)
                location = f"this field is within {origin}" if origin else "this field has no known web origin"
                raise ActionError("denied", f"{{{{{name}}}}} is bound to {allowed}, and {location}. No text was typed.")
        if {"\t", "\n"} & set(preceding_text):
            message = f"{{{{{name}}}}} follows a tab or newline, which can move the focus. Type it in a separate step."
            raise ActionError("denied", message)


def _read_dotenv(path: Path) -> Mapping[str, str]:
    """Does not expand `${VARIABLE}`. An error names the line but never quotes it."""
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_FILE_BYTES + 1)
        if len(data) > _MAX_FILE_BYTES:
            raise ActionError("invalid_argument", f"{path} is larger than {_MAX_FILE_BYTES:,} bytes.")
        text = data.decode("utf-8-sig")
    except OSError as error:
        raise ActionError("invalid_argument", f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise ActionError("invalid_argument", f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    entries: dict[str, str] = {}
    for key, value, (source, line_number), is_invalid in parse_stream(io.StringIO(text, newline=None)):
        location = f"{path}, line {line_number + source[: -len(source.lstrip())].count('\n')}"
        if key is None and not is_invalid:
            continue
        if not (key and value and value.strip() and PLACEHOLDER.fullmatch(f"{{{{{key}}}}}")):
            raise ActionError("invalid_argument", f"{location}: expected NAME=value, with a value that is not empty.")
        if re.search(r"[\0-\x08\x0b-\x1f\x7f-\x9f]", value):
            message = f"{location}: the value has a control character. Single quotes keep a backslash literal."
            raise ActionError("invalid_argument", message)
        if entries.setdefault(key, value) != value:
            raise ActionError("invalid_argument", f"{location}: {key} already has another value.")
    return entries
