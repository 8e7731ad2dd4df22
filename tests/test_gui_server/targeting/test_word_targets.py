from gui_server import Browser

EDITOR = """<div contenteditable spellcheck=false style="font: 16px/24px monospace; outline: 0"
    ondblclick="record(getSelection().toString())">Notes from a long trip to the north<br>we crossed several borders by night"""


def test_double_click_selects_the_named_word(site):
    with Browser(headless=True, sight="pixels") as browser:
        browser.open(site.add_page(EDITOR))
        for word in ("several", "Notes", "night"):
            browser.click(word, count=2)
    assert site.records == ["several", "Notes", "night"]
