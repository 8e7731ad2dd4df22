"""The icon library, the composition of training batches, and training from stored weights."""

import json
import zipfile
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from grounding import Box, GroundingError
from grounding.icon_classifier.classifier import IconClassifier
from grounding.icon_classifier.example import IconExample
from grounding.icon_classifier.preprocessing import compute_input_channels
from grounding.language.concepts import load_concepts, resolve_icon_name
from grounding.synth.icon_library import LibraryRecipe, read_library_recipe, render_library
from grounding.training.icon_augmentation import compute_tensor_channels
from grounding.training.icon_batches import IconBatches, compute_loss, list_classes
from grounding.training.icon_classifier import train_icon_classifier
from grounding.training.loop import TrainingRun, TrainingSettings

ROOT = Path(__file__).parents[3]
SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="16" height="16"><path d="M4 6h8v4H4z" fill="{}"/></svg>'
REGISTRY = """<data xmlns:oor="http://openoffice.org/2001/registry"><node oor:name=".uno:SortAscending">
<prop oor:name="Label"><value>Sort ~Upwards</value></prop></node></data>"""


@pytest.fixture
def library(tmp_path):
    actions = tmp_path / "theme/16x16/actions"
    actions.mkdir(parents=True)
    (actions / "edit-copy-symbolic.svg").write_text(SVG.format("#333"))
    (actions / "twin-sheets.svg").symlink_to("edit-copy-symbolic.svg")
    (actions / "folder-star.svg").write_text(SVG.format("#f00"))
    (actions / "blank.svg").write_text(SVG.format("none"))
    (actions / "truncated.svg").write_text("<svg")
    Image.new("RGBA", (16, 16), "blue").save(png := BytesIO(), "png")
    with zipfile.ZipFile(tmp_path / "style.zip", "w") as style:
        style.writestr("cmd/lc_sortascending.png", png.getvalue())
        style.writestr("links.txt", "")
    (tmp_path / "main.xcd").write_text(REGISTRY)
    recipe = LibraryRecipe(root=tmp_path, office_registry=".", groups=[{"sources": ["theme", "style.zip"]}])
    return list(render_library(recipe))


@pytest.mark.parametrize(
    ("icon_name", "set_name", "expected"),
    [
        ("zoomin", "", "zoom in"), ("left-arrow-24-regular", "", "back"), ("gtk-save-as", "", "save as"),
        ("stock_bold", "", "bold"), ("alert", "fluent", "notifications"), ("alert", "mdi", "warning"),
        ("bell-off", "", "notifications off"), ("folder-star", "", ""),
    ],
)  # fmt: skip
def test_icon_name_resolves_to_its_concept(icon_name, set_name, expected):
    assert resolve_icon_name(icon_name, set_name)[1] == expected


def test_each_icon_name_belongs_to_one_concept():
    pairs = [(name, concept.name) for concept in load_concepts().values() for name in concept.icon_names]
    assert [(name, concept) for name, concept in pairs if resolve_icon_name(name)[1] != concept] == []


def test_library_has_concepts_link_names_and_command_labels(library):
    assert [(e.name, e.style, e.phrases) for e in library] == [
        ("copy", "mask", ("edit copy", "twin sheets")),
        ("folder star", "color", ("folder star",)),
        ("sort ascending", "color", ("Sort Upwards",)),
    ]
    assert np.array_equal(library[1].pixels[8:24], np.full((16, 32, 4), (255, 0, 0, 255)))
    assert not library[1].pixels[:8].any()


def test_missing_source_is_an_error(tmp_path):
    recipe = read_library_recipe(ROOT / "datasets/icon-library.toml")
    recipe = recipe.model_copy(update={"root": tmp_path, "tag_files": {}, "groups": recipe.groups[-1:]})
    with pytest.raises(GroundingError, match=r"images_breeze\.zip is missing"):
        list(render_library(recipe))


def test_training_and_inference_compute_the_same_channels():
    crops = np.random.default_rng(0).integers(0, np.reshape([5, 60, 256], (3, 1, 1, 1)), (3, 32, 32, 3), np.uint8)
    actual = compute_tensor_channels(torch.from_numpy(crops).permute(0, 3, 1, 2) / 255)
    np.testing.assert_allclose(actual, compute_input_channels(crops), atol=1e-4)


def test_unknown_icon_is_trained_to_stay_unnamed(library):
    """The loss is minimal where "folder star" is less likely "folder" than no concept."""
    _, *targets = next(IconBatches([library[1]], list_classes(), "cpu").generate_batches(2, np.random.default_rng(0)))
    output = torch.ones(2, len(list_classes()) + 128, requires_grad=True)
    optimizer = torch.optim.Adam([output], 0.2)
    for _ in range(150):
        optimizer.zero_grad()
        compute_loss(output, *targets).backward()
        optimizer.step()
    probabilities = dict(zip(list_classes(), output[0, :-128].softmax(0).tolist(), strict=True))
    assert probabilities[""] > probabilities["folder"] > 0.3


def test_format_1_weights_keep_their_layers_and_names(library, tmp_path):
    """The stored layers get weights that output "print" for any input."""
    stored = json.loads((ROOT / "tests/fixtures/formats/v1/namer.json").read_bytes())
    state = {key: torch.full(shape, 0.01) for key, shape in stored["shapes"].items()}
    state["head.3.bias"][stored["classes"].index("print")] = 20
    torch.save(state, tmp_path / "old.pt")
    run = TrainingRun(tmp_path / "run", TrainingSettings(1, 4, 1e-6), start_from=tmp_path / "old.pt")
    train_icon_classifier([], run, [*library, IconExample(library[0].pixels, "crop", None)])
    assert list_classes()[: len(stored["classes"])] == stored["classes"]
    for device in ("cpu", "cpu:0"):  # ONNX Runtime, and torch
        classifier = IconClassifier(tmp_path / "run", device)
        (prediction,) = classifier.classify_icons(np.zeros((40, 40, 3), np.uint8), [Box(8, 8, 24, 24)])
        assert prediction.concepts["print"] > 0.99
