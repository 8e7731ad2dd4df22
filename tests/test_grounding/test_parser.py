"""Parsing of pages rendered in one shared Chromium, with expected boxes from the DOM, and of invalid images."""

import base64
import io
import subprocess
import sys

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image

import grounding
from grounding import Box, GroundingError, parser
from grounding.ocr.cascade import OcrCascade
from grounding.ocr.ctc_recognizer import CtcRecognizer

FORM = """<div style="margin:30px"><h2>Account</h2>
    <p>Nickname <input id=field value="mango"></p><p><input id=empty style="width:700px;height:30px"></p>
    <p><input id=on type=checkbox checked> Weekly digest</p><p><input id=off type=checkbox> Public profile</p>
    <p><input id=radio type=radio> Metric units</p><p>Language <select id=select><option>Dutch</select></p>
    <p><button id=button>Save changes</button></p></div>"""
ICONS = {
    "search": '<circle cx="10" cy="10" r="6.5"/><path d="M15 15l6 6"/>',
    "close": '<path d="M5 5l14 14M19 5L5 19"/>',
    "delete": '<path d="M4 6h16M9 6V3h6v3M6 6l1 15h10l1-15M10 10v7M14 10v7"/>',
    "home": '<path d="M3 11l9-8 9 8M5 10v11h5v-6h4v6h5V10"/>',
    "": '<path d="M3 4c9 0-4 9 6 8S20 2 21 9 8 15 12 21M16 20h4"/>',
}


def get_element_in_box(screen, box):
    (element,) = [e for e in screen.elements if Box(*box).contains_point(e.point)]
    return element


def encode_image(image, format, **options):
    pillow_heif.register_heif_opener()
    data = io.BytesIO()
    image.save(data, format, **options)
    return data.getvalue()


@pytest.mark.parametrize("scale", [1, 2])
def test_form_controls_have_kind_label_value_and_state(render, scale):
    image, boxes = render(FORM, scale=scale)
    screen = grounding.parse(image)
    assert screen.size == (1280 * scale, 720 * scale)
    assert {
        name: (e.kind, e.text, e.value, e.checked) for name in boxes for e in [get_element_in_box(screen, boxes[name])]
    } == {
        "field": ("field", "Nickname", "mango", None),
        "empty": ("field", "", None, None),
        "on": ("checkbox", "Weekly digest", None, True),
        "off": ("checkbox", "Public profile", None, False),
        "radio": ("radio", "Metric units", None, False),
        "select": ("select", "Language", "Dutch", None),
        "button": ("button", "Save changes", None, None),
    }
    assert [e.id for e in screen.elements] == list(range(1, len(screen.elements) + 1))
    assert (screen.elements[0].text, screen.elements[-1].text) == ("Account", "Save changes")
    assert screen.locate("nickname")[0].element == get_element_in_box(screen, boxes["field"])


def test_known_icons_are_classified_and_unknown_icons_have_no_text(render):
    svg = '<svg id="i{}" width=24 height=24 fill=none stroke=#333 stroke-width=1.8 style="margin:14px">{}</svg>'
    image, boxes = render("".join(svg.format(*icon) for icon in ICONS.items()))
    screen = grounding.parse(image)
    assert [(e.kind, e.text) for e in screen.elements] == [("icon", name) for name in ICONS]
    for phrase, name in [
        ("look up a word", "search"),
        ("close this tab", "close"),
        ("remove it", "delete"),
        ("返回首页", "home"),
    ]:
        assert screen.locate(phrase)[0].element == get_element_in_box(screen, boxes[f"i{name}"])


def test_symbol_phrase_matches_its_icon(render):
    paths = {"+": "M5 12h14M12 5v14", "-": "M5 12h14", "×": "M6 6l12 12M18 6L6 18", "menu": "M4 6h16M4 12h16M4 18h16"}
    svg = '<svg id="{}" width=24 height=24 stroke=black stroke-width=2 style="margin:14px"><path d="{}"/></svg>'
    image, boxes = render("<p>Apples</p>" + "".join(svg.format(*path) for path in paths.items()))
    screen = grounding.parse(image)
    for phrase, symbol in [*zip(paths, paths, strict=True), ("close", "×"), ("add", "+"), ("the − button", "-")]:
        assert Box(*boxes[symbol]).contains_point(screen.locate(phrase)[0].point), phrase


