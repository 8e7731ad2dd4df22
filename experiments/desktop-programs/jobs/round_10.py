"""The programs of round 10."""

from jobs.common import DIRECTORY, NOTES, SAVE
from jobs.definition import (
    Job,
    Program,
    click,
    fill_field,
    has_text,
    is_moved,
    press,
    type_text,
)

PROGRAMS = {
    "caja": Program(
        "GTK 3",
        "caja --no-desktop files",
        "alpha",
        files=DIRECTORY | {".config/caja/.keep": ""},
        jobs=[
            Job(
                "Rename a file",
                click("alpha.txt", button="right") + click("Rename...") + fill_field(None, "first.txt", submit=True),
                is_moved("files/alpha.txt", "files/first.txt"),
            ),
            Job(
                "Create a directory",
                click("File", "Create Folder") + fill_field(None, "reports", submit=True),
                lambda home: (home / "files/reports").is_dir(),
            ),
            Job(
                "Duplicate a file",
                click("beta.txt", "Edit", "Duplicate"),
                lambda home: len(list(home.glob("files/beta*"))) == 2,
            ),
            Job(
                "Delete a file",
                click("gamma.txt") + press("shift+delete") + click("Delete"),
                lambda home: not (home / "files/gamma.txt").exists(),
            ),
            Job(
                "Move a file into a directory",
                click("beta.txt", "Edit", "Cut") + click("archive", count=2) + click("Edit", "Paste"),
                is_moved("files/beta.txt", "files/archive/beta.txt"),
            ),
        ],
    ),
    "kwrite": Program(
        "Qt 5",
        "kwrite notes.txt",
        "apples",
        files=NOTES,
        jobs=[
            Job(
                "Replace a word",
                click("several", count=2) + type_text("два") + click("Save"),
                has_text("notes.txt", "with два sails"),
            ),
            Job(
                "Cut a word", click("boats", count=2) + click("Edit", "Cut") + SAVE, has_text("notes.txt", "blue  with")
            ),
            Job(
                "Convert the line endings",
                click("Tools", "End of Line", "Windows/DOS") + SAVE,
                lambda home: b"\r\n" in (home / "notes.txt").read_bytes(),
            ),
            Job(
                "Find and replace",
                click("Edit", "Replace...")
                + fill_field("Find", "apples")
                + fill_field("Replace", "pears")
                + click("Replace All")
                + SAVE,
                has_text("notes.txt", "red pears"),
            ),
            Job(
                "Save a copy",
                click("File", "Save As...") + fill_field("File name", "copy.txt") + click("Save"),
                has_text("copy.txt", "old maps"),
            ),
        ],
    ),
    "nedit": Program(
        "Motif",
        "nedit notes.txt",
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
                click("old maps") + press("ctrl+end") + type_text("new charts") + SAVE,
                has_text("notes.txt", "\nnew charts"),
            ),
            Job(
                "Make a word uppercase",
                click("maps", count=2) + click("Edit", "Upper-case") + SAVE,
                has_text("notes.txt", "old MAPS"),
            ),
            Job(
                "Cut a word", click("boats", count=2) + click("Edit", "Cut") + SAVE, has_text("notes.txt", "blue  with")
            ),
            Job(
                "Save a copy",
                click("File", "Save As...") + fill_field("New File Name", "copy.txt") + click("OK"),
                has_text("copy.txt", "red apples"),
            ),
        ],
    ),
}
