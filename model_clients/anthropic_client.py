"""Anthropic's Messages API."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, get_args

import anthropic
from anthropic.types import ComputerMemberName, ComputerToolset20260801Param

from model_clients.messages import Call, Message, ModelError, Outcome, Reply, Tool, User, create_error, create_refusal

_DEFAULT_MAX_TOKENS = 16_384  # including thinking
_MIN_TOKENS_PER_SECOND = 25  # for the request timeout, without which the SDK rejects a large `max_tokens`
_MAX_REQUESTS_PER_REPLY = 4
_COMPUTER = "computer"
_COMPUTER_TOOLSET = ComputerToolset20260801Param(type="computer_toolset_20260801")


class AnthropicClient:
    context = 100_000

    def __init__(self, name: str, max_tokens: int | None = None) -> None:
        self.name = name
        self._max_tokens = max_tokens or _DEFAULT_MAX_TOKENS
        self._supports_toolset = True
        timeout = anthropic.Timeout(max(600, self._max_tokens / _MIN_TOKENS_PER_SECOND + 60), connect=10)
        try:
            self._client = anthropic.AsyncAnthropic(timeout=timeout)
        except anthropic.AnthropicError as error:
            raise ModelError(f"Anthropic's credentials cannot be used: {error}") from None
        self._api_key = self._client.api_key or self._client.auth_token
        if not self._api_key and not self._client.credentials:
            raise ModelError("Set ANTHROPIC_API_KEY to use an anthropic: model.")

    async def reply(self, system: str, messages: Sequence[Message], tools: Sequence[Tool] = ()) -> Reply:
        """Declares a `computer` tool as Anthropic's computer toolset, or as an ordinary tool if the model lacks it."""
        if self._supports_toolset and any(map(_matches_toolset, tools)):
            schemas = [_COMPUTER_TOOLSET if _matches_toolset(tool) else _convert_tool(tool) for tool in tools]
            try:
                return await self._request_reply(system, _convert_messages(messages, uses_toolset=True), schemas)
            except ModelError as error:
                if _COMPUTER_TOOLSET["type"] not in str(error):
                    raise
                self._supports_toolset = False
        api_messages = _convert_messages(messages, uses_toolset=False)
        return await self._request_reply(system, api_messages, list(map(_convert_tool, tools)))

    async def _request_reply(self, system: str, api_messages: list[Any], schemas: list[Any]) -> Reply:
        """Continues after `pause_turn`, and repeats the request after `schema_enforcement_failed`."""
        blocks: list[dict[str, Any]] = []
        tokens_in = tokens_out = 0
        for _ in range(_MAX_REQUESTS_PER_REPLY):
            paused_turn = [{"role": "assistant", "content": blocks}] * bool(blocks)
            response = await self._send_request(system, api_messages + paused_turn, schemas)
            usage, stop_reason = response.usage, response.stop_reason
            tokens_in += (
                usage.input_tokens + (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
            )
            tokens_out += usage.output_tokens
            if stop_reason == "refusal":
                details = response.stop_details
                parts = [details.category and f"({details.category})", details.explanation] if details else []
                return create_refusal(" ".join(filter(None, parts)), tokens_in, tokens_out)
            if stop_reason == "schema_enforcement_failed":
                continue
            blocks += [block.model_dump(exclude_none=True) for block in response.content]
            if stop_reason != "pause_turn":
                text = "\n".join(block["text"] for block in blocks if block["type"] == "text")
                calls = [_parse_call(block) for block in blocks if block["type"] == "tool_use"]
                is_cut_off = stop_reason in ("max_tokens", "model_context_window_exceeded")
                return Reply(text, calls, tokens_in, tokens_out, is_cut_off, blocks)
        raise ModelError(f"{self.name} stopped with {stop_reason} after {_MAX_REQUESTS_PER_REPLY} requests.")

    async def _send_request(self, system: str, api_messages: list[Any], schemas: list[Any]) -> anthropic.types.Message:
        try:
            response = await self._client.messages.create(
                model=self.name,
                max_tokens=self._max_tokens,
                system=system or anthropic.omit,
                messages=api_messages,
                tools=schemas or anthropic.omit,
                cache_control={"type": "ephemeral"} if schemas else anthropic.omit,
            )
        except anthropic.APIStatusError as error:
            raise create_error(self.name, error.status_code, error.message, self._api_key) from None
        except anthropic.APIError as error:
            raise ModelError(f"{self._client.base_url.host} cannot be reached: {error.message}") from None
        except anthropic.AnthropicError as error:
            raise ModelError(f"Anthropic's credentials cannot be used: {error}") from None
        if not isinstance(response, anthropic.types.Message) or response.content is None:
            raise ModelError(f"{self._client.base_url.host} sent a response that is not a Messages API message.")
        return response


def _matches_toolset(tool: Tool) -> bool:
    """The toolset has no `surface` argument, so a tool that has one stays an ordinary tool."""
    properties = tool.schema.get("properties", {})
    return (
        tool.name == _COMPUTER
        and "surface" not in properties
        and set(properties.get("action", {}).get("enum", ())) >= set(get_args(ComputerMemberName))
    )


def _convert_tool(tool: Tool) -> dict[str, Any]:
    return {"name": tool.name, "description": tool.description, "input_schema": tool.schema}


def _parse_call(block: dict[str, Any]) -> Call:
    if block.get("toolset_name") == _COMPUTER:
        return Call(_COMPUTER, {"action": block["name"]} | block["input"], block["id"])
    return Call(block["name"], block["input"], block["id"])


def _convert_call(call: Call, uses_toolset: bool) -> dict[str, Any]:
    block = {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}
    if uses_toolset and call.name == _COMPUTER and "action" in call.arguments:
        arguments = dict(call.arguments)
        return block | {"toolset_name": _COMPUTER, "name": arguments.pop("action"), "input": arguments}
    return block


def _convert_messages(messages: Sequence[Message], uses_toolset: bool) -> list[dict[str, Any]]:
    parts = [(isinstance(m, Reply), block) for m in messages for block in _convert_to_blocks(m, uses_toolset)]
    toolset_names = {b["id"]: b["toolset_name"] for _, b in parts if b["type"] == "tool_use" and "toolset_name" in b}
    for _, block in parts:
        if block["type"] == "tool_result" and block["tool_use_id"] in toolset_names:
            block["toolset_name"] = toolset_names[block["tool_use_id"]]
    # The API rejects empty messages, and requires all tool results of one reply in a single user message.
    return [
        {"role": "assistant" if is_assistant else "user", "content": [block for _, block in blocks]}
        for is_assistant, blocks in groupby(parts, lambda part: part[0])
    ]


def _convert_to_blocks(message: Message, uses_toolset: bool) -> list[dict[str, Any]]:
    text: list[dict[str, Any]] = [{"type": "text", "text": message.text}] * bool(message.text.strip())
    if isinstance(message, Reply):
        if message.raw and not message.stale and (text or message.calls):
            return [block for block in message.raw if block["type"] != "text" or block["text"].strip()]
        return text + [_convert_call(call, uses_toolset) for call in message.calls]
    images = [
        {"type": "image", "source": {"type": "base64", "media_type": picture.mime_type, "data": picture.base64}}
        for picture in message.pictures
    ]
    if isinstance(message, User):
        return [*images, *text]
    return [_create_result_block(message, text + images)]


def _create_result_block(outcome: Outcome, content: list[dict[str, Any]]) -> dict[str, Any]:
    if outcome.is_error:  # an error result must be non-empty and text-only
        content = [{"type": "text", "text": outcome.text.strip() or "It failed."}]
    return {"type": "tool_result", "tool_use_id": outcome.call.id, "content": content, "is_error": outcome.is_error}
