"""Generates instructions for a rendered screen, each with its single target box."""

import json
import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from grounding.dataset import Instruction, Label
from grounding.detector.decoding import Detection
from grounding.element import TOGGLE_KINDS, Element, IconPrediction
from grounding.geometry import Box
from grounding.language.concepts import Concept, load_concepts
from grounding.layout.assembly import assemble_elements, select_icon_inputs
from grounding.layout.label_association import attach_labels, find_adjacent_text
from grounding.layout.reading_order import sort_reading_order
from grounding.ocr.result import OcrResult
from grounding.spatial_index import SpatialIndex

_MAX_COUNTS = {"icon": 4, "text": 7, "relation": 1}
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_IGNORED_TEXTS = ("", "avatar", "knob")


@cache
def _load_templates() -> dict[str, list[str]]:
    templates: dict[str, list[str]] = json.loads(Path(__file__).with_name("templates.json").read_bytes())
    return templates


@cache
def _get_concepts_by_phrase() -> dict[str, Concept]:
    by_phrase = {phrase: c for c in reversed(load_concepts().values()) for phrase in (*c.english[:3], *c.chinese)}
    return by_phrase | load_concepts()


def generate_instructions(labels: list[Label], size: tuple[float, float], rng: random.Random) -> list[Instruction]:
    elements = [e for e in _build_ground_truth(labels) if e.text not in _IGNORED_TEXTS]
    groups: dict[str, list[Element]] = defaultdict(list)
    for element in elements:
        groups[element.text.lower()].append(element)
    # A synonym is usable only if no other element name shares it.
    usage = Counter(phrase for name in groups for phrase in _list_synonyms(name))
    unique = [group[0] for group in groups.values() if len(group) == 1]
    index = SpatialIndex(elements)
    icons = [e for e in unique if e.is_icon_image and not find_adjacent_text(e, index)]
    candidates = {
        "icon": [_describe_unique(e, unique, usage, rng) for e in icons],
        "text": [_describe_unique(e, unique, usage, rng) for e in unique if not e.is_icon_image and len(e.text) > 1],
        "relation": [i for g in groups.values() if len(g) > 1 for i in _describe_duplicate(g, unique, size, rng)],
    }
    return [i for kind, pool in candidates.items() for i in rng.sample(pool, min(len(pool), _MAX_COUNTS[kind]))]


def _build_ground_truth(labels: list[Label]) -> list[Element]:
    """Return the elements that an error-free parser would produce for `labels`."""
    detections = [Detection(x["kind"], Box(*map(round, x["box"])), 1.0, x["checked"]) for x in labels]
    texts = {(d.kind, d.box): x["text"] or "" for d, x in zip(detections, labels, strict=True)}
    ocr_results = {d: OcrResult(texts.get(("text", d.box), ""), 1.0) for d in detections}
    predictions = {
        d: IconPrediction({texts.get(("icon", d.box), ""): 1.0}, np.zeros(0, np.float32))
        for d in select_icon_inputs(detections, ocr_results)
    }
    elements = attach_labels(assemble_elements(detections, ocr_results, predictions))
    label_boxes = {e.label_box for e in elements}
    return sort_reading_order(e for e in elements if e.box not in label_boxes)


def _list_synonyms(name: str) -> list[str]:
    concept = _get_concepts_by_phrase().get(name)
    return list(dict.fromkeys([name, *concept.english, *concept.chinese[:2]])) if concept else [name]


def _describe_unique(element: Element, unique: list[Element], usage: Counter[str], rng: random.Random) -> Instruction:
    name = (element.value if element.value and rng.random() < 0.4 else element.text).lower()
    synonyms = [phrase for phrase in _list_synonyms(name)[1:] if usage[phrase] == 1]
    words = name.split()
    if synonyms and rng.random() < (0.6 if element.is_icon_image else 0.35):
        name = rng.choice(synonyms)
    elif len(words) > 2 and rng.random() < 0.6:
        start = rng.randrange(len(words) - 1)
        name = " ".join(words[start : start + rng.randint(2, 4)])
    texts = [e for e in unique if e.kind != "icon"]
    nearby = min(texts, key=lambda e: math.dist(e.point, element.point)).text.lower() if texts else "item"
    category = "toggle" if element.kind in TOGGLE_KINDS else element.kind
    return _fill_template(category, element, name, rng, nearby=" ".join(nearby.split()[:2]))


def _describe_duplicate(
    group: list[Element], unique: list[Element], size: tuple[float, float], rng: random.Random
) -> Iterator[Instruction]:
    """Yield instructions that identify one element of `group` by ordinal, quadrant or row."""

    def get_quadrant(e: Element) -> str:
        return f"{'top' if e.point.y < size[1] / 2 else 'bottom'} {'left' if e.point.x < size[0] / 2 else 'right'}"

    index = rng.randrange(len(group))
    element, name = group[index], group[index].text.lower()
    if index < len(_ORDINALS):
        yield _fill_template("ordinal", element, name, rng, nth=_ORDINALS[index])
    if [get_quadrant(e) for e in group].count(get_quadrant(element)) == 1:
        yield _fill_template("region", element, name, rng, where=get_quadrant(element))
    same_row = [e for e in (*unique, *group) if element.box.y1 <= e.point.y < element.box.y2 and e is not element]
    texts = [e for e in same_row if e.kind == "text" and len(e.text) > 3]
    if texts and not any(e in group for e in same_row):
        yield _fill_template(
            "row", element, name, rng, other=min(texts, key=lambda e: abs(e.box.x2 - element.box.x1)).text
        )


def _fill_template(category: str, element: Element, name: str, rng: random.Random, **fields: str) -> Instruction:
    filler_keys = {"thing": "things", "verb": "verbs", "noun": "nouns", "动作": "动作", "名词": "名词"}
    fillers = {field: rng.choice(_load_templates()[key]) for field, key in filler_keys.items()}
    text = rng.choice(_load_templates()[category]).format(name, **fillers, **fields)
    return Instruction(text=text, box=list(map(float, element.box)), kind="icon" if element.is_icon_image else "text")
