from grounding import Box, Element, Group
from grounding.detector.decoding import Detection
from grounding.layout.attributes import apply_attributes


def build_element(kind, box, **fields):
    return Element(0, kind, "Name", box, box.center, 1, **fields)


def test_text_takes_its_role_unless_it_is_a_label_or_in_a_field():
    item, label, line = (Box(10, top, 60, top + 14) for top in (0, 40, 80))
    field = build_element("field", Box(0, 70, 200, 200), label_box=label)
    detections = [Detection("text", box, 1, None, "menuitem", ("disabled",)) for box in (item, label, line)]
    elements = apply_attributes([*(build_element("text", d.box) for d in detections), field], detections, [])
    assert [(e.kind, e.states) for e in elements] == [
        ("menuitem", ["disabled"]),
        ("text", []),
        ("text", []),
        ("field", []),
    ]


def test_framed_tab_is_a_tab():
    title = Detection("text", Box(10, 8, 60, 22), 1, None, "tab", ("selected",))
    (tab,) = apply_attributes([build_element("button", Box(0, 0, 70, 30))], [title], [])
    assert (tab.kind, tab.states) == ("tab", ["selected"])


def test_groups_are_ordered_from_the_smallest():
    card, row, next_row = (
        Group("card", Box(0, 0, 300, 200)),
        Group("row", Box(0, 0, 300, 30)),
        Group("row", Box(0, 30, 300, 60)),
    )
    (element,) = apply_attributes([build_element("button", Box(10, 8, 60, 32))], [], [card, row, next_row])
    assert element.groups == (row, card)