def test_cjk_and_single_symbol_buttons_are_located(render):
    labels = ["儲存", "取消", "保存", "キャンセル", "+", "−", "×", "=", "/", "1"]
    image, boxes = render(
        "".join(
            f'<button id="{label}" style="margin:12px;padding:8px 18px;font-size:16px">{label}</button>'
            for label in labels
        )
    )
    screen = grounding.parse(image)
    for label in labels:
        best_match = screen.locate(label)[0]
        assert Box(*boxes[label]).contains_point(best_match.point), label
        assert best_match.sure, label


@pytest.mark.parametrize(
    ("labels", "style"),
    [
        ("上 右 大 买 删 閉 前", "font-size:18px;padding:8px 16px"),
        ("设置 上传 分享 メモ 開く 次へ タグ", "font-size:16px;border:0;background:none"),
        ("= ÷ + 0 4 6 8", "font:13px DejaVu Sans;width:60px;height:80px"),
    ],
)
def test_icon_shaped_labels_are_recognized_as_text(render, labels, style):
    image, boxes = render("".join(f'<button id="{x}" style="margin:14px;{style}">{x}</button>' for x in labels.split()))
    screen = grounding.parse(image)
    texts = [e.text for x in labels.split() for e in screen.elements if Box(*boxes[x]).contains_point(e.point)]
    assert texts == labels.split()


@pytest.mark.parametrize(
    ("label", "homoglyphs"),
    [
        ("Сохранить", "CoxpaHNTb"),
        ("Закрыть", "3"),
        ("Отмена", "OTMeHa"),
        ("Нет", "HeT"),
        ("Да", "Aa"),
        ("Αρχείο", "Apxεío"),
        ("취소", "科仝"),
    ],
)
def test_other_scripts_have_no_homoglyph_match(render, label, homoglyphs):
    image, boxes = render(f'<button id=b style="margin:40px;padding:8px 18px;font-size:16px">{label}</button>')
    screen = grounding.parse(image)
    assert get_element_in_box(screen, boxes["b"]).kind == "button"
    assert not screen.locate(homoglyphs)[0].sure


@pytest.mark.parametrize("scale", [1, 2])
def test_inline_link_is_a_separate_element(render, scale):
    image, boxes = render(
        "<p>Before you go on, please read <a id=a href=#>our house rules</a> from start to end.</p>", scale=scale
    )
    best_match = grounding.parse(image).locate("our house rules")[0]
    assert best_match.sure
    assert Box(*boxes["a"]).contains_point(best_match.point)


def test_photo_is_located_by_its_caption(render):
    def build_figure_html(name):
        texture = np.random.default_rng(len(name)).integers(0, 256, (9, 12, 3), dtype=np.uint8)
        photo = base64.b64encode(
            encode_image(Image.fromarray(texture).resize((240, 180), Image.BICUBIC), "PNG")
        ).decode()
        return (
            f'<figure style="float:left"><img id={name} src="data:image/png;base64,{photo}"><p>{name} at dusk</figure>'
        )

    image, boxes = render(build_figure_html("Harbour") + build_figure_html("Meadow"))
    screen = grounding.parse(image)
    for name, box in boxes.items():
        best_match = screen.locate(f"the photo of the {name}")[0].element
        assert best_match.kind == "image"
        assert best_match.box.compute_iou(Box(*box)) > 0.8


def test_single_small_button_in_a_corner_is_detected(render):
    image, boxes = render("<button id=b style='position:fixed;right:4px;bottom:4px'>OK</button>")
    screen = grounding.parse(image)
    assert screen.elements == [get_element_in_box(screen, boxes["b"])]
    assert screen.elements[0].text == "OK"


