"""Converts MCP content blocks to text and images that every provider accepts."""

import base64
import io
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from PIL import Image

from gui_protocol.results import CallResult
from model_clients import Outcome, Picture

_MAX_IMAGE_SIDE = 2000  # Anthropic's limit in a request with many images
_MAX_IMAGE_BYTES = 3_500_000  # 5 MB in base64


@dataclass(frozen=True)
class ToolOutcome(Outcome):
    result: CallResult | None = field(default=None, repr=False)
    """Set if a built-in server accepted the call's arguments."""


def convert_blocks(blocks: Iterable[Any]) -> tuple[str, list[Picture]]:
    """`blocks` are the content of a tool result, a prompt or a resource."""
    lines, images = [], []
    for block in blocks:
        block = getattr(block, "resource", block)
        encoded = getattr(block, "data", None) or getattr(block, "blob", None)
        if hasattr(block, "text"):
            lines.append(block.text)
        elif not encoded:
            lines.append(f"(A link to the resource {getattr(block, 'uri', '')})")
        elif image := _decode_image(encoded):
            images.append(image)
        else:
            lines.append(f"(Data of type {block.mime_type}, which cannot be shown)")
    return "\n".join(lines), images


def _decode_image(encoded: str) -> Picture | None:
    try:
        data = base64.b64decode(encoded)
        image = Image.open(io.BytesIO(data))
        if image.format in ("PNG", "JPEG") and max(image.size) <= _MAX_IMAGE_SIDE and len(data) <= _MAX_IMAGE_BYTES:
            image.verify()
            return Picture(data, f"image/{image.format.lower()}")
        image.thumbnail((_MAX_IMAGE_SIDE, _MAX_IMAGE_SIDE))
        opaque_image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        opaque_image.convert("RGB").save(buffer := io.BytesIO(), "JPEG", quality=80)
        return Picture(buffer.getvalue(), "image/jpeg")
    except OSError, ValueError, SyntaxError, Image.DecompressionBombError:
        return None
