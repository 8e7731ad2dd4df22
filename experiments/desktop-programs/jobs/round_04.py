"""The programs of round 4."""

import zipfile

from jobs.common import CREATE_ARCHIVE, DIRECTORY, NOTES, SAVE, list_entries
from jobs.definition import (
    Job,
    Program,
    click,
    fill_field,
    has_pattern,
    has_text,
    press,
    type_text,
    wait_for,
)

PROGRAMS = {
    "gedit": Program(
        "GTK 3",
        "gedit notes.txt",
        "apples",
        files=NOTES,
        jobs=[
            Job(
                "Replace a word",
                click("several", count=2) + type_text("two") + click("Save"),
                has_text("notes.txt", "with two sails"),
            ),
            Job(
                "Find and replace",
                press("ctrl+h")
                + fill_field("Find", "apples")
                + fill_field("Replace with", "pears")
                + click("Replace All")
                + press("escape")
                + click("Save"),
                has_text("notes.txt", "red pears"),
            ),
            Job(
                "Make a word uppercase",
                click("maps", count=2) + click("maps", button="right") + click("Change Case", "All Upper Case", "Save"),
                has_text("notes.txt", "old MAPS"),
            ),
            Job(
                "Save a copy",
                click("Menu", "Save As…") + fill_field("Name", "copy.txt") + click("Save"),
                has_text("copy.txt", "blue boats"),
            ),
            Job(
                "Save a new document",
                click("New")
                + type_text("second document")
                + click("Save")
                + fill_field("Name", "~/new.txt")
                + click("Save"),
                has_text("new.txt", "second document"),
            ),
        ],
    ),
    "juffed": Program(
        "Qt 5",
        "juffed notes.txt",
        "apples",
        files=NOTES,
        jobs=[
            Job(
                "Replace a word",
                click("several", count=2) + type_text("two") + SAVE,
                has_text("notes.txt", "with two sails"),
            ),
            Job(
                "Append a line",
                click("old maps") + press("ctrl+end") + type_text("naïve 你好") + click("Save"),
                has_text("notes.txt", "naïve 你好"),
            ),
            Job(
                "Cut a word", click("boats", count=2) + click("Edit", "Cut") + SAVE, has_text("notes.txt", "blue  with")
            ),
            Job(
                "Make a word uppercase",
                click("maps", count=2) + click("Edit", "UPPER CASE") + SAVE,
                has_text("notes.txt", "old MAPS"),
            ),
            Job(
                "Save a copy",
                click("File", "Save as") + fill_field("File name", "copy.txt") + click("Save"),
                has_text("copy.txt", "red apples"),
            ),
        ],
    ),
    "abiword": Program(
        "GTK 3",
        "abiword notes.abw",
        "apples",
        files=NOTES,
        setup_command="abiword --to=abw notes.txt",
        jobs=[
            Job(
                "Replace a word",
                click("several", count=2) + type_text("two") + SAVE,
                has_pattern("notes.abw", "(?<![a-z])two"),
            ),
            Job(
                "Make a word bold",
                click("maps", count=2) + click("Bold") + SAVE,
                has_pattern("notes.abw", "font-weight:bold[^>]*>maps"),
            ),
            Job(
                "Find and replace",
                click("Edit", "Replace")
                + fill_field("Find what", "apples")
                + fill_field("Replace with", "pears")
                + click("Replace All", "OK", "Close")
                + SAVE,
                has_pattern("notes.abw", "pears"),
            ),
            Job("Center a paragraph", click("boats", "Center") + SAVE, has_pattern("notes.abw", "text-align:center")),
            Job(
                "Save a copy",
                click("File", "Save a Copy") + fill_field("Name", "~/copy.abw", submit=True),
                has_pattern("copy.abw", "boats"),
            ),
        ],
    ),
    "engrampa": Program(
        "GTK 3",
        "engrampa files.zip",
        "alpha",
        files=DIRECTORY,
        setup_command=CREATE_ARCHIVE,
        jobs=[
            Job(
                "Rename an entry",
                click("alpha.txt", "Edit", "Rename…") + fill_field(None, "first.txt") + click("Rename"),
                lambda home: "first.txt" in list_entries(home),
            ),
            Job(
                "Delete an entry",
                click("gamma.txt", "Edit", "Delete") + click("Delete"),
                lambda home: "gamma.txt" not in list_entries(home),
            ),
            Job(
                "Save a copy",
                click("Archive", "Save As…")
                + fill_field("Name", "copy.zip")
                + click("Create")
                + wait_for("successfully")
                + click("Close"),
                lambda home: zipfile.is_zipfile(home / "copy.zip"),
            ),
            Job(
                "Extract the selected entry",
                click("beta.txt", "Extract", "Selected files", "Extract") + wait_for("completed") + click("Close"),
                has_text("beta.txt", "beta"),
            ),
            Job(
                "Extract all entries", click("Archive", "Extract…", "All files", "Extract"), has_text("old.txt", "old")
            ),
        ],
    ),
}
