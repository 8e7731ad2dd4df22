"""An idle page's pixels are not polled, so the activity tracker must detect all asynchronous work."""

import time

import pytest
from support.mcp_client import start_server

ASYNC_SCRIPTS = {
    "a timer": "setTimeout(show, 70)",
    "an interval": "let n = 0; const id = setInterval(() => ++n > 2 && (clearInterval(id), show()), 25)",
    "frames": "let n = 0; (function next() { ++n > 4 ? show() : requestAnimationFrame(next) })()",
    "a fetch": "fetch('/slow').then(r => r.text()).then(show)",
    "a request": "const r = new XMLHttpRequest(); r.open('GET', '/slow'); r.onload = show; r.send()",
    "a script": "const s = document.createElement('script'); s.src = '/slow'; s.onload = s.onerror = show; document.head.append(s)",
    "a worker": "worker.postMessage(1)",
    "an animation": "out.animate({ opacity: [1, 0.99] }, 70).onfinish = show",
    "a shadow": "out.attachShadow({ mode: 'closed' }).appendChild(document.createElement('slot')).animate({ opacity: [1, 0.99] }, 70).onfinish = show",
    "a navigation": "location = '/Arrived'",
}
PAGE = """<p id=out>Waiting</p><button onclick="{}">Go</button><script>
    function show() {{ out.textContent = 'Arrived' }}
    const worker = new Worker(URL.createObjectURL(new Blob(['onmessage = () => setTimeout(postMessage, 60, 1)'])));
    worker.onmessage = show</script>"""


@pytest.fixture(scope="module")
def browser():
    with start_server("--surface", "browser") as client:
        yield client


@pytest.mark.parametrize("mechanism", ASYNC_SCRIPTS)
def test_click_result_includes_async_update(browser, site, mechanism):
    browser("open", url=site.add_page(PAGE.format(ASYNC_SCRIPTS[mechanism])))
    time.sleep(0.2)  # for the page to become idle after loading
    assert "Arrived" in browser("click", target="Go")


def test_repaint_invalidates_cached_capture(browser, site):
    paint = "const pen = c.getContext('2d'); pen.fillStyle = 'red'; setTimeout(() => (pen.fillRect(0, 0, 2, 2), record(1)), 1500)"
    browser(
        "open",
        url=site.add_page(
            f"<body style='margin: 0'><canvas id=c width=9 height=9 style='display: block'></canvas><script>{paint}</script>"
        ),
    )
    assert browser.capture_image().getpixel((1, 1)) == (255, 255, 255)
    while not site.records:
        browser.capture_image()
    time.sleep(0.1)
    assert browser.capture_image().getpixel((1, 1)) == (255, 0, 0)


def test_activity_tracker_preserves_page_behavior(browser, site):
    script = """addEventListener('unhandledrejection', () => record('unhandled')); fetch('about:nothing');
        fetch('/ok').then(r => r.text()).then(text => record([text.includes('This is ok'), setTimeout.name, fetch.length]))"""
    browser("open", url=site.add_page(f"<script>{script}</script>"))
    assert sorted(map(str, site.records)) == ["[True, 'setTimeout', 1]", "unhandled"]


def test_phrase_target_waits_for_stability_with_observe_none(site):
    page = """<button onclick="record('first'); setTimeout(() => this.onclick = () => record('second'), 60)">Next</button>"""
    with start_server("--surface", "browser", "--observe", "none") as client:
        client("open", url=site.add_page(page))
        client("click", target="Next")
        client("click", target="Next")
    assert site.records == ["first", "second"]
