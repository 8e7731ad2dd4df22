"""OpenAI's Responses API, without server-side state: each request contains the whole conversation."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import openai
from openai.types.responses import FunctionToolParam, ResponseInputItemParam

from model_clients.messages import Message, ModelError, Reply, Tool, User, create_refusal
from model_clients.tool_call_parser import parse_json_call


async def request_reply(
    client: openai.AsyncOpenAI,
    model: str,
    max_tokens: int | None,
    system: str,
    messages: Sequence[Message],
    tools: Sequence[Tool],
) -> Reply | None:
    """Returns None if the response is not a Responses API object."""
    # A strict schema must list every property as required.
    tool_schemas = [
        FunctionToolParam(type="function", name=t.name, description=t.description, parameters=t.schema, strict=False)
        for t in tools
    ]
    response = await client.responses.create(
        model=model,
        instructions=system or openai.omit,
        input=[item for message in messages for item in _convert_to_items(message)],
        tools=tool_schemas or openai.omit,
        max_output_tokens=max_tokens or openai.omit,
        store=False,
    )
    if getattr(response, "output", None) is None:
        return None
    if response.error:
        raise ModelError(f"{model} failed with {response.error.code}: {response.error.message[:600]}")
    tokens_in, tokens_out = (response.usage.input_tokens, response.usage.output_tokens) if response.usage else (0, 0)
    contents = [content for item in response.output if item.type == "message" for content in item.content]
    refusals = [content.refusal for content in contents if content.type == "refusal"]
    if refusals or (response.incomplete_details and response.incomplete_details.reason == "content_filter"):
        return create_refusal(" ".join(refusals), tokens_in, tokens_out)
    return Reply(
        "\n".join(content.text for content in contents if content.type == "output_text"),
        [
            replace(parse_json_call(item.name, item.arguments), id=item.call_id)
            for item in response.output
            if item.type == "function_call"
        ],
        tokens_in,
        tokens_out,
        response.status == "incomplete",
        [item.to_dict(exclude_none=True, warnings=False) for item in response.output],
    )


def _convert_to_items(message: Message) -> list[ResponseInputItemParam]:
    if isinstance(message, Reply):
        return _convert_reply(message)
    text = message.text or "Done." * (not message.pictures)
    content: list[Any] = [{"type": "input_text", "text": text}] * bool(text)
    content += [{"type": "input_image", "image_url": p.data_url, "detail": "auto"} for p in message.pictures]
    if isinstance(message, User):
        return [{"role": "user", "content": content}]
    return [{"type": "function_call_output", "call_id": message.call.id, "output": content}]


def _convert_reply(reply: Reply) -> list[Any]:
    """Resends the output items, with their encrypted reasoning and `phase`, unless the reply is incomplete or stale."""
    if isinstance(reply.raw, list) and not reply.stale and not reply.cut_off:
        return reply.raw
    phase = "commentary" if reply.calls else "final_answer"
    return [{"role": "assistant", "content": reply.text, "phase": phase}] * bool(reply.text) + [
        {
            "type": "function_call",
            "call_id": c.id,
            "name": c.name,
            "arguments": json.dumps(c.arguments, ensure_ascii=False),
        }
        for c in reply.calls
    ]