@pytest.mark.parametrize("size", [(1, 1), (3000, 2), (1280, 720)])
@pytest.mark.parametrize("color", ["white", "black"])
def test_blank_image_has_no_elements(size, color):
    screen = grounding.parse(Image.new("RGB", size, color))
    assert (screen.size, screen.elements, screen.locate("anything")) == (size, [], [])
    assert screen.annotate().size == size


def test_all_image_formats_give_the_same_text(render, tmp_path):
    data, _ = render(FORM, (800, 400))
    image = Image.open(io.BytesIO(data)).convert("RGB")
    (tmp_path / "截圖.png").write_bytes(data)
    rotation_exif = Image.Exif()
    rotation_exif[0x0112] = 6
    unused_alpha, foreground_alpha = image.convert("RGBA"), Image.new("RGBA", image.size)
    unused_alpha.putalpha(0)
    foreground_alpha.putalpha(image.convert("L").point(lambda level: 255 - level))
    variants = [
        tmp_path / "截圖.png",
        str(tmp_path / "截圖.png"),
        image,
        np.asarray(image),
        np.asarray(unused_alpha),
        foreground_alpha,
    ]
    variants += [encode_image(image.convert(mode), "PNG") for mode in ("RGBA", "L", "LA")] + [
        encode_image(image.quantize(), "PNG")
    ]
    variants += [encode_image(image, format, quality=92) for format in ("JPEG", "WEBP", "BMP")] + [
        encode_image(image.convert("CMYK"), "JPEG", quality=92)
    ]
    variants += [encode_image(image.rotate(90, expand=True), "PNG", exif=rotation_exif)]
    variants += [encode_image(Image.fromarray(np.asarray(image.convert("L")).astype(np.uint16) * 257), "PNG")]
    expected = [e.text for e in grounding.parse(data).elements]
    gray, blank = np.asarray(image.convert("L")), Image.new("RGB", image.size)
    variants += [encode_image(image, format, quality=90) for format in ("HEIF", "AVIF")]
    variants += [encode_image(image, format, save_all=True, append_images=[blank]) for format in ("GIF", "TIFF", "PNG")]
    variants += [
        encode_image(image, "MPO", save_all=True, append_images=[blank], quality=92),
        encode_image(image.convert("LAB"), "TIFF"),
    ]
    variants += [
        encode_image(Image.fromarray(levels), "TIFF")
        for levels in (gray.astype(np.int32), (gray / 255).astype(np.float32))
    ]
    variants += [
        encode_image(image.rotate(90, expand=True), format, exif=rotation_exif, quality=92, progressive=True)
        for format in ("JPEG", "WEBP", "TIFF")
    ]
    variants += [
        cv2.imencode(".png", np.asarray(image)[..., ::-1].astype(np.uint16) * 257)[1].tobytes(),
        data + b"\0trailer",
    ]
    for index, variant in enumerate(variants):
        assert [e.text for e in grounding.parse(variant).elements] == expected, index


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"%PDF-1.7 ...", "not an image"),
        (b"", "not an image"),
        ("truncated png", "truncated"),
        ("truncated heic", ""),
        ("huge", "pixels"),
    ],
)
def test_invalid_file_error_names_path_and_cause(tmp_path, content, cause):
    path = tmp_path / "shot.png"
    builders = {
        "truncated png": lambda: encode_image(Image.effect_noise((200, 200), 50), "PNG")[:9000],
        "truncated heic": lambda: encode_image(Image.effect_noise((200, 200), 50), "HEIF")[:3000],
        "huge": lambda: encode_image(Image.new("1", (9000, 9000)), "PNG"),
    }
    if content is not None:
        path.write_bytes(builders[content]() if content in builders else content)
    with pytest.raises(GroundingError, match=rf"shot\.png.*{cause}"):
        grounding.parse(path)


@pytest.mark.parametrize(
    "invalid_image",
    [
        np.zeros((4, 4, 3)),
        np.zeros((3, 40, 40), np.uint8),
        np.zeros((0, 4, 3), np.uint8),
        np.zeros((1, 100_001), np.uint8),
        7,
    ],
)
def test_invalid_array_or_type_raises(invalid_image):
    with pytest.raises(GroundingError):
        grounding.parse(invalid_image)


