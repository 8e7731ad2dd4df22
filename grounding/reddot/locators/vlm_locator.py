"""A vision-language model, with one aid, as a locator."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from grounding.image import Pixels
from grounding.reddot.locators.aids import AIDS, MAX_REQUESTS, ImagePrompter
from grounding.reddot.locators.interface import Prediction
from grounding.reddot.locators.reply_cache import ReplyCache
from grounding.vlm.coordinate_formats import (
    CoordinateFormat,
    FloatPoint,
    Size,
    compute_request_size,
    get_default_format,
)
from grounding.vlm.requests import send_image_prompt
from model_clients import Model


class _CacheMissError(Exception):
    pass


@dataclass(frozen=True)
class VlmLocator:
    model: str
    """Such as openai:NAME."""
    get_client: Callable[[], Model]
    """Called only on a cache miss."""
    aid: str
    convention: CoordinateFormat
    max_size: Size
    cache: ReplyCache

    @property
    def name(self) -> str:
        is_custom = self.convention != get_default_format(self.model)
        return f"{self.model.partition(':')[2]}, {self.aid}" + f", {self.convention}" * is_custom

    async def locate(self, pixels: Pixels) -> Prediction:
        replies = []

        async def fetch_reply(prompt: str, image: Pixels) -> str:
            reply = await self.cache.fetch_reply(
                self.model, prompt, image, lambda: send_image_prompt(self.get_client(), prompt, image)
            )
            replies.append(reply)
            return reply

        fractions = await self._run_aid(fetch_reply, pixels)
        return Prediction(fractions and (fractions[0] * pixels.shape[1], fractions[1] * pixels.shape[0]), replies)

    async def count_requests(self, pixels: Pixels) -> int:
        """Return the maximum number of uncached requests that `locate` would send."""
        remaining_count = MAX_REQUESTS[self.aid]

        async def get_cached_reply(prompt: str, image: Pixels) -> str:
            nonlocal remaining_count
            if (reply := self.cache.get_cached_reply(self.model, prompt, image)) is None:
                raise _CacheMissError
            remaining_count -= 1
            return reply

        try:
            await self._run_aid(get_cached_reply, pixels)
        except _CacheMissError:
            return remaining_count
        return 0

    async def _run_aid(
        self, request_reply: Callable[[str, Pixels], Awaitable[str]], pixels: Pixels
    ) -> FloatPoint | None:
        size = compute_request_size((pixels.shape[1], pixels.shape[0]), self.model, self.max_size)
        return await AIDS[self.aid](ImagePrompter(request_reply, self.convention, size), pixels)
