"""Converts a dataset's screenshot to a labeled screen, with elements as the parser gives them."""

from copy import replace

from grounding.dataset import Sample
from grounding.element import Element
from grounding.geometry import Box
from grounding.parser import Parser
from grounding.training.ranker.screens import Control, LabeledScreen, TargetedPhrase

_MAX_AREA_RATIO = 6  # of a control to an element that stands for it


def label_screen(sample: Sample, parser: Parser) -> LabeledScreen:
    screen = parser.parse(sample.image_path)
    elements = [replace(element, id=index) for index, element in enumerate(screen.elements)]
    instructions = [
        TargetedPhrase(i["text"], tuple(e.id for e in elements if _convert_box(i["box"]).contains_point(e.point)))
        for i in sample.instructions
    ]
    containers = [_convert_box(c["box"]) for c in sample.containers if c["kind"] in ("row", "card")]
    controls = {element.id: _find_control(sample, element) for element in elements}
    containers.sort(key=lambda box: box.area)
    return LabeledScreen(sample.scene, screen.size, elements, controls, containers, instructions)


def _convert_box(box: list[float]) -> Box:
    return Box(*map(round, box)).add_margin(2, 2)


def _find_control(sample: Sample, element: Element) -> Control:
    controls = [
        (box.area, Control(label.get("name", ""), label.get("description", ""), label.get("role", "")))
        for label in sample.labels
        if label.get("name")
        and (box := _convert_box(label["box"])).contains_point(element.point)
        and box.area <= _MAX_AREA_RATIO * element.box.area
    ]
    return min(controls, default=(0, Control()))[1]
