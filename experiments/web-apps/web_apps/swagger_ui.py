"""Swagger UI for a local API that records its requests."""

from hosting import serve_page
from jobs import (
    App,
    Job,
    Step,
    click_on,
    expect_state,
    select_option,
    type_into,
    wait_for,
)

BODY = '{\n  "title": "Dune",\n  "tags": ["sf", "classic"]\n}'


def execute_operation(summary: str, *steps: Step) -> list[Step]:
    return [click_on(summary), click_on("Try it out"), *steps, click_on("Execute"), wait_for("Server response")]


JOBS = [
    Job(
        "Fetch book 17.",
        execute_operation("Get one book", type_into("bookId", "17")),
        expect_state(api_requests=[["GET", "/api/books/17", "", None]]),
    ),
    Job(
        "List the poetry books.",
        execute_operation("List books", select_option("genre", "poetry", "genre >> combobox")),
        expect_state(api_requests=[["GET", "/api/books?genre=poetry", "", None]]),
    ),
    Job(
        f"Add this book:\n{BODY}",
        execute_operation("Add a book", type_into("Request body", BODY, "textbox", clear=True)),
        expect_state(api_requests=[["POST", "/api/books", BODY, None]]),
    ),
    Job(
        "Delete book 4.",
        execute_operation("Remove a book", type_into("bookId", "4")),
        expect_state(api_requests=[["DELETE", "/api/books/4", "", None]]),
    ),
    Job(
        "Authorize with the key demo-123, and list the loans.",
        [
            click_on("Authorize"),
            type_into("Value", "demo-123", "textbox"),
            click_on("Authorize below Value", 'button "Apply credentials"'),
            click_on("the Close button", 'button "Close"'),
            *execute_operation("List loans"),
        ],
        expect_state(api_requests=[["GET", "/api/loans", "", "demo-123"]]),
    ),
]
APP = App(1, serve_page("swagger_ui.html"), JOBS, npm_packages=("swagger-ui-dist@5.36.0",))
