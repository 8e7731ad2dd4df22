"""Assembly of detections into elements."""

from grounding import Box
from grounding.detector.decoding import Detection
from grounding.layout.assembly import assemble_elements
from grounding.ocr.result import OcrResult


def test_field_around_a_label_is_kept_only_if_wide():
    def assemble_kinds(width):
        text, field = Detection("text", Box(4, 4, 30, 16), 1), Detection("field", Box(0, 0, width, 20), 1)
        return [e.kind for e in assemble_elements([text, field], {text: OcrResult("Tags:", 1)}, {})]

    assert (assemble_kinds(90), assemble_kinds(600)) == (["text"], ["field"])
