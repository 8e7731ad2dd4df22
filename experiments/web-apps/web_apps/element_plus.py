"""A form of Element Plus components that is taller than the viewport."""

from hosting import serve_page
from jobs import (
    App,
    Job,
    click_on,
    expect_state,
    type_into,
)

CREATE = click_on("Create")

JOBS = [
    Job(
        "Create a campaign named Spring sale with a budget of 2500.",
        [type_into("Title", "Spring sale"), type_into("Budget", "2500", clear=True), CREATE],
        expect_state(title="Spring sale", budget=2500),
    ),
    Job(
        "Create a podcast campaign.",
        [click_on("Channel", ": Select$"), click_on("Podcast"), CREATE],
        expect_state(channel="Podcast"),
    ),
    Job(
        "Create a campaign that launches on 23 March 2027.",
        [click_on("Launch date", 'combobox "Launch date'), click_on("23"), CREATE],
        expect_state(launch="2027-03-23"),
    ),
    Job(
        "Create a campaign for students and teachers.",
        [
            click_on("Students", ": Students$"),
            click_on("Teachers", ": Teachers$"),
            click_on("Add", 'button "Add'),
            CREATE,
        ],
        expect_state(audience=["Students", "Teachers"]),
    ),
    Job(
        "Create a published campaign of high priority.",
        [click_on("High", ": High$"), click_on("Published", 'switch "Published" >> cursor=pointer'), CREATE],
        expect_state(priority="High", published=True),
    ),
]
APP = App(
    3,
    serve_page("element_plus.html"),
    JOBS,
    npm_packages=(
        "element-plus@2.14.9",
        "vue@3.5.49",
    ),
)
