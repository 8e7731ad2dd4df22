"""Constructs a model client from its name, with fallbacks for servers that support no tools or no images."""

import asyncio
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.util import find_spec

from model_clients.messages import ContextOverflowError, Message, Model, ModelError, Reply, Tool, TransientModelError
from model_clients.prompted_tools import PromptedToolsModel

_SDK_BY_PREFIX = {
    "anthropic": "anthropic",
    "openai": "openai",
    "responses": "openai",
    "prompt": "openai",
    "local": "transformers",
}
MODEL_PREFIXES = tuple(_SDK_BY_PREFIX)
_RETRY_DELAYS = (2, 4, 8, 16, 32)  # seconds; each attempt also has the SDK's two retries, which follow `retry-after`
_TOOLS_UNSUPPORTED = re.compile(
    r"(not|n't) support\w* (tool|function)|tools?\b.{0,30}(not supported|unsupported|requires)", re.I
)
_IMAGES_UNSUPPORTED = re.compile(
    r"(not|n't) support\w* (image|vision|multimodal)|not (a )?multimodal|missing data required for image"
    r"|(image|vision|multimodal).{0,40}(not supported|unsupported|only supported)|unknown variant `image",
    re.I,
)


def load_model(
    name: str, images: bool = True, max_tokens: int | None = None, notify: Callable[[str], None] = lambda text: None
) -> Model:
    """`anthropic:NAME`; `openai:NAME`; `prompt:NAME`, the same without function calling; or `local:NAME`, in torch.

    `responses:NAME` is `openai:NAME` with the Responses API on any host. `max_tokens` limits each reply.
    """
    prefix, _, model = name.partition(":")
    if prefix not in _SDK_BY_PREFIX or not model:
        raise ModelError(
            f"Expected one of {', '.join(f'{p}:NAME' for p in MODEL_PREFIXES)} as the model, not {name!r}."
        )
    if find_spec(sdk := _SDK_BY_PREFIX[prefix]) is None:
        extra = "torch" if prefix == "local" else "models"
        raise ModelError(f"{name} needs {sdk}. In clicksight's directory, run: pip install '.[{extra}]'")
    if prefix == "local":
        from model_clients.local_client import LocalClient

        return _FallbackModel(PromptedToolsModel(LocalClient(model, max_tokens)), images, notify)
    if prefix == "anthropic":
        from model_clients.anthropic_client import AnthropicClient

        return _FallbackModel(AnthropicClient(model, max_tokens), images, notify)
    from model_clients.openai_client import OpenAIClient

    client = OpenAIClient(model, max_tokens, uses_responses=prefix == "responses")
    return _FallbackModel(PromptedToolsModel(client) if prefix == "prompt" else client, images, notify)


def is_image_rejection(error: ModelError) -> bool:
    """Returns whether `error` says that the model takes only text."""
    return bool(_IMAGES_UNSUPPORTED.search(str(error)))


class _FallbackModel:
    def __init__(self, model: Model, images: bool, notify: Callable[[str], None]) -> None:
        self._model, self._sends_images, self._notify = model, images, notify
        self.name, self.context = model.name, model.context

    async def reply(self, system: str, messages: Sequence[Message], tools: Sequence[Tool] = ()) -> Reply:
        try:
            history = messages if self._sends_images else [*map(_remove_images, messages)]
            return await self._request_with_retries(system, history, tools)
        except ContextOverflowError, TransientModelError:
            raise
        except ModelError as error:
            if tools and _TOOLS_UNSUPPORTED.search(str(error)) and not isinstance(self._model, PromptedToolsModel):
                self._notify(f"{self.name} does not support tools. Using its prompt, as with --model prompt:NAME.")
                self._model = PromptedToolsModel(self._model)
            # A request without tools is about its image, so it cannot be retried without the image.
            elif tools and is_image_rejection(error) and self._sends_images:
                self._notify(f"{self.name} does not support images. Sending only the elements, as with --text-only.")
                self._sends_images = False
            else:
                raise
        return await self.reply(system, messages, tools)

    async def _request_with_retries(self, system: str, messages: Sequence[Message], tools: Sequence[Tool]) -> Reply:
        """The SDKs' own `max_retries` would also delay the error for an unreachable host, and report no progress."""
        for delay in _RETRY_DELAYS:
            try:
                return await self._model.reply(system, messages, tools)
            except TransientModelError as error:
                self._notify(f"Retrying in {delay:g} s, because {error}")
                await asyncio.sleep(delay)
        return await self._model.reply(system, messages, tools)


def _remove_images(message: Message) -> Message:
    return message if isinstance(message, Reply) else replace(message, pictures=())
