"""The OmniParser API as server and as backend, and VLM backends against a mock provider."""

import base64
import io
import json
import re

import httpx2
import pytest
from PIL import Image
from support.fake_provider import Provider, extract_text
from support.mcp_client import find_red_dot, start_server
from support.processes import HEADLESS_ENV, run_cli, start_listener

import grounding
from grounding.annotation import draw_marks

PAGE = """<body style="font:15px sans-serif;margin:40px"><p><label>Email <input></label></p>
<p><button id=save onclick="record('save')">Save draft</button> <button id=send onclick="record('send')">Send now</button></p>
<p>First <button onclick="record(1)">Remove</button></p><p>Second <button onclick="record(2)">Remove</button></p>
<div id=dot onclick="record('dot')" style="position:fixed;left:900px;top:500px;width:6px;height:6px;background:red"></div>"""


@pytest.fixture(scope="module")
def screenshot(render, tmp_path_factory):
    image, boxes = render(PAGE, (1920, 1080))
    path = tmp_path_factory.mktemp("shot") / "shot.png"
    path.write_bytes(image)
    x1, y1, x2, y2 = boxes["send"]
    case = {"img_filename": "shot.png", "bbox": [x1, y1, x2 - x1, y2 - y1], "data_type": "text", "data_source": "web"}
    path.with_name("labels.json").write_text(
        json.dumps([case | {"instruction": text} for text in ("Send now", "dispatch")])
    )
    return path, boxes


@pytest.fixture(scope="module")
def api_url(tmp_path_factory):
    with start_listener(tmp_path_factory.mktemp("api"), "api") as (url, *_):
        yield url


def decode_image(data):
    return Image.open(io.BytesIO(base64.b64decode(data))).convert("RGB")


def parse_request(request):
    image, text = request["messages"][-1]["content"]
    return decode_image(image["image_url"]["url"].partition(",")[2]), text["text"]


def test_api_response_matches_omniparser_schema(api_url, screenshot):
    path, boxes = screenshot
    assert httpx2.get(api_url.replace("parse", "probe")).json() == {"message": "Omniparser API ready"}
    reply = httpx2.post(api_url, json={"base64_image": base64.b64encode(path.read_bytes()).decode()}, timeout=60).json()
    items = reply.pop("parsed_content_list")
    assert set(reply) == {"som_image_base64", "latency"} and reply["latency"] > 0
    assert all(set(item) == {"type", "bbox", "interactivity", "content", "source"} for item in items)
    by_content = {item["content"]: item for item in items}
    assert (by_content["Email"]["type"], by_content["Email"]["interactivity"]) == ("text", False)
    assert (by_content["Email field"]["type"], by_content["Send now"]["interactivity"]) == ("icon", True)
    pixels = [
        grounding.Box(*(round(value * length) for value, length in zip(item["bbox"], (1920, 1080) * 2, strict=True)))
        for item in items
    ]
    assert pixels[items.index(by_content["Send now"])] == pytest.approx(boxes["send"], abs=4)
    # Clients use the number of a mark as a list index.
    kinds = {e.box: e.kind for e in grounding.parse(path).elements}
    marks = [grounding.Element(n, kinds[box], "", box, box.center, 1) for n, box in enumerate(pixels)]
    assert (
        decode_image(reply["som_image_base64"]).tobytes()
        == draw_marks(Image.open(path).convert("RGB"), marks).tobytes()
    )


def test_api_rejects_invalid_requests(api_url):
    for body, cause in (
        ({"image": "x"}, "base64_image"),
        ({"base64_image": "abc"}, "base64"),
        ({"base64_image": "JVBERg=="}, "not an image"),
    ):
        response = httpx2.post(api_url, json=body)
        assert response.status_code == 422 and cause in response.json()["detail"]
    assert httpx2.post(api_url, content=b" " * (65 << 20)).status_code == 413
    assert httpx2.post(api_url, json={}, headers={"Host": "other.example"}).status_code == 421
    assert httpx2.post(api_url, json={}, headers={"Origin": "https://other.example"}).status_code == 403


def test_api_requires_token_on_non_loopback_host(tmp_path, screenshot):
    with start_listener(tmp_path, "api", "--host", "0.0.0.0") as (url, *_):
        backend = f"omniparser:{url.replace('0.0.0.0', '127.0.0.1')}?key=hunter2"
        unauthorized = run_cli("parse", screenshot[0], "--backend", backend)
        assert "returned HTTP 401" in unauthorized.stderr and "hunter2" not in unauthorized.stderr
        assert (
            '"Send now"'
            in run_cli(
                "parse", screenshot[0], "--backend", backend, env=HEADLESS_ENV | {"OMNIPARSER_TOKEN": "sesame"}
            ).stdout
        )


def test_server_uses_omniparser_backend(api_url, site):
    with start_server("--sight", "pixels", "--backend", f"omniparser:{api_url.removesuffix('/parse/')}") as client:
        assert 'icon "Email field"' in client("open", url=site.add_page(PAGE))
        client("click", target="Send now")
    assert site.records == ["send"]


