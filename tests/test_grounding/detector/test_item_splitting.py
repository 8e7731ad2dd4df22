"""Items that stand side by side are separate elements, and running text stays one line."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import grounding
from grounding import Box
from grounding.detector.decoding import Detection
from grounding.detector.item_splitting import split_at_gaps

MENU_TITLES = ["Project", "Edit", "Run", "Window", "Tools", "Help"]


def draw_items(items, font_file, gap):
    """Return a page with `items` on a gray bar, and the box around them."""
    image, font = Image.new("RGB", (800, 200), "white"), ImageFont.truetype(font_file, 13)
    draw, x = ImageDraw.Draw(image), 8
    draw.rectangle((8, 8, 647, 35), "#eee")
    for item in items:
        draw.text((x + gap, 27), item, "#111", font, "ls")
        x += gap + font.getlength(item)
    return np.asarray(image), Box(8 + gap, 15, round(x), 30)


@pytest.mark.parametrize("font_file", ["DejaVuSans.ttf", "LiberationSans-Regular.ttf"])
@pytest.mark.parametrize("gap", [9, 12])
def test_menu_bar_parses_to_its_items_and_no_field(font_file, gap):
    pixels, _ = draw_items(MENU_TITLES, font_file, gap)
    assert [element.text for element in grounding.parse(pixels).elements] == MENU_TITLES


@pytest.mark.parametrize(
    ("items", "font_file", "expected_count"),
    [
        (["Save as", "Close all"], "DejaVuSans.ttf", 2),
        (["Save all open files now"], "DejaVuSans.ttf", 1),
        (["Saved the file.", "Now quit"], "DejaVuSans.ttf", 1),
        (["git commit all files"], "DejaVuSansMono.ttf", 1),
        (["Total count fell"], "LiberationMono-Regular.ttf", 1),
    ],
)
def test_line_is_split_only_at_gaps_between_items(items, font_file, expected_count):
    pixels, box = draw_items(items, font_file, 11)
    assert len(split_at_gaps(Detection("text", box, 1.0), pixels)) == expected_count


@pytest.mark.parametrize("height", range(1, 6))
def test_dashed_rule_is_not_split(height):
    pixels = np.full((height, 60, 3), 255, np.uint8)
    pixels[-1, np.arange(60) % 15 < 9] = 0
    line = Detection("text", Box(0, 0, 60, height), 1.0)
    assert split_at_gaps(line, pixels) == [line]
