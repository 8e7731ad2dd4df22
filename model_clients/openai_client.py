"""OpenAI's SDK: the Responses API for OpenAI's hosts, and Chat Completions for compatible servers."""

import os
from collections.abc import Sequence

import openai

from model_clients import openai_chat, openai_responses
from model_clients.messages import Message, ModelError, Reply, Tool, create_error

_OLLAMA_PORT = 11434
_OPENAI_HOSTS = (".api.openai.com", ".openai.azure.com")  # whose Chat Completions rejects tools for reasoning models


class OpenAIClient:
    def __init__(self, name: str, max_tokens: int | None = None, uses_responses: bool = False) -> None:
        self.name, self._max_tokens = name, max_tokens
        self._api_key = os.environ.get("OPENAI_API_KEY")
        if not self._api_key and not os.environ.get("OPENAI_BASE_URL"):
            raise ModelError("Set OPENAI_API_KEY, or OPENAI_BASE_URL for another server, to use this model.")
        self._client = openai.AsyncOpenAI(api_key=self._api_key or "none")
        url = self._client.base_url
        # Ollama's default context is small, and it drops the oldest messages silently.
        self.context = 4096 if url.port == _OLLAMA_PORT else 100_000 if url.scheme == "https" else 32_000
        self.uses_responses = uses_responses or f".{url.host}".endswith(_OPENAI_HOSTS)

    async def reply(self, system: str, messages: Sequence[Message], tools: Sequence[Tool] = ()) -> Reply:
        request_reply = openai_responses.request_reply if self.uses_responses else openai_chat.request_reply
        try:
            reply = await request_reply(self._client, self.name, self._max_tokens, system, messages, tools)
        except openai.APIStatusError as error:
            if error.status_code == 400 and "/v1/responses" in error.message and not self.uses_responses:
                self.uses_responses = True  # a gateway has forwarded OpenAI's error, which names the endpoint to use
                return await self.reply(system, messages, tools)
            raise create_error(self.name, error.status_code, error.message, self._api_key) from None
        except openai.APIError as error:
            raise ModelError(f"{self._client.base_url.host} cannot be reached: {error.message}") from None
        if reply is None:
            raise ModelError(f"{self._client.base_url.host} sent no reply. Check OPENAI_BASE_URL's path, such as /v1.")
        return reply
