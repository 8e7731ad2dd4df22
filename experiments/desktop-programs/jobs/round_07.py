"""The programs of round 7."""

from jobs.common import CREATE_ARCHIVE, DIRECTORY, NOTES, SAVE, list_entries
from jobs.definition import (
    Job,
    Program,
    click,
    fill_field,
    has_pattern,
    has_text,
    press,
    scroll_down,
    type_text,
)

CONSOLE_SETTINGS = ".config/qterminal.org/qterminal.ini"
CONSOLE_PREFERENCES = click("File", "Preferences...")


PROGRAMS = {
    "bluefish": Program(
        "GTK 3",
        "bluefish notes.txt",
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
                click("old maps") + press("ctrl+end") + type_text("naïve") + SAVE,
                has_text("notes.txt", "naïve"),
            ),
            Job(
                "Add a bold tag",
                click("maps", count=2) + click("Bold") + SAVE,
                has_pattern("notes.txt", "<(b|strong)>maps<"),
            ),
            Job(
                "Cut a word", click("boats", count=2) + click("Edit", "Cut") + SAVE, has_text("notes.txt", "blue  with")
            ),
            Job(
                "Save a copy",
                click("File", "Save As...") + fill_field("Name", "copy.txt") + click("Save"),
                has_text("copy.txt", "red apples"),
            ),
        ],
    ),
    "xarchiver": Program(
        "GTK 3",
        "xarchiver files.zip",
        "alpha",
        files=DIRECTORY,
        setup_command=CREATE_ARCHIVE,
        jobs=[
            Job(
                "Extract the selected entry",
                click("beta.txt", "Action", "Extract") + fill_field("Extract to", "one") + click("Extract"),
                has_text("one/beta.txt", "beta"),
            ),
            Job(
                "Extract all entries",
                click("Action", "Extract") + fill_field("Extract to", "all") + click("All files", "Extract"),
                has_text("all/files/old.txt", "old"),
            ),
            Job(
                "Rename an entry",
                click("alpha.txt", "Action", "Rename") + fill_field(None, "first.txt", submit=True),
                lambda home: "first.txt" in list_entries(home),
            ),
            Job(
                "Delete an entry",
                click("gamma.txt", "Action", "Delete", "OK"),
                lambda home: "gamma.txt" not in list_entries(home),
            ),
            Job(
                "List the entries in a file",
                click("Archive", "List as", "Text file") + fill_field("Name", "~/list.txt", submit=True),
                has_text("list.txt", "beta.txt"),
            ),
        ],
    ),
    "qterminal": Program(
        "Qt 5",
        "qterminal -e sh",
        "Actions",
        jobs=[
            Job("Run a command", type_text("echo naïve > out.txt", submit=True), has_text("out.txt", "naïve")),
            Job(
                "Run a command in a new tab",
                click("File", "New Tab") + type_text("echo second > ~/tab.txt", submit=True),
                has_text("tab.txt", "second"),
            ),
            Job(
                "Select a color scheme",
                CONSOLE_PREFERENCES + type_text("Solarized", "Color scheme") + click("OK"),
                has_text(CONSOLE_SETTINGS, "colorScheme=Solarized\n"),
            ),
            Job(
                "Set the margin",
                CONSOLE_PREFERENCES + scroll_down("Font") + fill_field("Terminal margin", "7") + click("OK"),
                has_text(CONSOLE_SETTINGS, "TerminalMargin=7"),
            ),
            Job(
                "Close without asking",
                CONSOLE_PREFERENCES + click("Behavior", "Ask for confirmation when closing", "OK"),
                has_text(CONSOLE_SETTINGS, "AskOnExit=false"),
            ),
        ],
    ),
}
