import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from model_clients import Tool
from model_clients.tool_call_parser import parse_calls

TOOLS = [
    Tool("click", "", {"properties": {"target": {}, "id": {}}}),
    Tool("type", "", {"properties": {"target": {}, "text": {}}, "required": ["text"]}),
    Tool("get-sum", "", {"properties": {}}),
]
SAVE = ("click", {"target": "Save"})


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ('[click(target="Save")]', [SAVE]),
        ("I'll press it now: [click(target='Save')] and then we're done.", [SAVE]),
        (
            '[click("Save"), type("a) \\"b\\" [click(id=1)]", submit=True)]',
            [SAVE, ("type", {"text": 'a) "b" [click(id=1)]', "submit": True})],
        ),
        (
            '[click(target="Save")]\n[get-sum(a=-1.5, b=[1, null], c=false)]',
            [SAVE, ("get-sum", {"a": -1.5, "b": [1, None], "c": False})],
        ),
        ('```tool_code\nprint(default_api.click(target="Save"))\n```', [SAVE]),
        ('[type(text="one\ntwo \\ud83d\\ude42")]', [("type", {"text": "one\ntwo 🙂"})]),
        ('Sure.\n```json\n{"name": "click", "parameters": {"target": "Save"}}\n```', [SAVE]),
        (
            '<tool_call>[{"name": "click", "arguments": "{\\"target\\": \\"Save\\"}"}, {"tool": "click", "id": 3}]',
            [SAVE, ("click", {"id": 3})],
        ),
        ("{'name': 'type', 'arguments': {'text': 'x', 'clear': True}}", [("type", {"text": "x", "clear": True})]),
        ('<think>[click(target="Delete")]? No.</think>[click(target="Save")]', [SAVE]),
        ('I used click(target="Save"), and see [1] or sum(a).\nprint(x)\n{"name": "Ada", "age": 36}', []),
        (r'{"name": "a\ud83d", "arguments": {}}', [("a?", {})]),
        ("[frob(a=1)]", [("frob", {"a": 1})]),
    ],
)
def test_calls_are_parsed_from_surrounding_text(reply, expected):
    calls = parse_calls(reply, TOOLS)
    assert [(call.name, call.arguments) for call in calls] == expected and not any(call.problem for call in calls)


@pytest.mark.parametrize(
    "reply",
    [
        '[click(target="Save"',
        "[click(target=Save)]",
        "[click(120, 340)]",
        "[click(12)]",
        "[click(id=1, id=2)]",
        "[click(target=__import__('os').getcwd())]",
        "[click(id=1e999)]",
        '[type(text="C:\\Users")]',
        "[click(id=" + "[" * 5000 + ")]",
        '{"name": "click", "arguments": {"target": }}',
        '{"name": "click", "arguments": [1]}',
    ],
)
def test_malformed_call_has_a_parse_error_and_no_arguments(reply):
    (call,) = parse_calls(reply, TOOLS)
    assert call.problem and call.arguments == {}


@given(st.text(), st.integers() | st.booleans() | st.none(), st.sampled_from([repr, json.dumps]))
def test_arguments_round_trip(text, other, serialize):
    arguments = {"text": text, "other": other}
    for reply in (
        f"So: [type(text={serialize(text)}, other={serialize(other)})]",
        serialize({"name": "type", "arguments": arguments}),
    ):
        assert [call.arguments for call in parse_calls(reply, TOOLS)] == [arguments]


@given(
    st.lists(
        st.sampled_from([*"[](){}\"',=:\n\\\0*`", "click", '"name"', '"arguments"', "1", "a", "true"]), max_size=30
    )
)
def test_arbitrary_reply_yields_json_serializable_arguments(fragments):
    for call in parse_calls("[click(" + "".join(fragments), TOOLS):
        assert json.loads(json.dumps(call.arguments)) == call.arguments
