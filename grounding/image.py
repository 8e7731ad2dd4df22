"""Decodes images to RGB pixels, and resizes and encodes them."""

import io
import os

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from grounding.errors import GroundingError

type Pixels = NDArray[np.uint8]
type ImageLike = str | os.PathLike[str] | bytes | Image.Image | Pixels

MAX_PIXELS = 80_000_000  # two 8K screens, or a page 40,000 pixels tall
MAX_SIDE = 100_000


def load_image(image: ImageLike) -> Pixels:
    """Return a (height, width, 3) uint8 array, with EXIF orientation applied and transparency composited on white."""
    if isinstance(image, np.ndarray):
        return _convert_array(image)
    if not isinstance(image, str | os.PathLike | bytes | Image.Image):
        raise GroundingError(f"An image is a path, bytes, a PIL image or an RGB array, not {type(image).__name__}.")
    name = os.fspath(image) if isinstance(image, str | os.PathLike) else "The image"
    try:
        if isinstance(image, Image.Image):  # PIL decodes lazily, so this can raise too
            return _convert_pillow_image(image, name)
        with _open_image(io.BytesIO(image) if isinstance(image, bytes) else image) as opened:
            return _convert_pillow_image(opened, name)
    except UnidentifiedImageError as error:
        raise GroundingError(f"{name}: not an image, or in a format that cannot be read.") from error
    except (OSError, EOFError, RuntimeError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise GroundingError(f"{name}: {getattr(error, 'strerror', None) or error}") from error


def resize_image(pixels: Pixels, size: tuple[int, int]) -> Pixels:
    if pixels.shape[1::-1] == size:
        return pixels
    interpolation = cv2.INTER_AREA if len(pixels) >= size[1] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(pixels, size, interpolation=interpolation))


def encode_png(pixels: Pixels) -> bytes:
    return cv2.imencode(".png", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))[1].tobytes()


def compute_median_color(colors: Pixels) -> Pixels:
    """Return the per-channel median of shape (..., count, 3). Several times faster than np.median for small counts."""
    return np.sort(colors, axis=-2, kind="stable")[..., colors.shape[-2] // 2, :]


def _open_image(source: str | os.PathLike[str] | io.BytesIO) -> Image.Image:
    try:
        return Image.open(source)
    except UnidentifiedImageError:
        from pillow_heif import register_heif_opener  # loads libheif, which other formats do not need

        register_heif_opener()
        return Image.open(source)


def _convert_array(array: Pixels) -> Pixels:
    if array.dtype != np.uint8 or array.ndim < 2 or array.shape[2:] not in ((), (3,), (4,)):
        raise GroundingError(f"An array must be (height, width, 3) of uint8, not {array.shape} of {array.dtype}.")
    _check_size(array.shape[1], array.shape[0], "The array")
    return array if array.shape[2:] == (3,) else _convert_pillow_image(Image.fromarray(array), "The array")


def _convert_pillow_image(image: Image.Image, name: str) -> Pixels:
    _check_size(*image.size, name)
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):  # 16-bit or 32-bit grayscale, which `convert` would clip instead of scaling
        levels = np.nan_to_num(np.asarray(image, np.float32))
        max_level = levels.max()
        white_level = next((limit for limit in (1, 255, 65535) if max_level <= limit), max_level)
        image = Image.fromarray((levels.clip(0) * (255 / white_level)).round().astype(np.uint8))
    if image.has_transparency_data:
        image = image.convert("RGBA")
        # Some screenshot tools set alpha to 0 for every pixel, which means that the channel is unused.
        if image.getchannel("A").getextrema() not in ((0, 0), (255, 255)):
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _check_size(width: int, height: int, name: str) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        raise GroundingError(f"{name} is {width}×{height}; an image must have from 1 to {MAX_PIXELS:,} pixels.")
    if max(width, height) > MAX_SIDE:
        raise GroundingError(f"{name} is {width}×{height}; a side may have at most {MAX_SIDE:,} pixels.")
