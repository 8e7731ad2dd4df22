"""The programs of round 3."""

import shlex
import sqlite3
import sys
from contextlib import closing

from jobs.common import CALC_SETTINGS, DIRECTORY, NOTES, SAVE
from jobs.definition import (
    Job,
    Judge,
    Program,
    click,
    fill_field,
    has_pattern,
    has_text,
    is_moved,
    press,
    type_text,
    wait_for,
)

DATABASE_SCRIPT = "create table parts as select 'Bolt' item, 4 quantity union select 'Nut', 7"


def has_row(query: str) -> Judge:
    def query_database(home):
        with closing(sqlite3.connect(home / "parts.db")) as connection:
            try:
                return connection.execute(query).fetchone()
            except sqlite3.OperationalError:  # the table is missing or locked
                return None

    return query_database


PROGRAMS = {
    "writer": Program(
        "LibreOffice",
        "soffice --norestore --nologo notes.odt",
        "apples",
        files=NOTES | {".config/libreoffice/4/user/registrymodifications.xcu": CALC_SETTINGS},
        setup_command="soffice --headless --convert-to odt notes.txt",
        jobs=[
            Job(
                "Replace a word",
                click("several", count=2) + type_text("two") + SAVE,
                has_pattern("notes.odt", "with (<[^>]*>)*two(<[^>]*>)* sails"),
            ),
            Job(
                "Make a word bold",
                click("maps", count=2) + click("Bold") + SAVE,
                has_pattern("notes.odt", 'font-weight="bold".*<text:span [^>]*>maps<'),
            ),
            Job(
                "Find and replace",
                click("Edit", "Find and Replace...")
                + fill_field("Find", "apples")
                + fill_field("Replace", "pears")
                + click("Replace All", "Close")
                + SAVE,
                has_pattern("notes.odt", "red (<[^>]*>)*pears"),
            ),
            Job(
                "Apply a heading style",
                click("red") + fill_field("Paragraph Style", "Heading 1", submit=True) + SAVE,
                has_pattern("notes.odt", "<text:h [^>]*>red"),
            ),
            Job(
                "Insert a table",
                press("ctrl+end")
                + click("Table menu", "Insert Table...")
                + fill_field("Name", "Stock")
                + fill_field("Columns", "3")
                + click("Insert")
                + SAVE,
                has_pattern("notes.odt", 'table:name="Stock".*number-columns-repeated="3"'),
            ),
        ],
    ),
    "pluma": Program(
        "GTK 3",
        "pluma notes.txt",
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
                click("Search", "Replace...")
                + fill_field("Search for", "apples")
                + fill_field("Replace with", "pears")
                + click("Replace All", "Close")
                + SAVE,
                has_text("notes.txt", "red pears"),
            ),
            Job(
                "Delete a word",
                click("maps", count=2) + click("Edit", "Delete") + SAVE,
                has_text("notes.txt", "old \n"),
            ),
            Job(
                "Save a copy",
                click("File", "Save As...") + fill_field("Name", "copy.txt") + click("Save"),
                has_text("copy.txt", "blue boats"),
            ),
            Job(
                "Save a new document with Windows line endings",
                click("File", "New")
                + type_text("one\ntwo")
                + SAVE
                + fill_field("Name", "~/new.txt")
                + type_text("Windows", "Line Ending")
                + click("Save"),
                lambda home: b"one\r\ntwo" in (home / "new.txt").read_bytes(),
            ),
        ],
    ),
    "thunar": Program(
        "GTK 3",
        "thunar files",
        "alpha",
        files=DIRECTORY,
        jobs=[
            Job(
                "Create a directory",
                click("File", "Create Folder...") + fill_field(None, "reports") + click("Create"),
                lambda home: (home / "files/reports").is_dir(),
            ),
            Job(
                "Rename a file",
                click("alpha.txt", button="right")
                + click("Rename...")
                + fill_field(None, "first.txt")
                + click("Rename"),
                is_moved("files/alpha.txt", "files/first.txt"),
            ),
            Job(
                "Duplicate a file",
                click("beta.txt", "Edit", "Duplicate"),
                lambda home: len(list(home.glob("files/*beta*"))) == 2,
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
    "sqlitebrowser": Program(
        "Qt 5",
        "sqlitebrowser parts.db",
        "Browse Data",
        setup_command=shlex.join([sys.executable, "-m", "sqlite3", "parts.db", DATABASE_SCRIPT]),
        jobs=[
            Job(
                "Edit a value",
                click("Browse Data")
                + click("Bolt", count=2)
                + fill_field(None, "Screw")
                + click("Apply")
                + click("Write Changes"),
                has_row("select 1 from parts where item = 'Screw'"),
            ),
            Job(
                "Delete a record",
                click("Browse Data", "Nut") + click("2", button="right") + click("Delete Record", "Write Changes"),
                has_row("select 1 where (select count(*) from parts) = 1"),
            ),
            Job(
                "Run a statement",
                click("Execute SQL")
                + click("SQL 1")
                + press("tab")
                + type_text("update parts set quantity = 99;")
                + press("ctrl+enter")
                + wait_for("affected")
                + click("Write Changes"),
                has_row("select 1 from parts where quantity = 99"),
            ),
            Job(
                "Set a pragma",
                click("Edit Pragmas") + fill_field("User Version", "12") + click("Save"),
                has_row("select 1 from pragma_user_version where user_version = 12"),
            ),
            Job(
                "Create a table",
                click("Database Structure", "Create Table")
                + fill_field("Table", "tools")
                + click("Add", "OK", "Write Changes"),
                has_row("select 1 from sqlite_master where name = 'tools'"),
            ),
        ],
    ),
}
