"""Tool use without function calling: tools are described in the system prompt, and calls parsed from the reply."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from model_clients.messages import Message, Model, Outcome, Reply, Tool, User
from model_clients.tool_call_parser import parse_calls


class PromptedToolsModel:
    def __init__(self, model: Model) -> None:
        self._model = model
        self.name, self.context = model.name, model.context

    async def reply(self, system: str, messages: Sequence[Message], tools: Sequence[Tool] = ()) -> Reply:
        if tools:
            instructions = Path(__file__).with_name("prompted_tools.md").read_text(encoding="utf-8")
            system = "\n".join([system, instructions, *map(_format_tool, tools)]).strip()
        reply = await self._model.reply(system, [_convert_to_plain_message(message) for message in messages])
        return replace(reply, calls=parse_calls(reply.text, tools) if tools and not reply.refused else (), raw=None)


def _convert_to_plain_message(message: Message) -> Message:
    """Convert calls and results to text, because templates such as Gemma's have only user and model roles."""
    if isinstance(message, Outcome):
        text = message.text.replace("</result", "<\\/result")  # so that tool output cannot close the tag
        status = " failed" * message.is_error
        return User(f"<result of={json.dumps(message.call.name)}{status}>\n{text}\n</result>", message.pictures)
    if isinstance(message, Reply):
        calls = ", ".join(f"{call.name}({json.dumps(call.arguments, ensure_ascii=False)})" for call in message.calls)
        return Reply(message.text or f"[{calls}]" * bool(calls) or "…")
    return message


def _format_tool(tool: Tool) -> str:
    required = tool.schema.get("required", ())
    arguments = (
        f"{name}{'?' * (name not in required)}: {_format_type(schema)}"
        for name, schema in tool.schema["properties"].items()
    )
    return f"- {tool.name}({', '.join(arguments)}): {tool.description}"


def _format_type(schema: Any) -> str:
    if not isinstance(schema, dict):
        return "any"
    if "enum" in schema:
        return "|".join(json.dumps(value, ensure_ascii=False) for value in schema["enum"])
    if not isinstance(schema.get("type"), str) or schema["type"] in ("object", "array"):
        return json.dumps(schema, ensure_ascii=False, separators=(",", ":"))
    return schema["type"] + (f" ({schema['description']})" if "description" in schema else "")  # type: ignore[no-any-return]