def test_line_across_a_tile_boundary_is_one_element(render):
    image, boxes = render(
        "<span id=t style='position:absolute;left:2460px;top:2552px'>Across the seam of the tiles</span>", (2900, 2700)
    )
    screen = grounding.parse(image)
    assert (
        [e.text for e in screen.elements]
        == [get_element_in_box(screen, boxes["t"]).text]
        == ["Across the seam of the tiles"]
    )


def test_ocr_cache_is_independent_of_position(render, monkeypatch):
    image, boxes = render(
        "<p><span id=a>Same words</span></p><p style='margin-left:64px'><span id=b>Same words</span></p>"
    )
    pixels, reader = grounding.load_image(image), OcrCascade()
    (first,) = reader.recognize_lines(pixels, [Box(*boxes["a"])])
    monkeypatch.setattr(reader, "_ctc_recognizer", None)
    assert reader.recognize_lines(pixels, [Box(*boxes["b"])]) == [first]
    assert first.text == "Same words"


@pytest.mark.parametrize(
    ("text", "max_width_ratio"),
    [
        ("Invoice 1100: 2,880.00 € (paid) on 11/08/2026", 0),
        ("Créer un dossier pour O'Neil", 0),
        ("Send the parcel to the office in Łódź before the end of the month", 0.4),
        ("Mustang 2017款 性能版", 1),
    ],
)
def test_ppocr_runs_only_on_words_that_the_ctc_recognizer_rejects(render, monkeypatch, text, max_width_ratio):
    image, boxes = render(f"<span id=a style='font: 16px/18px Liberation Sans; display: inline-block'>{text}</span>")
    reader, widths, box = OcrCascade(), [], Box(*boxes["a"])
    read = reader._ppocr_recognizer.recognize_crops
    monkeypatch.setattr(
        reader._ppocr_recognizer,
        "recognize_crops",
        lambda crops: widths.extend(c.pixels.shape[1] for c in crops) or read(crops),
    )
    assert reader.recognize_lines(grounding.load_image(image), [box])[0].text.replace(" ", "") == text.replace(" ", "")
    assert bool(widths) == bool(max_width_ratio) and sum(widths) <= max_width_ratio * (box.width + 8)


def test_small_text_adjacent_links_and_wrapped_buttons_are_segmented(render):
    image, boxes = render(
        """<div style="font: 10px Liberation Sans; width: 150px">Parcels leave the depot every morning and reach most towns
        by noon. See <a href=# id=a>prices</a> <a href=# id=b>routes</a> and our <a href=# id=c>local offices</a> for more.</div>
        <p><button id=d style="padding: 10px">Track<br>parcel</button></p>""",
        (400, 300),
    )
    screen = grounding.parse(image)
    assert [get_element_in_box(screen, boxes[name]).text for name in "abcd"] == [
        "prices",
        "routes",
        "local offices",
        "Track parcel",
    ]
    assert "Parcels leave the depot every morning and reach most towns by" in " ".join(e.text for e in screen.elements)


def test_link_is_not_split_at_a_descender_gap(render):
    lines = "".join(
        f"<p style='margin-left:{70 + n / 4}px'><a href=#>Reject</a> <a href=#>Reject</a>" for n in range(4)
    )
    image, _ = render(f"<style>a {{ color: #0b57d0 }}</style>{lines}")
    assert [e.text for e in grounding.parse(image).elements] == ["Reject"] * 8


def test_last_table_row_does_not_label_the_field_below(render):
    rows = "<tr><td>Depot<td>Leeds<tr><td>Weight<td>Heavy"
    image, boxes = render(f"<table width=170>{rows}</table><input id=f style='width: 170px; height: 22px'>")
    assert get_element_in_box(grounding.parse(image), boxes["f"]).text == ""


