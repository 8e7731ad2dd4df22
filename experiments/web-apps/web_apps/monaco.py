"""Monaco with a Python file, and with its default auto-indent, bracket closing and suggestions."""

from hosting import serve_page
from jobs import (
    App,
    Call,
    Job,
    Step,
    click_on,
    expect_state,
    peer_click,
    peer_press,
    peer_type,
    press_keys,
    type_into,
    wait_for,
)

INITIAL = "timeout = 30\nretries = 3\nprint(timeout, retries)\n"
FUNCTION = 'def get_total(rows):\n    if not rows:\n        return [0]\n    return [sum(r["n"] for r in rows)]'
EDITOR = 'textbox "Code editor'
FOCUS = peer_click(r"- code\b")
READY = wait_for("retries")

JOBS = [
    Job(
        f"Replace the file's content with this function:\n{FUNCTION}",
        [
            READY,
            type_into(
                "Code editor",
                FUNCTION,
                [
                    FOCUS,
                    *peer_press("Control+a"),
                    peer_type(EDITOR, "def get_total(rows):\nif not rows:\nreturn [0]\n", slowly=True),
                    *peer_press("Backspace"),
                    peer_type(EDITOR, 'return [sum(r["n"] for r in rows)]', slowly=True),
                ],
                clear=True,
            ),
        ],
        expect_state(code=FUNCTION),
    ),
    Job(
        'Add the line limits = {"cpu": [1, 2]} at the end.',
        [
            READY,
            click_on("Code editor", FOCUS.lookup),
            press_keys("ctrl+end", "Control+End"),
            type_into(None, 'limits = {"cpu": [1, 2]}', [peer_type(EDITOR, 'limits = {"cpu": [1, 2]}', slowly=True)]),
        ],
        expect_state(code=INITIAL + 'limits = {"cpu": [1, 2]}'),
    ),
    Job(
        "Replace every timeout with deadline.",
        [
            READY,
            click_on("Code editor", FOCUS.lookup),
            press_keys("ctrl+h", "Control+h"),
            type_into("the Find field", "timeout", 'textbox "Find"', clear=True),
            type_into("the Replace field", "deadline", 'textbox "Replace"'),
            click_on("Replace All", 'button "Replace All'),
        ],
        expect_state(code=INITIAL.replace("timeout", "deadline")),
    ),
    Job(
        "Comment out the line that sets retries.",
        [
            READY,
            Step(Call("click", {"target": "retries = 3"}), [FOCUS, *peer_press("Control+Home", "ArrowDown")]),
            press_keys("ctrl+/", "Control+/"),
        ],
        expect_state(code=INITIAL.replace("retries =", "# retries =")),
    ),
    Job(
        "Convert the whole file to uppercase with the command palette.",
        [
            READY,
            click_on("Code editor", FOCUS.lookup),
            press_keys("ctrl+a f1", "Control+a", "F1"),
            type_into(None, "uppercase", [peer_type(r"(combobox|textbox) .*\[active\]", ">uppercase")]),
            click_on("Transform to Uppercase", 'option "Transform to Uppercase'),
        ],
        expect_state(code=INITIAL.upper()),
    ),
]
APP = App(1, serve_page("monaco.html"), JOBS, npm_packages=("monaco-editor@0.58.0",))
