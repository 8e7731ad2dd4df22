"""`clicksight train --model ranker`, with a small random encoder, and the instruction files."""

import lzma
import random
import string
from pathlib import Path

import numpy as np
import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

from grounding import Box, Element, GroundingError, Screen
from grounding.training.loop import TrainingRun, TrainingSettings
from grounding.training.ranker.generation import generate_instructions, substitute_labels
from grounding.training.ranker.screens import Control, LabeledScreen, TargetedPhrase
from grounding.training.ranker.storage import read_screens, write_screens
from grounding.training.ranker.trainer import is_held_out, train_ranker

INSTRUCTIONS = Path(__file__).parents[3] / "datasets/instructions"


def create_element(index, kind, text, x, y):
    box = Box(x, y, x + 100, y + 20)
    return Element(index, kind, text, box, box.center, 1.0)


def create_screen(seed):
    """The phrase "qq" means the only checkbox, which no feature of the linear model can tell."""
    rng = random.Random(seed)
    target = rng.randrange(6)
    texts = ("".join(rng.choices("abcdefgh", k=5)) for _ in range(6))
    elements = [create_element(i, "checkbox" if i == target else "text", t, 20, 40 * i) for i, t in enumerate(texts)]
    return LabeledScreen(f"scene-{seed}", (400, 300), elements, {}, [], [TargetedPhrase("qq", (target,))] * 8)


def save_encoder(directory):
    vocabulary = [(piece, -1.0) for piece in ["<s>", "<pad>", "</s>", "<unk>", "▁", *string.ascii_lowercase]]
    tokenizer = Tokenizer(models.Unigram(vocabulary, 3, byte_fallback=False))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(directory)
    config = BertConfig(vocab_size=31, hidden_size=16, num_hidden_layers=1, num_attention_heads=2, intermediate_size=64)
    torch.manual_seed(0)
    BertModel(config).save_pretrained(directory)
    return str(directory)


def test_trained_ranker_learns_a_phrase_and_is_loaded_from_its_directory(tmp_path):
    write_screens(tmp_path / "screens.jsonl.xz", map(create_screen, range(40)))
    run = TrainingRun(tmp_path / "run", TrainingSettings(steps=60, batch=8, rate=1e-3))
    summary = train_ranker([tmp_path], run, save_encoder(tmp_path / "encoder"), is_joint=True)
    assert "100.0%" in summary
    for seed in range(100, 105):
        screen = Screen(np.zeros((300, 400, 3), np.uint8), create_screen(seed).elements, tmp_path / "run")
        assert screen.locate("qq")[0].element.kind == "checkbox"


def test_training_without_held_out_scenes_raises(tmp_path):
    write_screens(tmp_path / "screens.jsonl.xz", [s for s in map(create_screen, range(9)) if not is_held_out(s)])
    with pytest.raises(GroundingError, match="holds out"):
        train_ranker([tmp_path], TrainingRun(tmp_path / "run", TrainingSettings(1, 1, 1e-3)), None, is_joint=False)


def test_shipped_instructions_open_and_refer_to_their_elements():
    screens = read_screens(INSTRUCTIONS / "real.jsonl.xz")
    assert sum(len(screen.instructions) for screen in screens) > 30_000
    assert all(i < len(s.elements) for s in screens for phrase in s.instructions for i in phrase.target_ids)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (lzma.compress(b"{}" * 99)[:-9], "not a complete xz file"),
        (lzma.compress(b'{"format": 1, "size": [1, 1], "elements": []}'), "scene"),
        (lzma.compress(b'{"format": 2, "scene": "a", "size": [1, 1], "elements": []}'), "format"),
    ],
    ids=["truncated", "missing key", "newer format"],
)
def test_invalid_instruction_file_raises(tmp_path, content, expected):
    (path := tmp_path / "screens.jsonl.xz").write_bytes(content)
    with pytest.raises(GroundingError, match=expected):
        read_screens(path)


@pytest.mark.parametrize("seed", range(8))
def test_generated_instructions_name_the_row_or_the_tooltip_of_their_target(seed):
    names = ["Alice", "Bruno", "Chen Wei"]
    elements = [create_element(i, "text", name, 20, 40 * i) for i, name in enumerate(names)]
    elements += [create_element(3 + i, "button", "Block", 200, 40 * i) for i in range(3)]
    screen = LabeledScreen("people", (400, 300), elements, {0: Control("Alice", "Open the profile")}, [], [])
    instructions = generate_instructions(screen, random.Random(seed))
    assert TargetedPhrase("open the profile", (0,)) in instructions
    (relation,) = [p for p in instructions if "block" in p.text and any(name.lower() in p.text for name in names)]
    assert names[relation.target_ids[0] - 3].lower() in relation.text

    translated = substitute_labels(screen, [[("Print", "打印")]], random.Random(seed))
    (phrase,) = translated.instructions
    label = translated.elements[phrase.target_ids[0]].text
    assert {"Print": "打印", "打印": "print"}[label] in phrase.text
