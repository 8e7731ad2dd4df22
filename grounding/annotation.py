"""Draws numbered marks on a screenshot."""

from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from grounding.element import Element

_KIND_COLORS = {"text": "#0b62d6", "icon": "#0a7d3b", "button": "#d6270b"}
_DEFAULT_COLOR = "#8a1fc4"


def draw_marks(image: Image.Image, elements: Sequence[Element]) -> Image.Image:
    marked = image.copy()
    draw = ImageDraw.Draw(marked)
    scale = max(1, round(min(image.size) / 900))
    font = ImageFont.load_default(11 * scale)
    for element in elements:
        draw.rectangle(element.box, outline=_KIND_COLORS.get(element.kind, _DEFAULT_COLOR), width=scale)
    for element in elements:  # id labels are drawn last, so that no outline covers one
        width, height = draw.textlength(str(element.id), font) + 2 * scale, 11 * scale
        x, y = min(element.box.x1, max(0, image.width - width)), max(0, element.box.y1 - height)
        draw.rectangle((x, y, x + width, y + height), fill=_KIND_COLORS.get(element.kind, _DEFAULT_COLOR))
        draw.text((x + scale, y + height / 2), str(element.id), "white", font, anchor="lm")
    return marked
