"""Coordinate formats of vision-language models, and image sizes that providers do not rescale."""

import re
import unicodedata
from collections.abc import Collection
from typing import Literal, NamedTuple

from grounding.errors import GroundingError

FloatPoint = tuple[float, float]
Size = tuple[int, int]
MAX_UNSCALED_SIZE = (1366, 768)  # neither Anthropic nor OpenAI resizes an image within this, in either orientation
_PATCH_SIZE = 28  # Qwen2.5-VL and UI-TARS resize to multiples of this, and answer in the pixels of the result
_MAX_PATCHES = 1280  # above this count, their servers commonly downscale an image again
_NUMBER = r"(-?\d+(?:\.\d+)?|-?\.\d+)"
_LABELED = re.compile(rf"(?<![a-z])([xy])(?:[- _]?coord\w*)?[\"'*]*\s*(?:[=:≈]|is|of)[\s*\"'~]*{_NUMBER}", re.I)
_GROUP = re.compile(
    rf"(?<![A-Za-z\d._])(?<![A-Za-z\d]-){_NUMBER}(?:(?:\s*px)?(?:\s*[,;]\s*| +|\)\s*,?\s*\(){_NUMBER})+"
)
_TRUNCATED = re.compile(r"[(\[][\d\s.,-]*$")  # by the token limit, possibly within a number
_QUOTED = re.compile(
    r"""(?:["']?\b(\w+)["']?\s*[:=]\s*)?("(?:[^"\\\n]|\\.)*"|“[^”\n]*”|「[^」\n]*」|(?<!\w)'[^'\n]*'(?!\w))"""
)
_LABEL_KEYS = ("label", "text", "name", "title", "content", "description")
_MARKUP = re.compile(r"<[^<>]*>|\w+(?=\()|\b(?:[xy]\d?|px)\b", re.I)  # tags, call names and axis names
_WORD_OR_CURRENCY = re.compile(r"[^\W\d]|[$€£¥₹₩]")
_PRICE = re.compile(r"[$€£¥₹₩] ?\d[\d,.]*")
_MAX_REPLY_LENGTH = 20_000


class CoordinateFormat(NamedTuple):
    scale: Literal["pixels", "unit", "1000"] = "pixels"
    y_first: bool = False
    box: bool = False

    def __str__(self) -> str:
        return self.scale + "-yx" * self.y_first + "-box" * self.box

    def format_instruction(self, size: Size) -> str:
        order = ("y", "x") if self.y_first else ("x", "y")
        template = "[{0}_min, {1}_min, {0}_max, {1}_max]" if self.box else "({0}, {1})"
        subject = "its bounding box" if self.box else "its centre"
        units = {
            "pixels": f"in pixels of this {size[0]}x{size[1]} image",
            "unit": "as fractions from 0 to 1 of the image's width and height",
            "1000": "on a scale from 0 to 1000 across the image's width and height",
        }
        return f"Answer with only {subject} as {template.format(*order)}, {units[self.scale]}, with 0 at the top left."

    def get_extent(self, size: Size) -> FloatPoint:
        """Return the coordinates of the image's right and bottom edges in this format."""
        return {"pixels": size, "unit": (1, 1), "1000": (1000, 1000)}[self.scale]

    def format_point(self, point: FloatPoint, size: Size) -> tuple[str, str]:
        """Return x and y of `point` as strings in this format."""
        x, y = (value / length * end for value, length, end in zip(point, size, self.get_extent(size), strict=True))
        return (f"{x:.3f}", f"{y:.3f}") if self.scale == "unit" else (str(int(x)), str(int(y)))

    def parse_point(self, reply: str, size: Size, labels: Collection[str] = ()) -> FloatPoint | None:
        """Return the last point or box center in `reply`, in pixels. It may be outside the image.

        `labels` are texts that the reply may repeat, whose numbers are not coordinates.
        """
        text = _TRUNCATED.sub("", _remove_labels(reply, labels))
        if not (pair := _find_last_position(text, self.y_first, labels)):
            return None
        x, y = (value / end * length for value, end, length in zip(pair, self.get_extent(size), size, strict=True))
        return (x, y) if max(abs(x), abs(y)) < 1e9 else None


