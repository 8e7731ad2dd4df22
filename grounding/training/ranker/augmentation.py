"""Varies a screen as another parser, an exact source or another program would."""

import random
import string
from copy import replace
from functools import cache

from grounding.element import Element
from grounding.language.concepts import load_concepts
from grounding.training.ranker.screens import Control, LabeledScreen, create_icon_prediction

_EXACT_SOURCE_RATE = 0.12
_TEXT_ROLES = ("link", "tab", "menuitem")


@cache
def _get_concept_names() -> dict[str, str]:
    """Map each English phrase and icon file name to the concept for which it is the most typical."""
    ranked = [
        (rank, phrase.replace("-", " "), concept.name)
        for concept in load_concepts().values()
        for rank, phrase in [(-1, concept.name), *enumerate(concept.icon_names), *enumerate(concept.english, 2)]
    ]
    return {phrase: name for _, phrase, name in sorted(ranked, reverse=True)}


def find_concept(name: str) -> str | None:
    return _get_concept_names().get(name.lower().rstrip(".…"))


def augment_screen(screen: LabeledScreen, rng: random.Random) -> LabeledScreen:
    is_exact, has_roles = rng.random() < _EXACT_SOURCE_RATE, rng.random() < 0.5
    icon_accuracy = rng.uniform(0.65, 1)
    icons: dict[tuple[str, str], dict[str, float]] = {}  # equal icons are classified equally
    elements = []
    for element in screen.elements:
        control = screen.controls.get(element.id, Control())
        if element.kind == "text" and control.role in _TEXT_ROLES and (is_exact or has_roles):
            element = replace(element, kind=control.role)
        if is_exact and element.is_icon_image and control.role and control.name:
            element = replace(element, kind="button", text=control.name, icon_prediction=None)
        elif element.is_icon_image and element.icon_prediction:
            if (key := (element.text, control.name)) not in icons:
                icons[key] = _sample_concepts(element.icon_prediction.concepts, control, icon_accuracy, rng)
            prediction = create_icon_prediction(icons[key])
            name = next((name for name, p in prediction.concepts.items() if p > 0.5), "")
            element = replace(element, text=name, icon_prediction=prediction)
        elif not is_exact:
            element = _add_parse_errors(element, rng)
        elements.append(element)
    return replace(screen, elements=elements)


def _sample_concepts(
    concepts: dict[str, float], control: Control, accuracy: float, rng: random.Random
) -> dict[str, float]:
    best, probability = next(iter(concepts.items()), ("", 0.0))
    if probability < 1:  # the classifier's own output, which an exact name corrects half of the time
        if rng.random() < 0.5 or not (named := find_concept(control.name)):
            return concepts
        best = named
    first, second = rng.sample(list(load_concepts()), 2)
    if rng.random() < accuracy:
        return {first: 0.3 * (error := 0.7 * rng.random() ** 4), best: 0.99 - error}
    probability = 0.9 * rng.random() ** 2
    return {first: probability, rng.choice((best, second)): (1 - probability) * 0.5 * rng.random()}


def _add_parse_errors(element: Element, rng: random.Random) -> Element:
    text, draw = element.text, rng.random()
    if draw < 0.02 and len(text) > 3 and text.isascii():
        position = rng.randrange(len(text))
        return replace(element, text=text[:position] + rng.choice(string.ascii_lowercase) + text[position + 1 :])
    if draw < 0.03:
        return replace(element, text=text.replace(" ", "", 1))
    if element.kind == "button" and draw < 0.2:
        return replace(element, kind="text")
    if element.kind in ("field", "select") and element.label_box is None and draw < 0.13:
        return replace(element, kind=rng.choice(("text", "button")))
    return element
