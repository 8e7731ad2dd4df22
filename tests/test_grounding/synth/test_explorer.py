"""The explorer, on a real program and a real web application."""

import asyncio
import random

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from grounding import Box, GroundingError, load_image
from grounding.dataset import read_dataset
from grounding.synth.explorer.appearance import Appearance
from grounding.synth.explorer.desktop_explorer import explore_program
from grounding.synth.explorer.sandbox import start_sandbox
from grounding.synth.explorer.text_matching import TextFont, locate_text
from grounding.synth.generation import generate_dataset
from grounding.synth.recipe import Recipe


def explore_recipe(directory, **settings):
    generate_dataset(Recipe(**settings), directory, lambda count: None, None)
    return read_dataset(directory)


def test_explorer_opens_menus_of_a_program(tmp_path):
    samples = explore_recipe(tmp_path, count=3, programs=("mousepad",), fonts=("DejaVu Sans",), gtk_themes=("Adwaita",))
    assert len({sample.image_path.read_bytes() for sample in samples}) == 3
    assert {sample.scene for sample in samples} == {"mousepad"}
    menu_bar = [label["text"] for label in samples[0].labels if label["role"] == "menuitem"]
    assert menu_bar == ["File", "Edit", "Search", "View", "Document", "Help"]
    with_menu = next(s for s in samples if any(container["kind"] == "menu" for container in s.containers))
    items = [label for label in with_menu.labels if label["role"] == "menuitem"]
    assert any(label["selected"] and label["text"] in menu_bar for label in items)
    assert any(label["text"] and label["text"] not in menu_bar for label in items)


def test_explorer_labels_a_web_application_through_the_dom(tmp_path):
    first, second = explore_recipe(tmp_path, count=2, web_apps=("quill",))
    assert first.image_path.read_bytes() != second.image_path.read_bytes()
    assert "Release plan" in [label["text"] for label in first.labels]
    (bold,) = [label for label in first.labels if label["name"] == "bold"]
    (toolbar,) = [container for container in first.containers if container["kind"] == "toolbar"]
    assert (bold["kind"], bold["role"]) == ("icon", "button")
    assert Box(*bold["box"]).compute_overlap_ratio(Box(*toolbar["box"])) == 1
    assert np.ptp(load_image(first.image_path)[Box(*map(int, bold["box"])).slices]) > 100


def test_sandbox_has_no_network_and_none_of_the_users_files(tmp_path):
    (private_file := tmp_path / "private").write_text("")
    script = f"cut -s -d: -f1 /proc/net/dev; test -e {private_file} && echo visible; test -w /usr && echo writable"
    with start_sandbox(["sh", "-c", script], Appearance.sample_from(Recipe(), random.Random(0))) as sandbox:
        interfaces = sandbox.program.stdout.read().split()
    assert "lo" in interfaces
    assert not [name for name in interfaces if name in ("visible", "writable") or name.startswith(("eth", "en", "wl"))]


def test_program_without_a_window_is_an_error():
    with pytest.raises(GroundingError, match="true showed no new window"):
        asyncio.run(explore_program("true", Recipe(), 1, random.Random(0)))


def test_unknown_web_application_is_an_error(tmp_path):
    with pytest.raises(GroundingError, match="no web application 'quil'"):
        explore_recipe(tmp_path, count=1, web_apps=("quil",))


@pytest.mark.parametrize(("background", "foreground"), [(240, 20), (40, 110)])
def test_text_is_located_only_where_it_is_drawn(background, foreground):
    image, font = Image.new("L", (200, 30), background), ImageFont.truetype("DejaVuSans.ttf", 13)
    ImageDraw.Draw(image).text((40, 20), "Preferences", foreground, font, "ls")
    gray, bounds, text_font = np.asarray(image), Box(0, 0, 200, 30), TextFont("DejaVu Sans", 13)
    expected = (40, 20 - 0.9 * 13, 40 + font.getlength("Preferences"), 20 + 0.24 * 13)
    assert locate_text(gray, bounds, "Preferences", text_font) == pytest.approx(expected, abs=1)
    assert locate_text(gray, bounds, "Quit window", text_font) is None
    assert locate_text(np.full_like(gray, background), bounds, "Preferences", text_font) is None
