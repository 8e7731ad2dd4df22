"""Builds elements from detections, OCR results and icon predictions, merging each widget with its contents."""

import re

from grounding.detector.box_merging import MIN_MENU_BAR_ITEMS
from grounding.detector.decoding import LAYERS, Detection
from grounding.element import TOGGLE_KINDS, Element, IconPrediction
from grounding.geometry import Box
from grounding.ocr.alphabet import CJK_PATTERN
from grounding.ocr.result import OcrResult
from grounding.spatial_index import SpatialIndex

_MIN_OCR_CONFIDENCE = 0.6  # a result with lower confidence is discarded
_MIXED_CASE_WORD = re.compile(r"\w*([A-Z]{2}[a-z]|[a-z][A-Z])\w*")
_CJK_WORD = re.compile(CJK_PATTERN + "{2,}")
_MIN_ICON_PROBABILITY = 0.75  # an icon with a lower probability gets no name
_MIN_SYMBOL_CONFIDENCE = 0.8
_HIGH_OCR_CONFIDENCE = 0.95
_SYMBOLS = frozenset("+-−×÷*/=%±√.,")
_DASHES = frozenset("-−–")  # OCR splits its probability among these, so each has low confidence

type OcrResults = dict[Detection, OcrResult]
type IconPredictions = dict[Detection, IconPrediction]
type Priority = tuple[bool, float, str]


def select_ocr_inputs(detections: list[Detection]) -> tuple[list[Detection], list[Detection]]:
    """Return the detections that need full OCR, and the icons on buttons, which may be symbols such as + or =."""
    buttons = SpatialIndex(d for d in detections if d.kind == "button")
    texts = [d for d in detections if d.kind == "text" or (d.kind == "icon" and _is_wide(d.box))]
    return texts, [
        d for d in detections if d.kind == "icon" and not _is_wide(d.box) and buttons.find_overlapping(d.box)
    ]


def select_icon_inputs(detections: list[Detection], ocr_results: OcrResults) -> list[Detection]:
    """Return the icons, and the short texts that may be icons, such as B for bold."""
    narrow_texts = (d for d in detections if d.kind == "text" and d.box.width < 1.6 * d.box.height)
    short_texts = {d for d in narrow_texts if len(ocr_results[d].text) < 3}
    return [d for d in detections if d.kind == "icon" or d in short_texts]


def assemble_elements(
    detections: list[Detection], ocr_results: OcrResults, predictions: IconPredictions
) -> list[Element]:
    """Return unordered elements with id 0. The mappings cover `select_ocr_inputs` and `select_icon_inputs`."""
    widgets = sorted((d for d in detections if d.kind not in LAYERS), key=lambda d: d.box.area)
    priorities = {}
    for detection in (d for d in detections if d.kind in LAYERS):
        ocr_result = ocr_results.get(detection, OcrResult("", 0))
        element = _build_content_element(detection, ocr_result, predictions.get(detection))
        priorities[element] = _compute_priority(element, detection, ocr_result)
    index = SpatialIndex(_remove_duplicates(priorities))
    consumed: set[Element] = set()
    controls = []
    for widget in widgets:
        contents = [e for e in index.find_overlapping(widget.box) if e.box.compute_overlap_ratio(widget.box) > 0.6]
        if result := _build_control(widget, [e for e in contents if e not in consumed]):
            controls.append(result[0])
            consumed.update(result[1])
    return controls + [e for e in index if e not in consumed]


def _is_wide(box: Box) -> bool:
    """A wide icon may be a misclassified short Chinese or Japanese word."""
    return box.width > 1.6 * box.height


def _build_content_element(detection: Detection, ocr_result: OcrResult, prediction: IconPrediction | None) -> Element:
    name, probability = next(iter(prediction.concepts.items())) if prediction else ("", 0.0)
    name = name if probability >= _MIN_ICON_PROBABILITY else ""
    text, confidence = ocr_result.text, ocr_result.confidence
    if detection.kind == "text" and _is_legible(ocr_result, detection.box):
        return _build_element(detection, "text", text, min(detection.score, confidence), prediction)
    if not name and _CJK_WORD.fullmatch(text) and confidence >= _MIN_SYMBOL_CONFIDENCE:
        return _build_element(detection, "text", text, min(detection.score, confidence))
    if not name and text in _SYMBOLS and confidence >= _MIN_SYMBOL_CONFIDENCE:
        return _build_element(detection, "text", text, detection.score, prediction)
    return _build_element(detection, "icon" if name else detection.kind, name, detection.score, prediction)