@pytest.mark.parametrize(
    ("name", "format_reply"),
    [
        ("UI-TARS-1.5-7B", lambda x, y, w, h: f"Action: click(start_box='({x},{y})')"),
        ("UI-TARS-7B-DPO", lambda x, y, w, h: f"({1000 * x // w},{1000 * y // h})"),
        ("Qwen3-VL-4B", lambda x, y, w, h: json.dumps([{"point_2d": [1000 * x // w, 1000 * y // h], "label": "dot"}])),
        ("own#unit-yx", lambda x, y, w, h: f"[{y / h:.3f}, {x / w:.3f}]"),
    ],
)
def test_vlm_backend_parses_model_coordinate_format(screenshot, monkeypatch, name, format_reply):
    def respond_with_point(request):
        image, _ = parse_request(request)
        assert "TARS" not in name or (
            image.width % 28 == image.height % 28 == 0 and image.width * image.height <= 1280 * 28 * 28
        )
        return format_reply(*find_red_dot(image), *image.size)

    with Provider(respond_with_point, "none", "(5000, 5000)") as provider:
        for variable, value in provider.env.items():
            monkeypatch.setenv(variable, value)
        screen = grounding.parse(screenshot[0], backend=f"openai:{name}")
        (best,) = screen.locate("the red dot")
        assert best.sure == bool(best.element.id) and best.point == pytest.approx((903, 503), abs=3)
        assert screen.locate("a unicorn") == screen.locate("the moon") == []


def create_mark_responder(text):
    return lambda request: re.search(rf'^(\d+)\. button "{text}"', parse_request(request)[1], re.MULTILINE)[1]


def test_assist_backend_sends_request_only_without_sure_match(site):
    with (
        Provider(create_mark_responder("Send now"), "0", "1 or 2") as provider,
        start_server("--backend", "assist:openai:m", env=HEADLESS_ENV | provider.env) as client,
    ):
        client("open", url=site.add_page(PAGE))
        client("click", target="Save draft")
        assert "More than one" in client.expect_error("click", target="the Remove button")
        assert provider.requests == []
        client("click", target="dispatch")
        for _ in range(2):
            assert "No input was sent" in client.expect_error("click", target="a unicorn")
        assert "script has ended" in client.expect_error("click", target="a unicorn")
    assert site.records == ["save", "send"]


def test_server_does_not_click_vlm_point_outside_detected_elements(site):
    with (
        Provider(lambda request: str(find_red_dot(parse_request(request)[0]))) as provider,
        start_server("--backend", "openai:m", env=HEADLESS_ENV | provider.env) as client,
    ):
        client(
            "open",
            url=site.add_page(
                PAGE.replace(
                    "<div id=dot onclick=\"record('dot')\"",
                    "<script>onclick = e => record(e.target.id)</script><div id=dot",
                )
            ),
        )
        message = client.expect_error("click", target="the red dot")
        assert site.records == []
        x, y = re.search(r'\[0\] icon "" \((\d+),(\d+)\)', message).groups()
        client("click", x=x, y=y)
    assert site.records == ["dot"]


def test_assist_backend_sends_element_list_to_text_only_model(screenshot, monkeypatch):
    def choose_second_row(request):
        return re.search(r'^(\d+)\. button "Remove".*row="Second"', extract_text(request), re.MULTILINE)[1]

    for name, rejection_count in (("blind", 1), ("blind#text", 0)):
        with Provider(choose_second_row, "0", blind=True) as provider:
            for variable, value in provider.env.items():
                monkeypatch.setenv(variable, value)
            screen = grounding.parse(screenshot[0], backend=f"assist:openai:{name}")
            best = screen.locate("get rid of the latter entry")[0]
            assert best.sure and best.element == [e for e in screen.elements if e.text == "Remove"][1]
            assert not screen.locate("a unicorn")[0].sure and len(provider.refusals) == rejection_count


def test_eval_compares_backends(api_url, screenshot):
    labels, backends = (
        screenshot[0].with_name("labels.json"),
        ["clicksight", f"omniparser:{api_url}", "openai:m", "assist:openai:m"],
    )
    with Provider("(1, 1)", "(1, 1)", create_mark_responder("Send now")) as provider:
        process = run_cli("eval", labels, *(f"--backend={name}" for name in backends), env=HEADLESS_ENV | provider.env)
    rows = {row[1].partition(":1")[0]: row for row in map(str.split, process.stdout.splitlines()) if row[0] == "all"}
    assert list(rows) == ["clicksight", "omniparser", "openai:m", "assist:openai:m"], process.stderr
    assert [row[7] for row in rows.values()] == ["50.0%", "50.0%", "0.0%", "100.0%"]  # sure
    assert "openai:m against clicksight" in process.stdout
    assert [rows[name][3] for name in backends[2:]] == ["0.0%", "100.0%"]  # accuracy
    assert "backend must be" in run_cli("serve", "--backend", "tesseract").stderr
