"""Tabulator with pagination, and with number, list and date editors."""

from hosting import serve_page
from jobs import (
    App,
    Job,
    click_on,
    expect_state,
    peer_type,
    type_into,
    wait_for,
)

JOBS = [
    Job(
        "Set Chen's hours to 38.",
        [
            click_on("Hours in the row of Chen", 'gridcell "22"'),
            type_into(None, "38", "spinbutton", clear=True, submit=True),
        ],
        expect_state(edits=[["Chen", "hours", 38]]),
    ),
    Job(
        "Move Emil to Finance.",
        [click_on("Support in the row of Emil", 'gridcell "Emil" >> gridcell "Support"'), click_on("Finance")],
        expect_state(edits=[["Emil", "team", "Finance"]]),
    ),
    Job(
        "On the next page, set Keiko's hours to 16.",
        [
            click_on("Next", 'button "Next'),
            click_on("Hours in the row of Keiko", 'gridcell "30"'),
            type_into(None, "16", "spinbutton", clear=True, submit=True),
        ],
        expect_state(edits=[["Keiko", "hours", 16]]),
    ),
    Job(
        "Change Bruno's start date to 4 May 2026.",
        [click_on("2026-02-11"), type_into(None, "2026-05-04", r"textbox.*\[active\]", submit=True)],
        expect_state(edits=[["Bruno", "start", "2026-05-04"]]),
    ),
    Job(
        "Filter the names by Luc, and select Luca.",
        [
            type_into("Filter names", "Luc", [peer_type("searchbox|textbox", "Luc", slowly=True)]),
            wait_for("Luca"),
            click_on("the checkbox in the row of Luca", "checkbox"),
        ],
        expect_state(filters=["Luc"], selected=["Luca"]),
    ),
]
APP = App(2, serve_page("tabulator.html"), JOBS, npm_packages=("tabulator-tables@6.7.1",))
