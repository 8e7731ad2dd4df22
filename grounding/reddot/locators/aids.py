"""Prompting strategies (`--aid`). Each returns the dot's position as fractions of the image size, or None.

Prompts and images are hashed into the keys of replies.jsonl, so changing one invalidates users' cached replies.
"""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from grounding.image import Pixels, resize_image
from grounding.reddot.locators.baselines import Blob, create_image_rng, find_blobs
from grounding.vlm.coordinate_formats import CoordinateFormat, FloatPoint, Size, parse_choice

_QUESTION = "Where is the red dot?"
_GRID_DIVISIONS = 8  # per side
_ZOOM_STEPS, _ZOOM_FACTOR = 3, 2.5
_MAX_BLOBS, _MIN_CANDIDATES = 40, 8


class ImagePrompter(NamedTuple):
    request_reply: Callable[[str, Pixels], Awaitable[str]]
    convention: CoordinateFormat
    size: Size
    """The size of the images that are sent."""

    def resize_input(self, pixels: Pixels) -> Pixels:
        return resize_image(pixels, self.size)

    async def request_point(self, image: Pixels, prefix: str = "") -> FloatPoint | None:
        """Return fractions of the size of `image`, which must come from `resize_input`."""
        reply = await self.request_reply(
            f"{prefix} {_QUESTION} {self.convention.format_instruction(self.size)}".strip(), image
        )
        point = self.convention.parse_point(reply, self.size)
        return point and (point[0] / self.size[0], point[1] / self.size[1])


async def locate_directly(prompter: ImagePrompter, pixels: Pixels) -> FloatPoint | None:
    return await prompter.request_point(prompter.resize_input(pixels))


async def locate_with_grid(prompter: ImagePrompter, pixels: Pixels) -> FloatPoint | None:
    image = Image.fromarray(prompter.resize_input(pixels))
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(max(12, min(prompter.size) // 40))
    for line in range(1, _GRID_DIVISIONS):
        x, y = (side * line // _GRID_DIVISIONS for side in prompter.size)
        x_label, y_label = prompter.convention.format_point((x, y), prompter.size)
        draw.line([(x, 0), (x, image.height)], "#999")
        draw.line([(0, y), (image.width, y)], "#999")
        draw.text((x + 2, 1), f"x={x_label}", "black", font)
        draw.text((2, y + 1), f"y={y_label}", "black", font)
    return await prompter.request_point(np.asarray(image), "The grid's lines are labelled with their coordinates.")


async def locate_with_zoom(prompter: ImagePrompter, pixels: Pixels) -> FloatPoint | None:
    """Center each crop on the previous point. After an unparsable reply, return the previous point."""
    size, point = np.array(pixels.shape[1::-1]), None
    for step in range(_ZOOM_STEPS):
        crop_size = np.maximum(1, size / _ZOOM_FACTOR**step).astype(int)
        left, top = corner = np.clip(size * np.array(point or 0.5) - crop_size / 2, 0, size - crop_size).astype(int)
        crop = pixels[top : top + crop_size[1], left : left + crop_size[0]]
        crop_point = await prompter.request_point(prompter.resize_input(crop))
        if crop_point is None:
            break
        x, y = ((corner + crop_size * crop_point) / size).tolist()
        point = x, y
    return point


async def locate_with_marks(prompter: ImagePrompter, pixels: Pixels) -> FloatPoint | None:
    candidates = _find_candidates(pixels)
    image = Image.fromarray(prompter.resize_input(pixels))
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(max(14, min(prompter.size) // 28))
    for number, blob in enumerate(candidates, 1):
        x, y = np.divide(blob.center, pixels.shape[1::-1]) * prompter.size
        half_side = max(8, np.sqrt(blob.area) * image.width / pixels.shape[1] * 0.6 + 4)
        draw.rectangle((x - half_side, y - half_side, x + half_side, y + half_side), outline="blue", width=2)
        label_x, anchor = (x - half_side - 2, "rm") if x > image.width - half_side - 40 else (x + half_side + 2, "lm")
        draw.text((label_x, y), str(number), "blue", font, anchor=anchor)
    prompt = "Each blue box has a number beside it. Which holds the red dot? Answer with only its number."
    reply = await prompter.request_reply(prompt, np.asarray(image))
    if not (choice := parse_choice(reply, len(candidates))):
        return None
    x, y = np.divide(candidates[choice - 1].center, pixels.shape[1::-1]).tolist()
    return x, y


async def locate_with_text(prompter: ImagePrompter, pixels: Pixels) -> FloatPoint | None:
    """List the candidates with their coordinates, as clicksight lists the elements of a screen."""
    lines = ["The image has:"]
    for blob in _find_candidates(pixels):
        x, y = (np.divide(blob.center, pixels.shape[1::-1]) * prompter.size).tolist()
        pair = prompter.convention.format_point((x, y), prompter.size)[:: -1 if prompter.convention.y_first else 1]
        lines.append(f"- {_describe_blob(blob)} at ({', '.join(pair)})")
    return await prompter.request_point(prompter.resize_input(pixels), "\n".join([*lines, ""]))


def _find_candidates(pixels: Pixels) -> list[Blob]:
    """Return the saturated blobs, padded with empty decoys to `_MIN_CANDIDATES`, in random order."""
    red, green, blue = cv2.split(pixels)
    mask = cv2.subtract(cv2.max(red, cv2.max(green, blue)), cv2.min(red, cv2.min(green, blue))) > 150
    candidates, rng = find_blobs(pixels, mask.view(np.uint8), _MAX_BLOBS), create_image_rng(pixels)
    while len(candidates) < _MIN_CANDIDATES:
        x, y = (rng.uniform(0.04, 0.96, 2) * pixels.shape[1::-1]).tolist()
        candidates.append(Blob((x, y), (), 0, candidates[0].area if candidates else 0))
    return [candidates[index] for index in rng.permutation(len(candidates))]


def _describe_blob(blob: Blob) -> str:
    if not blob.color:
        return "an empty place"
    red, green, blue = blob.color
    color = "a coloured" if red < max(green, blue) else "an orange" if green - blue > 60 else "a red"
    return f"{color} {'dot' if blob.roundness > 0.8 else 'square' if blob.roundness > 0.6 else 'letter'}"


AIDS = {
    "direct": locate_directly,
    "grid": locate_with_grid,
    "zoom": locate_with_zoom,
    "marks": locate_with_marks,
    "text": locate_with_text,
}
MAX_REQUESTS = dict.fromkeys(AIDS, 1) | {"zoom": _ZOOM_STEPS}  # per image