def _is_legible(ocr_result: OcrResult, box: Box) -> bool:
    """For an unsupported script, OCR omits most characters or returns homoglyphs in mixed case."""
    has_missing_characters = box.width > box.height * (1.05 * len(ocr_result.text) + 0.8) and len(ocr_result.text) < 8
    has_mixed_case = _MIXED_CASE_WORD.fullmatch(ocr_result.text) and ocr_result.confidence < 0.9
    return ocr_result.confidence >= _MIN_OCR_CONFIDENCE and not has_missing_characters and not has_mixed_case


def _build_element(base: Detection, kind: str, text: str, score: float, icon: IconPrediction | None = None) -> Element:
    box = base.box
    return Element(0, kind, text, box, box.center, round(score, 3), checked=base.checked, icon_prediction=icon)


def _compute_priority(element: Element, detection: Detection, ocr_result: OcrResult) -> Priority:
    """An icon name or a high-confidence OCR result has priority over the detection score."""
    if element.kind == "icon":
        return bool(element.text), element.score, detection.kind
    if not element.text:
        return False, 0, detection.kind
    is_confident = ocr_result.confidence >= _HIGH_OCR_CONFIDENCE or element.text in _DASHES
    return detection.kind == "text" and is_confident, element.score, detection.kind


def _remove_duplicates(priorities: dict[Element, Priority]) -> list[Element]:
    """If a shape was detected as both text and icon, keep the element with the higher priority."""
    index = SpatialIndex(priorities)

    def is_superseded(element: Element) -> bool:
        box, priority = element.box, priorities[element]
        others = (
            e.box for e in index.find_overlapping(box) if priorities[e] > priority and box.compute_iou(e.box) > 0.3
        )
        return any(max(box.compute_overlap_ratio(other), other.compute_overlap_ratio(box)) > 0.7 for other in others)

    return [e for e in priorities if not is_superseded(e)]


def _build_control(widget: Detection, contents: list[Element]) -> tuple[Element, list[Element]] | None:
    """Return the element for `widget` and the `contents` that it replaces, or None if it is only a container."""
    texts = sorted((e for e in contents if e.kind == "text"), key=lambda e: e.box.x1)
    icons = [e for e in contents if e.kind == "icon"]
    if widget.kind in TOGGLE_KINDS:
        return _build_element(widget, widget.kind, "", widget.score), contents
    if widget.kind == "slider":  # the knob stays an element, for dragging
        return _build_element(widget, "slider", "", widget.score), []
    if any(e.box.height * 3.6 < widget.box.height for e in texts) and widget.kind == "field":
        return _build_element(widget, "field", "", widget.score), []  # a multiline editor: each line stays an element
    if len(texts) == 1 and texts[0].text.endswith((":", "：")) and widget.box.width < 5 * texts[0].box.width:
        return None  # a label with padding, where typed text would be lost
    if len(texts) >= MIN_MENU_BAR_ITEMS and all(map(_is_menu_title, texts)) and _is_one_row(texts):
        return None  # a menu bar
    if widget.kind != "button":
        # Icons in a field stay separate elements, because they are often buttons.
        prediction = next((icon.icon_prediction for icon in icons if icon.text == "search"), None)
        text = " ".join(e.text for e in texts).strip()
        return _build_element(widget, widget.kind, text, widget.score, prediction), texts
    if not icons and (label := _join_wrapped_label(texts, widget.box)):
        return _build_element(widget, "button", label, min(widget.score, *(e.score for e in texts))), texts
    if len(texts) > 1 or (not texts and len(icons) > 1):
        return None
    if not contents:  # a color swatch, or the empty end of a toolbar
        is_swatch = widget.box.width < 1.5 * widget.box.height
        return (_build_element(widget, "button", "", widget.score), []) if is_swatch else None
    primary, prediction = (texts or icons)[0], min(icons or texts, key=lambda e: e.box.x1).icon_prediction
    kind = "button" if texts else "icon"
    control = _build_element(widget, kind, primary.text, min(widget.score, primary.score), prediction)
    # The close icon of a tab or tag has a different action, so it stays a separate element.
    return control, [e for e in contents if e is primary or e.text != "close"]


def _is_menu_title(text: Element) -> bool:
    return text.text[:1].isalpha() and not text.text[0].islower()


def _is_one_row(texts: list[Element]) -> bool:
    return all(texts[0].box.y1 <= text.point.y < texts[0].box.y2 for text in texts)


def _join_wrapped_label(texts: list[Element], button: Box) -> str | None:
    """Return the joined text if `texts` are two lines of one label centered in `button`."""
    if len(texts) != 2:
        return None
    upper, lower = sorted(texts, key=lambda text: text.box.y1)
    height = upper.box.height
    is_centered = all(abs(text.point.x - button.center.x) < 0.5 * height for text in texts)
    is_stacked = abs(lower.box.height - height) < 0.25 * height and abs(lower.box.y1 - upper.box.y2) < 0.4 * height
    return f"{upper.text} {lower.text}".strip() if is_centered and is_stacked else None
