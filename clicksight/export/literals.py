"""Formats values as Python source. Text from a run enters a script only through `format_literal`."""

from typing import Any


def format_literal(value: Any) -> str:
    """`value` is a JSON value."""
    if isinstance(value, str) and '"' not in value and "'" not in value:
        return f'"{repr(value)[1:-1]}"'
    return repr(int(value) if isinstance(value, float) and value.is_integer() else value)
