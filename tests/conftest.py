import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright
from support.web_site import Site
from support.x_display import Display

from grounding import find_chromium

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def _site():
    site = Site()
    yield site
    site.close()


@pytest.fixture
def site(_site):
    _site.records.clear()
    return _site


@pytest.fixture
def display(tmp_path):
    display = Display(tmp_path)
    yield display
    display.close()


@pytest.fixture(scope="session")
def chromium():
    with sync_playwright() as playwright:
        return find_chromium(playwright)


@pytest.fixture(scope="module")
def render(chromium):
    """HTML to a screenshot, and the box of each element that has an id."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)

        def render(html, size=(1280, 720), scale=1):
            page = browser.new_page(viewport={"width": size[0], "height": size[1]}, device_scale_factor=scale)
            page.set_content(f"<!doctype html><body style='font: 15px sans-serif'>{html}")
            boxes = page.evaluate("""() => Object.fromEntries([...document.querySelectorAll('[id]')].map(e => {
                const r = e.getBoundingClientRect();
                return [e.id, [r.left, r.top, r.right, r.bottom].map(v => Math.round(v * devicePixelRatio))];
            }))""")
            image = page.screenshot()
            page.close()
            return image, boxes

        yield render
