"""The programs of round 8."""

from jobs.common import DIRECTORY, NOTES
from jobs.definition import (
    Job,
    Program,
    Step,
    click,
    fill_field,
    has_text,
    is_moved,
    press,
    type_text,
    wait_for,
)

OPENBOX_SETTINGS = ".config/openbox/rc.xml"


def copy_directory(destination: str, options: list[Step]) -> list[Step]:
    paths = (
        click("Basic options")
        + fill_field("Source directory", "files/")
        + fill_field("Destination directory", destination)
    )
    return paths + options + click("File", "Execute") + wait_for("Completed successfully") + click("Close")


def replace_in_files(pattern: str, search: str, replacement: str, button: str) -> list[Step]:
    steps = fill_field("Pattern", pattern) + click("Find files") + fill_field("Search", search, submit=True)
    return steps + fill_field("Replace", replacement) + click(button, "File menu", "Save all")


PROGRAMS = {
    "obconf": Program(
        "GTK 3",
        "obconf",
        "Appearance",
        jobs=[
            Job(
                "Set the button order",
                click("Appearance") + fill_field("Button order", "NLC"),
                has_text(OPENBOX_SETTINGS, "<titleLayout>NLC<"),
            ),
            Job(
                "Set the drag threshold",
                click("Move & Resize") + fill_field("Drag threshold distance", "17", submit=True),
                has_text(OPENBOX_SETTINGS, "<dragThreshold>17<"),
            ),
            Job(
                "Set a margin",
                click("Margins") + fill_field("Left", "12", submit=True),
                has_text(OPENBOX_SETTINGS, "<left>12<"),
            ),
            Job(
                "Move the dock",
                click("Dock") + type_text("Bottom Right", "Position"),
                has_text(OPENBOX_SETTINGS, "<position>BottomRight<"),
            ),
            Job("Hide the dock", click("Dock", "Hide off screen"), has_text(OPENBOX_SETTINGS, "<autoHide>yes<")),
        ],
    ),
    "grsync": Program(
        "GTK 3",
        "grsync",
        "Basic options",
        files=DIRECTORY | {"stale/extra.txt": "x", "kept/beta.txt": "mine"},
        jobs=[
            Job("Copy a directory", copy_directory("copy", []), has_text("copy/archive/old.txt", "old")),
            Job(
                "Delete extra files",
                copy_directory("stale", click("Delete on destination")),
                is_moved("stale/extra.txt", "stale/alpha.txt"),
            ),
            Job(
                "Keep existing files",
                copy_directory("kept", click("Ignore existing")),
                lambda home: (home / "kept/alpha.txt").exists() and (home / "kept/beta.txt").read_text() == "mine",
            ),
            Job(
                "Exclude a file",
                copy_directory(
                    "some", click("Advanced options") + fill_field("Additional options", "--exclude=gamma.txt")
                ),
                is_moved("some/gamma.txt", "some/alpha.txt"),
            ),
            Job(
                "Copy no subdirectory",
                copy_directory("flat", click("Advanced options", "Disable recursion")),
                is_moved("flat/archive/old.txt", "flat/alpha.txt"),
            ),
        ],
    ),
    "regexxer": Program(
        "GTK 3",
        "regexxer .",
        "Find files",
        files=NOTES | {"a.md": "one cat\n", "b.md": "two cats\n", "c.csv": "4,7\n"},
        jobs=[
            Job(
                "Replace in all files",
                replace_in_files("*.md", "cat", "dog", "All files"),
                has_text("b.md", "two dogs"),
            ),
            Job(
                "Replace in one file",
                replace_in_files("*.txt", "apples", "pears", "This file"),
                has_text("notes.txt", "red pears"),
            ),
            Job(
                "Swap two groups",
                replace_in_files("*.csv", r"(\d),(\d)", "$2,$1", "All files"),
                has_text("c.csv", "7,4"),
            ),
            Job(
                "Insert Unicode text",
                replace_in_files("*.txt", "maps", "地图", "All files"),
                has_text("notes.txt", "old 地图"),
            ),
            Job(
                "Delete a word",
                replace_in_files("*.txt", "several ", "", "This file"),
                has_text("notes.txt", "with sails"),
            ),
        ],
    ),
    "meld": Program(
        "GTK 3",
        "meld notes.txt other.txt",
        "apples",
        files=NOTES | {"other.txt": "green pears\nsmall ships\nnew charts\n"},
        jobs=[
            Job(
                "Replace a word on the left",
                click("several", count=2) + type_text("two") + press("ctrl+s"),
                has_text("notes.txt", "with two sails"),
            ),
            Job(
                "Replace a word on the right",
                click("ships", count=2) + type_text("лодки") + press("ctrl+s"),
                has_text("other.txt", "small лодки"),
            ),
            Job(
                "Cut a word",
                click("maps", count=2) + click("maps", button="right") + click("Cut") + press("ctrl+s"),
                has_text("notes.txt", "old \n"),
            ),
            Job(
                "Save a copy",
                click("charts", "Menu") + click("Save As…") + fill_field("Name", "copy.txt") + click("Save"),
                has_text("copy.txt", "charts"),
            ),
            Job(
                "Find and replace",
                click("apples")
                + press("ctrl+h")
                + fill_field(None, "apples")
                + fill_field("find replace", "plums")
                + click("Replace All", "red")
                + press("ctrl+s"),
                has_text("notes.txt", "red plums"),
            ),
        ],
    ),
}
