"""A language or vision-language model run in this process, through transformers, on CUDA if it is usable."""

import asyncio
import io
import threading
from collections.abc import Sequence
from typing import Any

import torch
import transformers
from PIL import Image

from model_clients.cuda import probe_cuda, report_cpu_fallback, summarize_cuda_error
from model_clients.messages import Message, ModelError, Reply, Tool


class LocalClient:
    context = 8192

    def __init__(self, name: str, max_tokens: int | None = None) -> None:
        self.name = name
        self._max_tokens = max_tokens or 512
        self._lock = threading.Lock()
        try:
            self._processor: Any = transformers.AutoProcessor.from_pretrained(name)  # type: ignore[no-untyped-call]
            self._is_text_only = isinstance(self._processor, transformers.PreTrainedTokenizerBase)
            model_class = (
                transformers.AutoModelForCausalLM if self._is_text_only else transformers.AutoModelForImageTextToText
            )
            self._model: Any = model_class.from_pretrained(name)
        except (OSError, ValueError, ImportError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise ModelError(f"{name} cannot be loaded as a chat model: {cause}") from error
        if torch.cuda.is_available():
            try:
                probe_cuda()
                self._model.cuda()
                return
            except RuntimeError as error:
                report_cpu_fallback(summarize_cuda_error(error))
        self._move_to_cpu()

    def _move_to_cpu(self) -> None:
        self._model.cpu()
        if not torch.cpu._is_avx512_bf16_supported():  # emulated half precision is far slower
            self._model.to(torch.float32)

    async def reply(self, system: str, messages: Sequence[Message], tools: Sequence[Tool] = ()) -> Reply:
        """Generate with greedy decoding."""
        return await asyncio.to_thread(self._generate_reply, system, messages)

    def _generate_reply(self, system: str, messages: Sequence[Message]) -> Reply:
        turns: list[dict[str, Any]] = [{"role": "system", "content": [{"type": "text", "text": system}]}] * bool(system)
        images: list[Image.Image] = []
        for message in messages:
            pictures = () if isinstance(message, Reply) else message.pictures
            images += [Image.open(io.BytesIO(picture.data)).convert("RGB") for picture in pictures]
            content = [*[{"type": "image"}] * len(pictures), {"type": "text", "text": message.text}]
            turns.append({"role": "assistant" if isinstance(message, Reply) else "user", "content": content})
        if self._is_text_only:
            if images:
                raise ModelError(f"{self.name} does not support images.")
            turns = [turn | {"content": turn["content"][0]["text"]} for turn in turns]
        # SmolVLM's processor upscales even an image that fits one tile, and then splits it into 16 tiles.
        image_processor = getattr(self._processor, "image_processor", None)
        tile_size = (getattr(image_processor, "max_image_size", None) or {}).get("longest_edge", 0)
        fits_one_tile = images and all(max(image.size) <= tile_size for image in images)
        options: dict[str, Any] = {"do_image_splitting": False} if fits_one_tile else {}
        options |= {"add_special_tokens": False} if self._is_text_only else {"images": images or None}
        with self._lock:
            prompt = self._processor.apply_chat_template(turns, add_generation_prompt=True, tokenize=False)
            inputs = self._processor(text=prompt, return_tensors="pt", **options)
            try:
                tokens = self._generate_tokens(inputs)
            except torch.OutOfMemoryError as error:
                report_cpu_fallback(summarize_cuda_error(error))
                self._move_to_cpu()
                tokens = self._generate_tokens(inputs)
            generated = tokens[inputs["input_ids"].shape[1] :]
            text = self._processor.decode(generated, skip_special_tokens=True).strip()
        return Reply(text, (), len(tokens) - len(generated), len(generated), len(generated) >= self._max_tokens)

    def _generate_tokens(self, inputs: Any) -> Any:
        with torch.inference_mode():
            inputs = inputs.to(self._model.device, *[self._model.dtype] * (not self._is_text_only))
            return self._model.generate(**inputs, max_new_tokens=self._max_tokens, do_sample=False)[0]
