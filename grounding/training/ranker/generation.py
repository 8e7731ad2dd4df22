"""Generates instructions from a screen's structure, from tooltips, and from translation catalogues."""

import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import replace
from functools import cache
from pathlib import Path

from grounding.element import Element
from grounding.language.concepts import load_concepts
from grounding.training.ranker.screens import LabeledScreen, TargetedPhrase, create_icon_prediction

type Translations = Sequence[Sequence[tuple[str, str]]]
"""For each catalogue, its pairs of an English and a Chinese label."""

_ORDINALS = (("first", "一"), ("second", "二"), ("third", "三"), ("fourth", "四"), ("fifth", "五"))
_SUBSTITUTION_COUNT = 8


@cache
def _load_templates() -> dict[str, list[str]]:
    templates: dict[str, list[str]] = json.loads(Path(__file__).with_name("templates.json").read_bytes())
    return templates


def _fill_template(category: str | None, name: str, rng: random.Random, **fields: str) -> str:
    category = category or ("english" if name.isascii() else "chinese")
    return rng.choice(_load_templates()[category]).format(name.lower().rstrip(".…:"), **fields)


def generate_instructions(screen: LabeledScreen, rng: random.Random) -> list[TargetedPhrase]:
    """`screen` must not be augmented, so that the phrases have no parse errors."""
    groups, label_boxes = defaultdict[str, list[Element]](list), {e.label_box for e in screen.elements}
    for element in screen.elements:
        control = screen.controls.get(element.id)
        if (
            len(name := control.name if control and control.name else element.text) > 1
            and element.box not in label_boxes
        ):
            groups[name.lower()].append(element)
    unique = {name: group[0] for name, group in groups.items() if len(group) == 1 and len(name) < 50}
    instructions = [
        TargetedPhrase(control.description.lower(), (element.id,))
        for element in unique.values()
        if (control := screen.controls.get(element.id)) and len(control.description) > 3
    ]
    for name in rng.sample(list(unique), min(3, len(unique))):
        instructions.append(TargetedPhrase(_fill_template(None, name, rng), (unique[name].id,)))
        other_number = re.sub(r"\d+", lambda match: str(int(match[0]) + rng.randint(1, 9)), name, count=1)
        if other_number != name and not any(other_number in other for other in groups):
            instructions.append(TargetedPhrase(_fill_template(None, other_number, rng), ()))
    for name, group in groups.items():
        if len(group) > 1 and len({element.kind for element in group}) == 1 and group[0].kind != "text":
            instructions += _describe_twin(screen, name, group, unique, rng)
    return instructions


def _describe_twin(
    screen: LabeledScreen, name: str, group: list[Element], unique: dict[str, Element], rng: random.Random
) -> Iterator[TargetedPhrase]:
    """Identify one element of `group` by its ordinal, and by a text that shares its container or row."""
    position = rng.randrange(len(group))
    element = group[position]
    if position < len(_ORDINALS) and rng.random() < 0.5:
        nth, chinese = _ORDINALS[position]
        yield TargetedPhrase(_fill_template("ordinal", name, rng, nth=nth, 第=chinese), (element.id,))
    for region in (*screen.containers, element.box._replace(x1=0, x2=screen.size[0])):
        if [e for e in group if region.contains_point(e.point)] == [element]:
            texts = [text for text, e in unique.items() if e.kind == "text" and region.contains_point(e.point)]
            if texts := [text for text in texts if sum(c.isalpha() for c in text) > 3]:
                yield TargetedPhrase(_fill_template("group", name, rng, other=rng.choice(texts[:2])), (element.id,))
                return


def substitute_labels(screen: LabeledScreen, translations: Translations, rng: random.Random) -> LabeledScreen:
    """Replace some labels and icons, and ask for each by its translation or by a synonym."""
    label_boxes = {element.label_box for element in screen.elements}
    elements = {element.id: element for element in screen.elements}
    texts = [e for e in screen.elements if e.kind in ("text", "button") and e.box not in label_boxes]
    icons = [e for e in screen.elements if e.is_icon_image]
    instructions = []
    catalog, is_reversed = rng.choice(translations) if translations else [], rng.random() < 0.15
    count = min(_SUBSTITUTION_COUNT, len(texts), len(catalog))
    for element, pair in zip(rng.sample(texts, count), rng.sample(catalog, count), strict=True):
        label, phrase = pair[::-1] if is_reversed else pair
        elements[element.id] = replace(element, text=label)
        instructions.append(TargetedPhrase(_fill_template(None, phrase, rng), (element.id,)))
    concepts = [concept for concept in load_concepts().values() if concept.icon_names]
    count = min(_SUBSTITUTION_COUNT, len(icons))
    for element, concept in zip(rng.sample(icons, count), rng.sample(concepts, count), strict=True):
        prediction = create_icon_prediction({concept.name: 1 - 0.4 * rng.random() ** 3})
        elements[element.id] = replace(element, text=concept.name, icon_prediction=prediction)
        phrase = rng.choice((*concept.english, *concept.chinese[:2]))
        instructions.append(TargetedPhrase(_fill_template(None, phrase, rng), (element.id,)))
    return replace(screen, elements=list(elements.values()), instructions=instructions)
