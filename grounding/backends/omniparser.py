"""Converts to and from OmniParser's JSON, and uses an OmniParser server as a backend."""

import base64
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import httpx2
import numpy as np
from pydantic import BaseModel, ValidationError

from grounding.backends.spec import redact_backend_name
from grounding.element import Element
from grounding.errors import GroundingError
from grounding.geometry import Box
from grounding.image import ImageLike, Pixels, encode_png, load_image
from grounding.layout.reading_order import assign_ids
from grounding.screen import Screen

_TEXT_SOURCE, _BUTTON_SOURCE, _ICON_SOURCE = "box_ocr_content_ocr", "box_yolo_content_ocr", "box_yolo_content_yolo"
_TIMEOUT = 120  # seconds; a request takes tens of seconds on a CPU


class _Item(BaseModel, allow_inf_nan=False):
    type: str
    bbox: tuple[float, float, float, float]
    content: str | None = None
    source: str | None = None


class _Response(BaseModel):
    parsed_content_list: list[_Item]


class OmniParser:
    locator_override = None

    def __init__(self, base_url: str, weights: Path | None = None) -> None:
        self._weights = weights
        try:
            self._name = redact_backend_name(f"omniparser:{base_url}")
            url = httpx2.URL(base_url if "//" in base_url else f"http://{base_url}")
        except httpx2.InvalidURL, ValueError:
            raise GroundingError("The omniparser backend requires a URL such as http://localhost:8000.") from None
        self._url = url.copy_with(path=url.path.rstrip("/").removesuffix("/parse") + "/parse/")
        token = os.environ.get("OMNIPARSER_TOKEN", "").strip()
        self._client = httpx2.Client(headers={"Authorization": f"Bearer {token}"} if token else {}, timeout=_TIMEOUT)

    def parse(self, image: ImageLike) -> Screen:
        pixels = load_image(image)
        try:
            response = self._client.post(self._url, json={"base64_image": _encode_base64(pixels)})
        except httpx2.HTTPError as error:
            raise GroundingError(f"{self._name} cannot be reached ({type(error).__name__}). Is it running?") from None
        if not response.is_success:
            advice = " Set OMNIPARSER_TOKEN." * (response.status_code == 401)
            raise GroundingError(f"{self._name} returned HTTP {response.status_code}.{advice}")
        try:
            items = _Response.model_validate_json(response.content).parsed_content_list
        except ValidationError:
            raise GroundingError(f"{self._name} returned a response without a valid parsed_content_list.") from None
        size = pixels.shape[1::-1] * 2
        elements = (_convert_item(item, size) for item in items)
        return Screen(pixels, assign_ids(element for element in elements if element.box.area), self._weights)

    def parse_many(self, images: Iterable[ImageLike]) -> Iterator[Screen]:
        return map(self.parse, images)


def _encode_base64(pixels: Pixels) -> str:
    return base64.b64encode(encode_png(pixels)).decode()


def _convert_item(item: _Item, size: tuple[int, ...]) -> Element:
    box = Box(*(np.clip(item.bbox, 0, 1) * size).round().astype(int).tolist())
    kind = "text" if item.type == "text" else "button" if item.source == _BUTTON_SOURCE else "icon"
    return Element(0, kind, (item.content or "").strip(), box, box.center, 1.0)


def build_omniparser_response(screen: Screen) -> dict[str, Any]:
    """Return the response without `latency`. Marks show zero-based list indices, as OmniParser's clients expect."""
    ordered = sorted(screen.elements, key=lambda element: element.kind != "text")
    annotated = Screen(screen.pixels, [replace(e, id=index) for index, e in enumerate(ordered)]).annotate()
    return {
        "som_image_base64": _encode_base64(np.asarray(annotated)),
        "parsed_content_list": [_convert_element(element, screen.size) for element in ordered],
    }


def _convert_element(element: Element, size: tuple[int, int]) -> dict[str, Any]:
    """OmniParser has only the types text and icon, so a control's kind is appended to `content`."""
    is_text, is_text_button = element.kind == "text", element.kind == "button" and element.text
    uses_text = is_text or is_text_button or (element.kind == "icon" and element.text)
    return {
        "type": "text" if is_text else "icon",
        "bbox": np.clip(np.divide(element.box, size * 2), 0, 1).tolist(),
        "interactivity": not is_text,
        "content": element.text if uses_text else f"{element.text} {element.kind}".strip(),
        "source": _TEXT_SOURCE if is_text else _BUTTON_SOURCE if is_text_button else _ICON_SOURCE,
    }
