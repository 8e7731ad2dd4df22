"""The programs of round 2."""

from jobs.common import DIRECTORY, NOTES, SAVE
from jobs.definition import (
    Job,
    Program,
    click,
    fill_field,
    has_pattern,
    has_text,
    is_moved,
    press,
    type_text,
)

GNUMERIC_WORKBOOK = """<?xml version="1.0"?><gnm:Workbook xmlns:gnm="http://www.gnumeric.org/v10.dtd">
<gnm:SheetNameIndex><gnm:SheetName>Parts</gnm:SheetName></gnm:SheetNameIndex><gnm:Sheets><gnm:Sheet>
<gnm:Name>Parts</gnm:Name><gnm:Cells><gnm:Cell Row="0" Col="0" ValueType="60">Bolt</gnm:Cell>
<gnm:Cell Row="1" Col="0" ValueType="60">Washer</gnm:Cell></gnm:Cells></gnm:Sheet></gnm:Sheets></gnm:Workbook>"""


PROGRAMS = {
    "geany": Program(
        "GTK 3",
        "geany notes.txt",
        "apples",
        files=NOTES,
        jobs=[
            Job(
                "Replace a word",
                click("several", count=2) + type_text("two") + SAVE,
                has_text("notes.txt", "with two sails"),
            ),
            Job(
                "Find and replace",
                click("Search", "Replace...")
                + fill_field("Search for", "apples")
                + fill_field("Replace with", "pears")
                + click("Replace All", "In Document")
                + SAVE,
                has_text("notes.txt", "red pears"),
            ),
            Job(
                "Toggle the case of a word",
                click("maps", count=2) + click("Edit", "Format", "Toggle Case of Selection") + SAVE,
                has_text("notes.txt", "old MAPS"),
            ),
            Job(
                "Convert the line endings",
                click("Document", "Set Line Endings", "Convert and Set to CR/LF (Windows)") + SAVE,
                lambda home: b"\r\n" in (home / "notes.txt").read_bytes(),
            ),
            Job(
                "Save a copy",
                click("File", "Save As...") + fill_field("Name", "copy.txt") + click("Save"),
                has_text("copy.txt", "blue boats"),
            ),
        ],
    ),
    "pcmanfm-qt": Program(
        "Qt 5",
        "pcmanfm-qt files",
        "alpha",
        files=DIRECTORY,
        jobs=[
            Job(
                "Create a directory",
                click("File", "Create New", "Folder") + fill_field(None, "reports") + click("OK"),
                lambda home: (home / "files/reports").is_dir(),
            ),
            Job(
                "Rename a file",
                click("alpha.txt", button="right") + click("Rename") + fill_field(None, "first.txt", submit=True),
                is_moved("files/alpha.txt", "files/first.txt"),
            ),
            Job(
                "Create a file",
                click("File", "Create New", "Blank File") + fill_field(None, "todo.md") + click("OK"),
                lambda home: (home / "files/todo.md").is_file(),
            ),
            Job(
                "Delete a file",
                click("gamma.txt") + press("shift+delete") + click("Yes"),
                lambda home: not (home / "files/gamma.txt").exists(),
            ),
            Job(
                "Copy a file into a directory",
                click("beta.txt", "Edit", "Copy") + click("archive", count=2) + click("Edit", "Paste"),
                has_text("files/archive/beta.txt", "beta"),
            ),
        ],
    ),
    "gnumeric": Program(
        "GTK 3",
        "gnumeric --no-splash parts.gnumeric",
        "Washer",
        files={"parts.gnumeric": GNUMERIC_WORKBOOK},
        jobs=[
            Job(
                "Change a cell",
                click("Washer") + type_text("Rivet", submit=True) + SAVE,
                has_pattern("parts.gnumeric", r'Row="1" Col="0"[^>]*>Rivet<'),
            ),
            Job("Set bold", click("Bolt", "Bold") + SAVE, has_pattern("parts.gnumeric", 'Bold="1"')),
            Job(
                "Enter a value by address",
                type_text("42", "C3", submit=True) + SAVE,
                has_pattern("parts.gnumeric", r'Row="2" Col="2"[^>]*>42<'),
            ),
            Job(
                "Find and replace",
                click("Edit", "Search & Replace...")
                + fill_field("Search for", "Bolt")
                + fill_field("Replace by", "Screw")
                + click("OK")
                + SAVE,
                has_pattern("parts.gnumeric", ">Screw<"),
            ),
            Job(
                "Save a copy",
                click("File", "Save As...") + fill_field("Name", "copy.gnumeric") + click("Save"),
                has_pattern("copy.gnumeric", "Parts"),
            ),
        ],
    ),
}
