"""OpenAI's Chat Completions API, which Gemini, Ollama, llama.cpp and vLLM also serve."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import openai

from model_clients.messages import Call, Message, Outcome, Reply, Tool, User, create_refusal
from model_clients.tool_call_parser import parse_json_call

_PASSTHROUGH_KEYS = ("extra_content", "reasoning_content")  # Gemini signatures, DeepSeek reasoning


async def request_reply(
    client: openai.AsyncOpenAI,
    model: str,
    max_tokens: int | None,
    system: str,
    messages: Sequence[Message],
    tools: Sequence[Tool],
) -> Reply | None:
    """Returns None if the response is not a chat completion."""
    system_messages = [{"role": "system", "content": system}] * bool(system)
    api_messages: list[Any] = [*system_messages, *_convert_messages(messages)]
    functions = [{"name": t.name, "description": t.description, "parameters": t.schema} for t in tools]
    tool_schemas: list[Any] = [{"type": "function", "function": function} for function in functions]
    response = await client.chat.completions.create(
        model=model, messages=api_messages, tools=tool_schemas or openai.omit, max_tokens=max_tokens or openai.omit
    )
    if not getattr(response, "choices", None) or not (choice := response.choices[0]).message:
        return None
    raw_message = choice.message.model_dump(exclude_none=True, warnings=False)
    tokens_in = (response.usage and response.usage.prompt_tokens) or 0
    tokens_out = (response.usage and response.usage.completion_tokens) or 0
    if choice.finish_reason == "content_filter" or raw_message.get("refusal"):
        return create_refusal(raw_message.get("refusal"), tokens_in, tokens_out)
    calls = list(_parse_tool_calls(raw_message.get("tool_calls", [])))
    return Reply(
        raw_message.get("content") or "", calls, tokens_in, tokens_out, choice.finish_reason == "length", raw_message
    )


def _parse_tool_calls(raw_calls: list[dict[str, Any]]) -> Iterator[Call]:
    """Keep generated ids if the server's are missing or duplicated."""
    ids = [raw_call.get("id") for raw_call in raw_calls]
    for raw_call, call_id in zip(raw_calls, ids, strict=True):
        function = raw_call.get("function", {})
        call = parse_json_call(str(function.get("name") or "unnamed"), function.get("arguments"))
        yield replace(call, id=call_id) if call_id and ids.count(call_id) == 1 else call


def _convert_messages(messages: Sequence[Message]) -> Iterator[dict[str, Any]]:
    for is_assistant, group in groupby(messages, lambda message: isinstance(message, Reply)):
        consecutive = list(group)
        if is_assistant:
            yield from (_convert_reply(reply) for reply in consecutive if isinstance(reply, Reply))
            continue
        # A tool message accepts only text, so images go in a user message after the last tool message.
        parts: list[dict[str, Any]] = []
        for message in consecutive:
            if isinstance(message, Outcome):
                yield {"role": "tool", "tool_call_id": message.call.id, "content": message.text or "Done."}
                parts += [_create_text_part(f"The image that `{message.call.name}` returned:")] * bool(message.pictures)
            for picture in () if isinstance(message, Reply) else message.pictures:
                parts.append({"type": "image_url", "image_url": {"url": picture.data_url}})
            parts += [_create_text_part(message.text)] * isinstance(message, User)
        if parts:
            is_text_only = all(part["type"] == "text" for part in parts)  # some text-only templates reject lists
            yield {"role": "user", "content": "\n\n".join(part["text"] for part in parts) if is_text_only else parts}


def _convert_reply(reply: Reply) -> dict[str, Any]:
    raw_message = reply.raw or {}
    # Serialize the arguments again, because a server that parses the history rejects the model's invalid JSON.
    calls = [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)},
        }
        | _get_passthrough_fields(raw_fields)
        for call, raw_fields in zip(reply.calls, raw_message.get("tool_calls") or [{}] * len(reply.calls), strict=True)
    ]
    optional_fields = ({"tool_calls": calls} if calls else {}) | _get_passthrough_fields(raw_message)
    return {"role": "assistant", "content": reply.text} | optional_fields


def _get_passthrough_fields(raw_fields: dict[str, Any]) -> dict[str, Any]:
    return {key: raw_fields[key] for key in _PASSTHROUGH_KEYS if key in raw_fields}


def _create_text_part(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}
