"""A form of MUI components that is taller than the viewport."""

from hosting import serve_page
from jobs import (
    App,
    Job,
    click_on,
    expect_state,
    type_into,
)

SAVE = click_on("Save")

JOBS = [
    Job(
        "Change my name to Ada Lovelace, and write Mathematician and London on two lines as my biography.",
        [type_into("Full name", "Ada Lovelace", clear=True), type_into("Biography", "Mathematician\nLondon"), SAVE],
        expect_state(name="Ada Lovelace", bio="Mathematician\nLondon"),
    ),
    Job(
        "Make my role Editor.",
        [click_on("Role", 'combobox "Role'), click_on("Editor"), SAVE],
        expect_state(role="Editor"),
    ),
    Job(
        "Set my country to New Zealand, and my skills to Python and SQL.",
        [
            type_into("Country", "New"),
            click_on("New Zealand"),
            click_on("Skills", 'combobox "Skills'),
            click_on("Python"),
            type_into("Skills", "SQ"),
            click_on("SQL"),
            SAVE,
        ],
        expect_state(country="New Zealand", skills=["Python", "SQL"]),
    ),
    Job(
        "Set the alert volume to 70.",
        [type_into("Alert volume", "70", 'slider "Alert volume'), SAVE],
        expect_state(volume=70),
    ),
    Job(
        "Choose the Team plan, turn on the weekly digest and accept the terms.",
        [click_on("Team"), click_on("Weekly digest"), click_on("I accept the terms"), SAVE],
        expect_state(plan="Team", digest=True, terms=True),
    ),
]
APP = App(
    1,
    serve_page("mui.jsx"),
    JOBS,
    npm_packages=(
        "@mui/material@9.6.0",
        "@emotion/react@11.14.0",
        "@emotion/styled@11.14.1",
        "react@19.3.1",
        "react-dom@19.3.1",
        "esbuild@0.28.2",
    ),
)
