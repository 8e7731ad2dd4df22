"""Measures vision alone on explored programs and web applications that no model was trained on.

Render the datasets first with `scripts/make-datasets unseen-programs unseen-web-apps`.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from grounding import TOGGLE_KINDS, Box, Element, Parser, Screen
from grounding.dataset import Container, Label, Sample, read_dataset
from grounding.element import GROUP_KINDS

_MARGIN = 4  # pixels between a control's text or icon and the edge of its clickable area, at least


def get_box(label: Label | Container) -> Box:
    return Box(*map(round, label["box"]))


def list_items(sample: Sample) -> Iterator[tuple[str, Label]]:
    """Yield the text or icon of each menu item, tab, link and toolbar button, with its group."""
    toolbars = [Box(*map(round, each["box"])) for each in sample.containers if each["kind"] == "toolbar"]
    for label in sample.labels:
        role = label.get("role")
        if label["kind"] == "text" and label["text"] and role in ("menuitem", "tab", "link"):
            yield role, label
        is_in_toolbar = any(toolbar.contains_point(get_box(label).center) for toolbar in toolbars)
        if label["kind"] in ("text", "icon") and role == "button" and is_in_toolbar:
            yield "toolbar", label


def find_own_element(screen: Screen, box: Box, item_boxes: list[Box]) -> Element | None:
    """Return an element whose point is on the item at `box`, and whose box contains no other item."""
    others = [other.center for other in item_boxes if not box.contains_point(other.center)]
    candidates = (e for e in screen.elements if box.add_margin(_MARGIN, _MARGIN).contains_point(e.point))
    return next((e for e in candidates if not any(map(e.box.contains_point, others))), None)


def score_widgets(screen: Screen, sample: Sample) -> Iterator[tuple[str, bool]]:
    """Yield whether each input and toggle is found with its kind, and whether each found toggle is a real one."""
    for label in sample.labels:
        box, kind = get_box(label), label["kind"]
        if kind in ("field", "select", "slider", *TOGGLE_KINDS):
            element = next((e for e in screen.elements if e.kind == kind and box.contains_point(e.point)), None)
            yield f"found: {'toggle' if kind in TOGGLE_KINDS else kind}", element is not None
            if element and kind == "field":
                yield f"focused: right where {str(label['focused']).lower()}", element.focused == label["focused"]
        elif kind == "text" and not label["role"]:
            same_box_kinds = [e.kind for e in screen.elements if e.box.compute_iou(box) > 0.6]
            yield from (("kind: text that is no control", found == "text") for found in same_box_kinds[:1])
    toggles = [get_box(label) for label in sample.labels if label["kind"] in TOGGLE_KINDS]
    ignored = [Box(*map(round, box)) for box in sample.ignored_boxes]
    for element in screen.elements:
        if element.kind in TOGGLE_KINDS and not any(box.contains_point(element.point) for box in ignored):
            yield "real: toggle", any(box.contains_point(element.point) for box in toggles)


def score_groups(screen: Screen, sample: Sample) -> Iterator[tuple[str, bool]]:
    """Yield, for each element in a labeled container, whether it has that group with an IoU above one half."""
    for kind in GROUP_KINDS:
        boxes = sorted((get_box(each) for each in sample.containers if each["kind"] == kind), key=lambda box: box.area)
        for element in screen.elements:
            if box := next((box for box in boxes if box.contains_point(element.point)), None):
                yield f"group: {kind}", any(g.kind == kind and g.box.compute_iou(box) > 0.5 for g in element.groups)


def score_screen(screen: Screen, sample: Sample) -> Iterator[tuple[str, bool]]:
    yield from score_widgets(screen, sample)
    yield from score_groups(screen, sample)
    items = list(list_items(sample))
    item_boxes = [get_box(label) for _, label in items]
    for group, label in items:
        element = find_own_element(screen, get_box(label), item_boxes)
        yield f"own element: {group}", element is not None
        if group != "link":
            yield "own element: menuitem, tab and toolbar", element is not None
        if element and group != "toolbar":
            yield f"kind: {group}", element.kind == group
        for state in ("disabled", "selected") if element and group != "link" else ():
            is_right = getattr(element, state) == label[state]
            yield f"{state}: right", is_right
            yield f"{state}: right where {str(label[state]).lower()}", is_right
    for instruction in sample.instructions:
        if instruction["kind"] == "icon" and instruction["text"].isascii():
            matches = screen.locate(instruction["text"])
            target = Box(*map(round, instruction["box"]))
            yield "icon found first by its tooltip", bool(matches) and target.contains_point(matches[0].point)


def score_dataset(parser: Parser, directory: Path) -> dict[str, dict[str, int]]:
    outcomes = defaultdict(list)
    for sample in read_dataset(directory):
        for name, is_right in score_screen(parser.parse(sample.image_path), sample):
            outcomes[name].append(is_right)
    return {name: {"right": sum(values), "count": len(values)} for name, values in sorted(outcomes.items())}


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("datasets", nargs="+", type=Path)
    arguments.add_argument("--weights", type=Path)
    options = arguments.parse_args()
    parser = Parser("cpu", options.weights)
    print(json.dumps({dataset.name: score_dataset(parser, dataset) for dataset in options.datasets}, indent=1))


if __name__ == "__main__":
    main()
