"""A script's `expect`, in a real browser."""

import pytest

from grounding import Box, Element, Point
from gui_server import ActionError, Browser
from gui_server.actions.expectations import contains_words

PAGE = """<p id=note>Working</p><p hidden>Hidden text</p><p><label>City <input value="Oslo"></label>
<p><label>Notes <input placeholder="Optional"></label><p><label>Password <input type=password value=hunter2></label>
<p><label>Size <select><option>Small<option selected>Large</select></label><p><label><input type=checkbox checked> Gift</label>
<p><button onclick="setTimeout(() => note.textContent = 'Finished', 1200)">Start</button>
<p style="margin-top: 2000px">Footer <label>Code <input value="X1"></label>"""


def test_expectations_wait_for_their_condition_or_fail(site):
    with Browser(headless=True) as browser:
        browser.open(site.add_page(PAGE))
        browser.click("Start")
        browser.expect("Finished").to_be_visible()
        browser.expect("Footer").to_be_visible()
        for text in ("Working", "Hidden text"):
            browser.expect(text).to_be_gone()
        browser.expect("Gift").to_be_checked()
        for label, value in (("City", "Oslo"), ("Notes", ""), ("Size", "Large"), ("Code", "X1")):
            browser.expect(label).to_have_value(value)
        for phrase, method, arguments, message in (
            ("Hidden text", "to_be_visible", (), "is not visible"),
            ("Finished", "to_be_gone", (), "is still visible"),
            ("City", "to_have_value", ("Osl",), 'has the value "Oslo", not "Osl"'),
            ("Password", "to_have_value", ("x",), "has another value"),
            ("Start", "to_have_value", ("",), "has no value"),
            ("Unicorn", "to_have_value", ("",), "matches no element"),
            ("Gift", "to_be_checked", (False,), "is checked"),
        ):
            with pytest.raises(AssertionError, match=message):
                getattr(browser.expect(phrase, timeout=0), method)(*arguments)
        with pytest.raises(ActionError, match="phrase"):
            browser.expect(" ").to_be_gone()


@pytest.mark.parametrize(
    ("texts", "phrase", "expected"),
    [
        (["Total:", "5"], "total: 5", True),
        (["Total: 5.", "2 items"], "Total: 5", True),
        (["已保存文件"], "保存", True),
        (["Total: 50"], "Total: 5", False),
        (["Total: 5.5", "-5"], "5", False),
        (["Unsaved"], "Saved", False),
    ],
)
def test_text_matches_only_whole_words(texts, phrase, expected):
    assert (
        contains_words([Element(1, "text", text, Box(0, 0, 1, 1), Point(0, 0), 1) for text in texts], phrase)
        == expected
    )
