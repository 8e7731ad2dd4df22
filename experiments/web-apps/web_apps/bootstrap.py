"""A Bootstrap form with Choices selects, a read-only flatpickr field, an accordion and a modal dialog."""

from hosting import serve_page
from jobs import (
    App,
    Job,
    click_on,
    expect_state,
    press_keys,
    type_into,
)

AGENDA = "1. Budget (Q2)\n2. Hiring"
BOOK = [click_on("Book"), click_on("Confirm")]

JOBS = [
    Job(
        "Book a room in the Nairobi office.",
        [click_on("Berlin", "combobox"), click_on("Nairobi", 'option "Nairobi'), *BOOK],
        expect_state(office="Nairobi"),
    ),
    Job(
        "Book a room with a camera and a whiteboard.",
        [
            click_on("Equipment", ": Equipment >> combobox"),
            click_on("Camera", 'option "Camera'),
            click_on("Whiteboard", 'option "Whiteboard'),
            press_keys("escape", "Escape"),
            *BOOK,
        ],
        expect_state(equipment=["Camera", "Whiteboard"]),
    ),
    Job(
        "Book a room for 18 March 2027.",
        [click_on("Date", 'textbox "Date'), click_on("18", "March 18, 2027"), *BOOK],
        expect_state(date="2027-03-18"),
    ),
    Job(f"Book a room with this agenda:\n{AGENDA}", [type_into("Agenda", AGENDA), *BOOK], expect_state(agenda=AGENDA)),
    Job(
        "Book a room with catering, which is under Extras.",
        [click_on("Extras"), click_on("Catering"), *BOOK],
        expect_state(catering="on"),
    ),
]
APP = App(
    2,
    serve_page("bootstrap.html"),
    JOBS,
    npm_packages=(
        "bootstrap@5.3.9",
        "choices.js@11.2.4",
        "flatpickr@4.6.13",
    ),
)
