"""Measures the accuracy of icon names, widget kinds and toggle states on a labeled dataset.

Usage: python run.py DATASET   (writes results.json beside this file)
"""

import json
import sys
from pathlib import Path
from statistics import fmean

import grounding
from grounding.dataset import read_dataset
from grounding.element import TOGGLE_KINDS
from grounding.language.concepts import load_concepts

known_icons, unknown_icons, kind_matches, state_matches = [], [], [], []
for sample in read_dataset(Path(sys.argv[1]))[:150]:
    elements = grounding.parse(sample.image_path).elements
    for label in sample.labels:
        box = grounding.Box(*map(round, label["box"]))
        element = next((e for e in elements if e.box.compute_iou(box) > 0.5), None)
        if element and label["kind"] == "icon" and element.is_icon_image and label["text"]:
            (known_icons if label["text"] in load_concepts() else unknown_icons).append((label["text"], element.text))
        elif label["kind"] in ("field", "select", *TOGGLE_KINDS):
            kind_matches.append(bool(element and element.kind == label["kind"]))
            if element and element.kind in TOGGLE_KINDS and kind_matches[-1]:
                state_matches.append(element.checked == label["checked"])

outcomes = {
    "known_icons_named": [bool(name) for _, name in known_icons],
    "those_names_right": [name == expected for expected, name in known_icons if name],
    "other_icons_named": [bool(name) for _, name in unknown_icons],
    "controls_found_with_their_kind": kind_matches,
    "toggle_states_right": state_matches,
}
results = json.dumps(
    {name: {"of": len(flags), "share": round(fmean(flags), 3)} for name, flags in outcomes.items()}, indent=2
)
Path(__file__).with_name("results.json").write_text(results + "\n", encoding="utf-8")
print(results)
