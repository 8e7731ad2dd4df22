"""Quill with its default toolbar, and with autoformatting of lists."""

from hosting import serve_page
from jobs import (
    App,
    Job,
    click_on,
    expect_state,
    peer_click,
    peer_press,
    peer_type,
    press_keys,
    type_into,
)

LITERAL = "1. Call Ada\n- bring the keys\n[ ] book a room"
SELECT_ALL = [click_on("Draft agenda"), press_keys("ctrl+a", "Control+a")]
EDITOR = "- paragraph"

JOBS = [
    Job(
        f"Replace the draft with exactly this plain text:\n{LITERAL}",
        [
            type_into(
                "Draft agenda",
                LITERAL,
                [peer_click(EDITOR), *peer_press("Control+a", "Backspace"), peer_type(EDITOR, LITERAL)],
                clear=True,
            )
        ],
        expect_state(operations=[{"insert": LITERAL + "\n"}]),
    ),
    Job(
        "Make the text bold.",
        [*SELECT_ALL, click_on("Bold", 'button "bold"')],
        expect_state(operations=[{"insert": "Draft agenda", "attributes": {"bold": True}}, {"insert": "\n"}]),
    ),
    Job(
        "Turn the line into a level 2 heading.",
        [click_on("Draft agenda"), click_on("Normal"), click_on("Heading 2")],
        expect_state(operations=[{"insert": "Draft agenda"}, {"insert": "\n", "attributes": {"header": 2}}]),
    ),
    Job(
        "Link the text to https://example.com/agenda.",
        [
            *SELECT_ALL,
            click_on("Link", 'button "link"'),
            type_into(None, "https://example.com/agenda", r"textbox.*\[active\]", clear=True),
            click_on("Save", r"Save"),
        ],
        expect_state(
            operations=[
                {"insert": "Draft agenda", "attributes": {"link": "https://example.com/agenda"}},
                {"insert": "\n"},
            ]
        ),
    ),
    Job(
        "Below the line, add a bulleted list of Budget and Hiring.",
        [
            click_on("Draft agenda"),
            press_keys("end enter", "End", "Enter"),
            click_on("bullet list", 'button "list: bullet"'),
            type_into(None, "Budget\nHiring", [peer_type(r"\[active\]", "Budget\nHiring", slowly=True)]),
        ],
        expect_state(
            operations=[
                {"insert": "Draft agenda\nBudget"},
                {"insert": "\n", "attributes": {"list": "bullet"}},
                {"insert": "Hiring"},
                {"insert": "\n", "attributes": {"list": "bullet"}},
            ]
        ),
    ),
]
APP = App(1, serve_page("quill.html"), JOBS, npm_packages=("quill@2.0.3",))
