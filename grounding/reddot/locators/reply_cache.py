"""An append-only cache of model replies, so that no request is sent twice."""

import asyncio
import hashlib
import json
from collections.abc import Awaitable, Callable
from pathlib import Path

from grounding.errors import GroundingError
from grounding.image import Pixels
from model_clients.formats import check_format_version

_FORMAT_VERSION = 1


class ReplyCache:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._replies: dict[str, str] = {}
        self._pending: dict[str, asyncio.Future[str]] = {}
        data = path.read_bytes() if path.exists() else b""
        complete_lines = data[: data.rfind(b"\n") + 1]
        for line_number, line in enumerate(complete_lines.splitlines(), 1):
            try:
                record = json.loads(line)
                check_format_version(record, _FORMAT_VERSION, path, GroundingError)
                self._replies[record["key"]] = record["reply"]
            except (ValueError, KeyError, TypeError) as error:
                raise GroundingError(f"{path}, line {line_number} is invalid. Delete that line.") from error
        if complete_lines != data:  # a killed process left a partial last line
            with path.open("r+b") as file:
                file.truncate(len(complete_lines))

    def get_cached_reply(self, model: str, prompt: str, image: Pixels) -> str | None:
        return self._replies.get(_compute_key(model, prompt, image))

    async def fetch_reply(self, model: str, prompt: str, image: Pixels, send: Callable[[], Awaitable[str]]) -> str:
        key = _compute_key(model, prompt, image)
        if key in self._replies:
            return self._replies[key]
        if key not in self._pending:  # concurrent identical requests, such as blank crops, share one future
            self._pending[key] = asyncio.ensure_future(self._request_and_store(key, model, prompt, send))
        return await self._pending[key]

    async def _request_and_store(self, key: str, model: str, prompt: str, send: Callable[[], Awaitable[str]]) -> str:
        self._replies[key] = reply = await send()
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("a", encoding="utf-8") as file:
            record = {"format": _FORMAT_VERSION, "key": key, "model": model, "prompt": prompt, "reply": reply}
            print(json.dumps(record), file=file)
        return reply


def _compute_key(model: str, prompt: str, image: Pixels) -> str:
    return hashlib.sha256(json.dumps([model, prompt, image.shape]).encode() + image.tobytes()).hexdigest()
