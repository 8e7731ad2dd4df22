"""Masks the credentials in headers, URLs and bodies, which are recognized by their names."""

import json
import re
from collections.abc import Mapping
from typing import Any

from gui_protocol.redaction import MASK

_CREDENTIAL_NAME = re.compile(
    r"passw|passphrase|passcode|secret|token|credential|authoriz|cookie|session|csrf|xsrf|signature|assertion"
    r"|(api|access|private)[\W_]?key|(?<![a-z])(auth|pass|pwd?|pin|otp|jwt|sid|sig|cvv|cvc)(?![a-z])"
)
_CREDENTIAL_PARAMETERS = ("key", "code")  # of API and OAuth URLs. In JSON, these names hold ordinary data
_NAMED_VALUE_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        r"(?:^|(?<=[?&#;]))(?P<name>[\w.%\[\]-]{1,80})=(?P<value>[^&#\s\"']+)",  # a query or a form
        r"[\"'](?P<name>[\w.-]{1,80})[\"']\s*:\s*\"(?P<value>(?:[^\"\\]|\\.)+)",  # JSON inside other text
        r"name=\"(?P<name>[^\"]{1,80})\"\r\n\r\n(?P<value>[^\r]+)",  # multipart/form-data
        r"name=\"(?P<name>[^\"]{1,80})\"[^<>]{0,200}?\s(?:value|content)=\"(?P<value>[^\"]+)",  # HTML
        r"<(?P<name>[\w:-]{1,80})>(?P<value>[^<]+)(?=</(?P=name)>)",  # XML
    )
]
_UNNAMED_CREDENTIAL = re.compile(
    r"(?<=://)[^/@\s\"]+(?=@)|(?<=Bearer )[\w.~+/=-]{8,}|\beyJ[\w-]{8,}\.[\w-]+\.[\w-]*"  # URL userinfo, token, JWT
)


def is_credential_name(name: str) -> bool:
    return bool(_CREDENTIAL_NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()))


def mask_headers(headers: Mapping[str, str]) -> dict[str, str]:
    return {name: MASK if is_credential_name(name) else mask_credentials(value) for name, value in headers.items()}


def mask_credentials(text: str) -> str:
    """`text` is a URL, a header's value or a body."""
    for pattern in _NAMED_VALUE_PATTERNS:
        text = pattern.sub(_mask_named_value, text)
    return _UNNAMED_CREDENTIAL.sub(MASK, text)


def mask_body(body: str) -> str:
    """In a JSON body, masks values of any type, including whole objects."""
    try:
        return json.dumps(_mask_json(json.loads(body)), ensure_ascii=False)
    except ValueError, RecursionError:
        return mask_credentials(body)


def _mask_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: MASK if item and is_credential_name(name) else _mask_json(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_mask_json, value))
    return mask_credentials(value) if isinstance(value, str) else value


def _mask_named_value(match: re.Match[str]) -> str:
    name = match["name"]
    if is_credential_name(name) or (name in _CREDENTIAL_PARAMETERS and match.re is _NAMED_VALUE_PATTERNS[0]):
        return match[0].removesuffix(match["value"]) + MASK
    return match[0]
