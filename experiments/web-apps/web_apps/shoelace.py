"""A form of Shoelace web components, whose controls are in shadow roots."""

from hosting import serve_page
from jobs import (
    App,
    Job,
    click_on,
    expect_state,
    type_into,
)

SCRIPT = 'if [ -f Makefile ]; then\n  make "${TARGET}"\nfi'
APPLY = click_on("Apply")

JOBS = [
    Job(
        f"Rename the project to Atlas, and set this build script:\n{SCRIPT}",
        [type_into("Project name", "Atlas", clear=True), type_into("Build script", SCRIPT), APPLY],
        expect_state(project="Atlas", script=SCRIPT),
    ),
    Job(
        "Change the region to Oceania.",
        [click_on("Region", 'combobox "Region'), click_on("Oceania"), APPLY],
        expect_state(region="Oceania"),
    ),
    Job(
        "Set the expiry date to 30 June 2027.",
        [type_into("Expiry date", "2027-06-30"), APPLY],
        expect_state(expiry="2027-06-30"),
    ),
    Job("Use 6 workers.", [type_into("Workers", "6", "slider"), APPLY], expect_state(workers="6")),
    Job(
        "Under Advanced, turn on the build cache and set the log level to Debug.",
        [click_on("Advanced"), click_on("Build cache", ": Build cache$"), click_on("Debug"), APPLY],
        expect_state(cache="on", level="Debug"),
    ),
]
APP = App(3, serve_page("shoelace.html"), JOBS, npm_packages=("@shoelace-style/shoelace@2.20.1",))
