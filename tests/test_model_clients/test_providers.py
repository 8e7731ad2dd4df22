"""Each provider's client against the mock, with requests validated against the SDKs' parameter types."""

import asyncio
from collections.abc import Iterator
from copy import replace

import pytest
from anthropic import types as anthropic_types
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming
from pydantic import TypeAdapter
from support.fake_provider import HttpError, Provider, Stop, count_images

from gui_server.actions.computer import ComputerCall
from gui_server.mcp_server.schemas import build_tool_list
from gui_server.settings import ServerSettings
from model_clients import Call, ModelError, Outcome, Picture, Tool, User, load_model, loader
from model_clients.openai_client import OpenAIClient

TOOLS = [
    Tool(t.name, t.description, t.input_schema) for t in build_tool_list(ServerSettings("browser", tools="computer"))
]
KEY_CALL = ("computer", {"action": "key", "text": "Tab", "repeat": 3})


@pytest.fixture
def request_replies(monkeypatch):
    """Answers each call with an image, until a reply has no calls."""

    def request_replies(provider, prefix, is_stale=False, **options):
        async def run_conversation():
            model, messages, replies = load_model(f"{prefix}:m", **options), [User("Go.")], []
            while not replies or replies[-1].calls:
                replies.append(await model.reply("Be brief.", messages, TOOLS))
                messages.append(replace(replies[-1], stale=is_stale))
                messages += [Outcome(call, "Done.", [Picture(b"png", "image/png")]) for call in replies[-1].calls]
            return replies

        for name, value in provider.env.items():
            monkeypatch.setenv(name, value)
        with provider:
            return asyncio.run(run_conversation())

    return request_replies


def validate_parameters(parameter_type, value):
    """Consumes the iterators that pydantic validates lazily."""

    def consume_iterators(item):
        if isinstance(item, dict):
            return {key: consume_iterators(child) for key, child in item.items()}
        return list(map(consume_iterators, item)) if isinstance(item, list | Iterator) else item

    adapter = TypeAdapter(parameter_type)
    assert consume_iterators(adapter.validate_python(value)) == value


@pytest.mark.parametrize(("toolset", "is_stale"), [(True, False), (True, True), (False, False)])
def test_computer_tool_is_declared_as_toolset_if_model_supports_it(request_replies, toolset, is_stale):
    provider = Provider([KEY_CALL, ("open", {"url": "back"})], "Done.", toolset=toolset)
    replies = request_replies(provider, "anthropic", is_stale, max_tokens=64_000)
    assert replies[0].calls == [Call(*KEY_CALL), Call("open", {"url": "back"})]
    request = provider.requests[-1]
    assert len(provider.refusals) == (not toolset) and request["max_tokens"] == 64_000
    assert [tool.get("name") for tool in request["tools"]] == [None if toolset else "computer", "open"]
    assert [block.get("toolset_name") for block in request["messages"][-1]["content"]] == [
        "computer" if toolset else None,
        None,
    ]
    validate_parameters(list[anthropic_types.ToolResultBlockParam], request["messages"][-1]["content"])


def test_computer_tool_accepts_every_toolset_argument():
    input_models = [
        m for name, m in vars(anthropic_types).items() if name.startswith("Computer") and name.endswith("Input")
    ]
    argument_names = {name for model in input_models for name in getattr(model, "model_fields", ())}
    assert "repeat" in argument_names and argument_names <= set(ComputerCall.model_fields)
    assert ComputerCall(**KEY_CALL[1]).build_action().keys == "Tab Tab Tab"


def test_paused_turn_continues_and_invalid_response_is_discarded(request_replies):
    provider = Provider([KEY_CALL, Stop("schema_enforcement_failed")], ["One.", Stop("pause_turn")], "Two.")
    (reply,) = request_replies(provider, "anthropic")
    assert (reply.text, reply.calls, reply.tokens_out, provider.refusals) == ("One.\nTwo.", [], 30, [])
    assert provider.requests[0] == provider.requests[1]


@pytest.mark.parametrize("is_stale", [False, True])
def test_responses_api_resends_output_items(request_replies, is_stale):
    provider = Provider(["Pressing.", KEY_CALL], ["The res", Stop("max_output_tokens")])
    first, last = request_replies(provider, "responses", is_stale, max_tokens=500)
    assert (first.calls, first.tokens_in, last.text, last.cut_off) == ([Call(*KEY_CALL)], 100, "The res", True)
    request = provider.requests[-1]
    assert not provider.refusals and count_images(request) == 1 and request["max_output_tokens"] == 500
    assert any(item.get("type") == "reasoning" for item in request["input"]) != is_stale
    validate_parameters(ResponseCreateParamsNonStreaming, request)


def test_responses_api_is_selected_by_host_or_by_error(request_replies, monkeypatch):
    provider = Provider(
        HttpError(400, "Function tools with reasoning_effort are not supported. Use /v1/responses."), "Hi."
    )
    assert request_replies(provider, "openai")[0].text == "Hi." and provider.requests[-1]["tools"][0]["strict"] is False
    assert not OpenAIClient("m").uses_responses
    monkeypatch.delenv("OPENAI_BASE_URL")
    assert OpenAIClient("m").uses_responses  # no request is sent


@pytest.mark.parametrize(("prefix", "status"), [("anthropic", 529), ("openai", 429), ("responses", 503)])
def test_transient_errors_are_retried_up_to_limit(request_replies, monkeypatch, prefix, status):
    monkeypatch.setattr(loader, "_RETRY_DELAYS", (0, 0))
    notices = []
    replies = request_replies(Provider(*[HttpError(status)] * 8, "Hi."), prefix, notify=notices.append)
    assert replies[0].text == "Hi." and len(notices) == 2 and str(status) in notices[0]
    with pytest.raises(ModelError, match=str(status)):
        request_replies(Provider(*[HttpError(status)] * 9, "Hi."), prefix)