@pytest.mark.parametrize("font", ["15px sans-serif", "15px serif"])
def test_short_underlined_chinese_links_are_recognized(render, font):
    links = ["取消", "儲存", "上一页", "编辑", "回复", "删除"]
    image, _ = render(
        "".join(f'<a href=# style="display:inline-block;margin:18px 30px;font:{font}">{link}</a>' for link in links)
    )
    assert [e.text for e in grounding.parse(image).elements] == links


def test_chinese_lines_have_no_duplicated_characters(render):
    lines = ["会议改到周五，请大家提前准备。", "文件已经保存，歡迎隨時查看。", "11月7日，山區小學开学"]
    image, _ = render("".join(f"<p style='font: 16px/1.7 Noto Sans CJK SC; color: #555'>{line}" for line in lines * 4))
    assert "".join(e.text for e in grounding.parse(image).elements).replace(" ", "") == "".join(lines * 4)


ROW = """<p>Parcel {0} <input value="Leeds"> <input type=checkbox checked> Fragile <button>Track</button>
<svg width=20 height=20 viewBox="0 0 24 24" fill=none stroke=#333 stroke-width=2><circle cx=10 cy=10 r=6.5 /><path d="M15 15l6 6"/></svg>"""
PAGE = "<div style='columns: 3'>" + "".join(ROW.format(n) for n in range(100, 172)) + "</div>"
MENU = "<div style='position: fixed; left: {}px; top: {}px; background: #fff; border: 1px solid; padding: 20px'>Archive<br>Print</div>"


def test_incremental_parse_equals_full_parse(render):
    pages = [
        PAGE,
        PAGE + MENU.format(900, 500),
        PAGE + MENU.format(5, 5) + MENU.format(1800, 1000),
        PAGE.replace("171", "999"),
        "",
        PAGE,
    ]
    incremental_parser, frame = grounding.Parser("cpu"), np.empty((1078, 1918, 3), np.uint8)
    for page in pages:
        frame[:] = grounding.load_image(
            render(page, (1918, 1078))[0]
        )  # simulates a capture library that reuses its buffer
        expected = grounding.Parser("cpu").parse(frame).elements
        incremental_parser.parse(frame).elements.clear()
        assert incremental_parser.parse(frame).elements == expected and (len(expected) > 200) == bool(page)


def test_batched_ocr_equals_single_line_ocr(render):
    pixels = grounding.load_image(render(PAGE, (1918, 1078))[0])
    crops = [pixels[e.box.slices] for e in grounding.parse(pixels).elements]
    reader = CtcRecognizer(None, "cpu")
    assert reader.recognize_crops(crops) == [reader.recognize_crops([crop])[0] for crop in crops]


def test_batched_torch_parse_matches_onnx(render, monkeypatch):
    images = [render(ROW.format(n), size)[0] for n, size in ((1, (640, 200)), (22, (640, 200)), (333, (700, 150)))]
    onnx_screens = [grounding.parse(image, "cpu") for image in images]
    monkeypatch.setattr(parser, "choose_device", lambda device: "cpu:0")
    monkeypatch.setattr("grounding.inference.engines.open_session", None)
    for torch_screen, onnx_screen in zip(grounding.Parser().parse_many(images), onnx_screens, strict=True):
        assert [(e.kind, e.text) for e in torch_screen.elements] == [(e.kind, e.text) for e in onnx_screen.elements]
        assert np.array([e.point for e in torch_screen.elements]) == pytest.approx(
            np.array([e.point for e in onnx_screen.elements]), abs=2
        )
        assert {"search", "Fragile", "Track"} <= {e.text for e in torch_screen.elements}


def test_pillow_heif_is_imported_only_for_heif_input():
    code = """
import sys
from grounding import encode_png, load_image
import numpy as np
load_image(encode_png(np.zeros((8, 8, 3), np.uint8)))
print("pillow_heif" in sys.modules, load_image(sys.stdin.buffer.read()).shape)
"""
    heif_data = encode_image(Image.new("RGB", (64, 32)), "HEIF")
    assert subprocess.check_output([sys.executable, "-c", code], input=heif_data).strip() == b"False (32, 64, 3)"
