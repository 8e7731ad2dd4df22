"""Parses tool calls from a model's reply text. No code is executed."""

import ast
import json
import re
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

from model_clients.messages import Call, Tool

_MAX_REPLY_LENGTH = 200_000
_MAX_CALLS = 50
_THINK_BLOCK = re.compile(r"<think>.*?(</think>|\Z)", re.DOTALL)
_TOKEN = re.compile(r'''"""[\s\S]*?"""|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[()\[\]{}"']''', re.DOTALL)
_STRING = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'""", re.DOTALL)
# A call is in brackets, starts a line, or is in backticks. A call mentioned inside a sentence does not match.
_CALL_START = re.compile(
    r"""(?:(?P<bracket>\[)\s*|(?:^|`)[ \t]*(?:print\()?)(?:\w+\.)?(?P<name>[A-Za-z_][\w-]*)\("""
    r"""|(?P<object>\{\s*["'](?:name|tool|action|function|type|arguments|parameters)["'])""",
    re.MULTILINE,
)
_NEXT_CALL = re.compile(r"\s*[,;]\s*(?P<name>[A-Za-z_][\w-]*)\(")
_JSON_CONSTANTS = {"true": True, "false": False, "null": None}
_PARSE_ERRORS = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError, OverflowError)


def parse_calls(reply: str, tools: Sequence[Tool]) -> list[Call]:
    """`[click(target="Save")]`, a JSON object with a name and arguments, or several of either, amid any prose."""
    tools_by_name = {tool.name: tool for tool in tools}
    if len(reply) > _MAX_REPLY_LENGTH:
        return [Call("reply", {}, problem=f"The reply exceeds {_MAX_REPLY_LENGTH} characters and was not parsed.")]
    text, offset, calls = _THINK_BLOCK.sub("", reply), 0, list[Call]()
    while match := (calls and _NEXT_CALL.match(text, offset)) or _CALL_START.search(text, offset):
        name = match["name"]
        if name and name not in tools_by_name and match.re is _CALL_START and not match["bracket"]:
            offset = match.end()
            continue
        start = match.end() - 1 if name else match.start()
        offset = _find_closing_bracket(text, start)
        source = text[start:offset]
        calls += [_parse_python_call(name, source, tools_by_name)] if name else _parse_json_calls(source, tools_by_name)
        if len(calls) > _MAX_CALLS:
            return [Call("reply", {}, problem=f"Make at most {_MAX_CALLS} calls in a reply.")]
    return calls


def parse_json_call(name: str, arguments: object) -> Call:
    name = name.encode(errors="replace").decode()  # a lone surrogate cannot be encoded in the next request
    try:
        arguments = json.loads(arguments or "{}", strict=False) if isinstance(arguments, str) else arguments or {}
        return Call(name, _validate_arguments(arguments))
    except _PARSE_ERRORS as error:
        return Call(name, {}, problem=f"The arguments are not a JSON object: {error}")


def _find_closing_bracket(text: str, start: int) -> int:
    """Return the index after the bracket that closes the one at `start`, or `len(text)` if there is none."""
    depth = 0
    for token in _TOKEN.finditer(text, start):
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
        if token[0] in ('"', "'"):
            break
        if depth == 0:
            return token.end()
    return len(text)


def _parse_python_call(name: str, source: str, tools_by_name: dict[str, Tool]) -> Call:
    try:
        node = _parse_expression(f"call{source}")
        if not isinstance(node, ast.Call):
            raise ValueError("it is not one call")
        parsed = [_parse_literal(argument) for argument in node.args]
        names = _get_positional_names(tools_by_name[name]) if name in tools_by_name else []
        if len(parsed) == 1 and isinstance(parsed[0], dict):
            pairs = list(parsed[0].items())
        elif len(parsed) > 1 or (parsed and not (names and isinstance(parsed[0], str))):
            raise ValueError("each argument needs its name")
        else:
            pairs = list(zip(names, parsed, strict=False))
        pairs += [(keyword.arg, _parse_literal(keyword.value)) for keyword in node.keywords]
        if len(dict(pairs)) < len(pairs):
            raise ValueError("an argument is given twice")
        return Call(name, _validate_arguments(dict(pairs)))
    except _PARSE_ERRORS as error:
        cause = error.msg if isinstance(error, SyntaxError) else error
        return Call(name, {}, problem=f'Cannot parse the call: {cause}. Write it as [{name}(argument="value")]')


def _get_positional_names(tool: Tool) -> list[str]:
    """A single positional string maps to the tool's first required parameter, or else its first parameter."""
    return list(tool.schema.get("required") or tool.schema.get("properties", ()))[:1]


def _parse_json_calls(source: str, tools_by_name: dict[str, Tool]) -> Iterator[Call]:
    try:
        try:
            parsed = json.loads(source, strict=False)
        except ValueError:
            parsed = _parse_literal(_parse_expression(source))  # single quotes, or Python's True
        parsed = dict(parsed["function"] if isinstance(parsed.get("function"), dict) else parsed)
    except (*_PARSE_ERRORS, AttributeError):
        if name := next((word for word in re.findall(r"[\w-]+", source[:200]) if word in tools_by_name), None):
            yield Call(name, {}, problem="That call is not valid JSON.")
        return
    key = next((key for key in ("tool", "name", "function", "action") if isinstance(parsed.get(key), str)), None)
    arguments_key = next((key for key in ("arguments", "parameters", "args", "input") if key in parsed), None)
    if key and (arguments_key or parsed[key] in tools_by_name):  # otherwise it is data, such as the task's answer
        name = parsed.pop(key)
        yield parse_json_call(name, parsed[arguments_key] if arguments_key else parsed)


def _parse_expression(source: str) -> ast.expr:
    # Models put raw newlines in strings. Unescaped backslashes in Windows paths cause a SyntaxWarning.
    escaped = _STRING.sub(lambda string: string[0].replace("\n", "\\n"), source)
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(escaped, mode="eval").body


def _parse_literal(node: ast.expr) -> Any:
    match node:
        case ast.Name(id=identifier) if identifier in _JSON_CONSTANTS:
            return _JSON_CONSTANTS[identifier]
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_parse_literal(item) for item in items]
        case ast.Dict(keys=keys, values=values):
            return {key and _parse_literal(key): _parse_literal(value) for key, value in zip(keys, values, strict=True)}
        case ast.Constant() | ast.UnaryOp(operand=ast.Constant()):
            return ast.literal_eval(node)
    raise ValueError("a value must be a quoted string, a number, true, false, a list or an object")


def _validate_arguments(arguments: Any) -> dict[str, Any]:
    """Round-trip through JSON, which joins surrogate pairs. Raise for values that JSON or UTF-8 cannot represent."""
    if not isinstance(arguments, dict) or not all(isinstance(key, str) for key in arguments):
        raise ValueError("each argument needs its name")
    normalized: dict[str, Any] = json.loads(json.dumps(arguments, allow_nan=False))
    json.dumps(normalized, ensure_ascii=False).encode()
    return normalized
