"""OCR of other scripts, rotated text and single characters, on pages rendered in Chromium."""

import html
import shutil

import pytest

import grounding
from grounding import Box
from grounding.language.scripts import fold_to_latin, restore_script
from grounding.ocr.cascade import OcrCascade
from grounding.weights import BUNDLED_DIRECTORY


def render_buttons(render, labels, style, size=(640, 240)):
    buttons = (f'<button id="{i}" style="{style}">{html.escape(label)}</button>' for i, label in enumerate(labels))
    image, boxes = render("".join(buttons), size)
    return image, {label: Box(*boxes[str(index)]) for index, label in enumerate(labels)}


def list_missed_phrases(screen, boxes):
    matches = {phrase: screen.locate(phrase)[0] for phrase in boxes}
    return [
        phrase for phrase, match in matches.items() if not (match.sure and boxes[phrase].contains_point(match.point))
    ]


@pytest.mark.parametrize(
    "labels",
    [
        ["Открыть файл", "Закрыть", "Отмена", "Нет", "Да", "ОК", "Экспорт в PDF", "Налаштування"],
        ["Αρχείο", "Αποθήκευση ως", "Ακύρωση", "Βοήθεια"],
        ["취소", "저장", "파일 열기"],
    ],
)
def test_cyrillic_greek_and_korean_buttons_are_located(render, labels):
    image, boxes = render_buttons(render, labels, "margin:14px;padding:8px 18px;font-size:16px")
    screen = grounding.parse(image)
    assert list_missed_phrases(screen, boxes) == []
    assert list_missed_phrases(screen, {label.upper(): box for label, box in boxes.items()}) == []


@pytest.mark.parametrize(
    "line", ["Сохранить как PDF-файл с MP3", "СОХРАНИТЬ ВСЕ", "Файл(O)", "Αποθήκευση ως το", "Ποσό", "5 μm", "Copy"]
)
def test_restore_script_reverses_fold_to_latin(line):
    assert restore_script(fold_to_latin(line)) == line


def test_weights_without_the_extended_network_use_the_bundled_one(render, tmp_path):
    shutil.copy(BUNDLED_DIRECTORY / "reader.onnx", tmp_path)
    image, boxes = render_buttons(render, ["Cancel", "Отмена"], "margin:14px;font-size:16px")
    assert list_missed_phrases(grounding.parse(image, weights=tmp_path), boxes) == []


@pytest.mark.parametrize("angle", [0, 180])
def test_vertical_tabs_are_located(render, angle):
    style = f"display:block;writing-mode:vertical-rl;rotate:{angle}deg;padding:18px 6px;margin:4px;font-size:15px"
    image, boxes = render_buttons(render, ["Outline", "Terminal", "Database"], style, (300, 420))
    assert list_missed_phrases(grounding.parse(image), boxes) == []


def test_punctuation_keys_are_told_apart_by_their_position_in_the_key(render):
    style = "width:40px;height:40px;margin:2px;font-size:16px"
    image, boxes = render_buttons(render, "789/456*123-0.,=_;:'", style, (200, 240))
    assert list_missed_phrases(grounding.parse(image), boxes) == []


@pytest.mark.parametrize("text", ["Сохранить документ", "Файл Portable Network Graphics", "Αρχείο Wavpack"])
def test_cyrillic_and_greek_are_read_without_ppocr_even_beside_latin(render, monkeypatch, text):
    image, boxes = render(f"<span id=a style='font: 16px/18px Liberation Sans; display: inline-block'>{text}</span>")
    cascade, ppocr_crops = OcrCascade(), []
    monkeypatch.setattr(cascade._ppocr_recognizer, "recognize_crops", lambda crops: ppocr_crops.extend(crops) or [])
    assert cascade.recognize_lines(grounding.load_image(image), [Box(*boxes["a"])])[0].text == text
    assert ppocr_crops == []
