"""Fuzzes the model output parsers. Install atheris, then run: python tests/fuzz.py -max_total_time=60 -timeout=2"""

import json
import math
import sys
from contextlib import suppress

import atheris

with atheris.instrument_imports(
    include=["model_clients", "grounding.vlm.coordinate_formats", "gui_server.surfaces.keys"]
):
    from grounding.vlm.coordinate_formats import CoordinateFormat, parse_choice
    from gui_protocol.errors import ActionError
    from gui_server.surfaces.keys import load_key_codes, parse_keys
    from model_clients import Tool
    from model_clients.tool_call_parser import parse_calls, parse_json_call

TOOLS = [Tool("click", "", {"properties": {"target": {}}}), Tool("type", "", {"required": ["text"]})]
FRAGMENTS = [
    *("[click(", "type(", "text=", '{"name":', '"click"', '"arguments":', '"function":', '"tool":', "<think>", "True"),
    *("\\ud83d", "\\N{", "1e999", "9" * 400, "**", "b'", "f'", "-", "x=", "y:", "px", "ctrl+", "U", "acute", "٣", "²"),
    *"()[]{}\"',:\\\n .1",
]


def check_parsers(data):
    text = "".join(FRAGMENTS[byte % len(FRAGMENTS)] if byte > 127 else chr(byte) for byte in data)
    for call in (*parse_calls(text, TOOLS), parse_json_call("click", text)):
        assert json.loads(json.dumps(call.arguments, allow_nan=False, ensure_ascii=False).encode()) == call.arguments
        (call.name + (call.problem or "")).encode()
    assert all(map(math.isfinite, CoordinateFormat("unit").parse_point(text, (800, 600)) or ()))
    assert parse_choice(text, 30) in (None, *range(1, 31))
    with suppress(ActionError):
        assert all(key in load_key_codes() or len(key) == 1 for _, key in parse_keys(text))


if __name__ == "__main__":
    atheris.Setup(sys.argv, check_parsers)
    atheris.Fuzz()