def parse_coordinate_format(name: str) -> CoordinateFormat:
    """Parse a `name` such as `pixels`, `unit-box` or `1000-yx`."""
    match = re.fullmatch("(pixels|unit|1000)(-yx)?(-box)?", name)
    if not match:
        raise GroundingError(f"convention must be pixels, unit or 1000, with optional -yx and -box; got {name!r}.")
    return CoordinateFormat(match[1], bool(match[2]), bool(match[3]))  # type: ignore[arg-type]


def get_default_format(model: str) -> CoordinateFormat:
    """Return the format that the family of `model` was trained with."""
    name = model.lower()
    is_normalized = re.search(r"gemini|qwen(2-|3)|ui-?tars(?!\W?1\.5)", name)
    return CoordinateFormat("1000", "gemini" in name) if is_normalized else CoordinateFormat()


def compute_request_size(size: Size, model: str, max_size: Size = MAX_UNSCALED_SIZE) -> Size:
    """Return a size that the provider does not rescale, so that the model's pixel coordinates are known."""
    scale = min(1, max(max_size) / max(size), min(max_size) / min(size))
    step = _PATCH_SIZE if re.search(r"qwen2|ui-?tars", model.lower()) else 1
    if step > 1:
        scale = min(scale, (_MAX_PATCHES / size[0] / size[1]) ** 0.5 * _PATCH_SIZE)
    width, height = (max(step, round(length * scale) // step * step) for length in size)
    return width, height


def parse_choice(reply: str, count: int, labels: Collection[str] = ()) -> int | None:
    """Return the number from 1 to `count` in `reply`, or None if it has no number or several outside `labels`."""
    choices = {int(number) for number in re.findall(r"(?<![\d.])\d{1,3}(?!\.?\d)", _remove_labels(reply, labels))}
    return number if len(choices) == 1 and 1 <= (number := choices.pop()) <= count else None


def _remove_labels(reply: str, labels: Collection[str]) -> str:
    """Remove the text that `reply` cites: quoted words with numbers, prices, and any of `labels`."""

    def replace_quoted(match: re.Match[str]) -> str:
        key, content = (match[1] or "").lower(), match[2][1:-1]
        has_words_and_digits = re.search(r"\d", content) and _WORD_OR_CURRENCY.search(_MARKUP.sub("", content))
        is_key = match.string[match.end() :].lstrip().startswith(":")
        return (
            " _ "
            if key in _LABEL_KEYS or (not is_key and ((not key and content in labels) or has_words_and_digits))
            else match[0]
        )

    text = _QUOTED.sub(replace_quoted, unicodedata.normalize("NFKC", reply[-_MAX_REPLY_LENGTH:]))
    for label in sorted(labels, key=len, reverse=True):
        if re.search(r"\d", label) and _WORD_OR_CURRENCY.search(_MARKUP.sub("", label)):
            text = re.sub(
                rf"(?<![a-z\d]){re.escape(unicodedata.normalize('NFKC', label))}(?!\d)", " _ ", text, flags=re.I
            )
    return _PRICE.sub(" _ ", text)


def _find_last_position(reply: str, y_first: bool, labels: Collection[str]) -> FloatPoint | None:
    """Numbers in brackets or tags take precedence over numbers in a sentence."""
    labeled = list(_LABELED.finditer(reply))
    by_axis = {match[1].lower(): float(match[2]) for match in labeled}
    groups = [match for match in _GROUP.finditer(reply) if len(re.findall(_NUMBER, match[0])) in (2, 4)]
    enclosed = [match for match in groups if reply[: match.start()].rstrip().endswith(("(", "[", ">"))]
    groups = enclosed or [match for match in groups if not any(match[0] in label for label in labels)]
    end, numbers = (groups[-1].end(), list(map(float, re.findall(_NUMBER, groups[-1][0])))) if groups else (0, [])
    if len(by_axis) == 2 and labeled[-1].end() >= end:
        return by_axis["x"], by_axis["y"]
    if not numbers:
        return None
    first, second = (sum(numbers[n::2]) / (len(numbers) // 2) for n in (0, 1))
    return (second, first) if y_first else (first, second)
