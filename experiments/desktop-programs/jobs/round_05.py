"""The programs of round 5."""

from jobs.common import CREATE_ARCHIVE, CREATE_IMAGE, DIRECTORY, NOTES, SAVE, list_entries
from jobs.definition import (
    Job,
    Program,
    click,
    fill_field,
    has_image,
    has_text,
    type_text,
)

NOTEBOOK = {
    "book/notebook.zim": "[Notebook]\nversion=0.4\nname=Notes\nhome=Home\n",
    "book/Home.txt": "Content-Type: text/x-zim-wiki\nWiki-Format: zim 0.6\n\n" + NOTES["notes.txt"],
}


PROGRAMS = {
    "zim": Program(
        "GTK 3",
        "zim --standalone ./book",
        "apples",
        files=NOTEBOOK,
        jobs=[
            Job(
                "Replace a word",
                click("several", count=2) + type_text("two") + SAVE,
                has_text("book/Home.txt", "with two sails"),
            ),
            Job(
                "Make a word bold",
                click("maps", count=2) + click("Format", "Strong") + SAVE,
                has_text("book/Home.txt", "**maps**"),
            ),
            Job(
                "Find and replace",
                click("Search", "Replace...")
                + fill_field("Find what", "apples")
                + fill_field("Replace with", "pears")
                + click("Replace All", "Close")
                + SAVE,
                has_text("book/Home.txt", "red pears"),
            ),
            Job("Make a heading", click("red", "Format", "Heading 2") + SAVE, has_text("book/Home.txt", "===== red")),
            Job(
                "Create a page",
                click("File", "New Page...")
                + fill_field("Page Name", "Plans")
                + click("OK")
                + type_text("sail north")
                + SAVE,
                has_text("book/Plans.txt", "sail north"),
            ),
        ],
    ),
    "scite": Program(
        "GTK 3",
        "scite notes.txt",
        "apples",
        files=NOTES,
        jobs=[
            Job(
                "Replace a word",
                click("several", count=2) + type_text("two") + SAVE,
                has_text("notes.txt", "with two sails"),
            ),
            Job(
                "Make a word uppercase",
                click("maps", count=2) + click("Edit", "Make Selection Uppercase") + SAVE,
                has_text("notes.txt", "old MAPS"),
            ),
            Job(
                "Find and replace",
                click("Search", "Replace...")
                + fill_field("Find", "apples")
                + fill_field("Replace", "pears")
                + click("Replace All")
                + SAVE,
                has_text("notes.txt", "red pears"),
            ),
            Job(
                "Convert the line endings",
                click("Options", "Line End Characters", "CR + LF", "Options", "Convert Line End Characters") + SAVE,
                lambda home: b"\r\n" in (home / "notes.txt").read_bytes(),
            ),
            Job(
                "Export as HTML",
                click("File", "Export", "As HTML...") + fill_field("Name", "notes.html", submit=True),
                has_text("notes.html", "boats"),
            ),
        ],
    ),
    "eom": Program(
        "GTK 3",
        "eom a.png",
        "pixels",
        setup_command=CREATE_IMAGE,
        jobs=[
            Job(
                "Save a copy",
                click("Image", "Save As…") + fill_field("Name", "b.png") + click("Save"),
                has_image("b.png", lambda i: i.size == (60, 40)),
            ),
            Job(
                "Convert to JPEG",
                click("Image", "Save As…") + fill_field("Name", "c.jpg") + click("Save"),
                has_image("c.jpg", lambda i: i.format == "JPEG"),
            ),
            Job(
                "Flip an image",
                click("Edit", "Flip Horizontal", "Image", "Save As…") + fill_field("Name", "d.png") + click("Save"),
                has_image("d.png", lambda i: i.convert("L").getpixel((58, 1)) > 200),
            ),
            Job(
                "Rotate an image",
                click("Edit", "Rotate Clockwise", "Image", "Save As…") + fill_field("Name", "e.png") + click("Save"),
                has_image("e.png", lambda i: i.size == (40, 60)),
            ),
            Job(
                "Convert to BMP",
                click("Image", "Save As…") + fill_field("Name", "f.bmp") + click("Save"),
                has_image("f.bmp", lambda i: i.format == "BMP"),
            ),
        ],
    ),
    "lxqt-archiver": Program(
        "Qt 5",
        "lxqt-archiver files.zip",
        "alpha",
        files=DIRECTORY | NOTES,
        setup_command=CREATE_ARCHIVE,
        jobs=[
            Job(
                "Delete an entry",
                click("gamma.txt", "Edit", "Delete", "Yes"),
                lambda home: "gamma.txt" not in list_entries(home),
            ),
            Job(
                "Extract the selected entry",
                click("beta.txt", "Extract", "Extract selected files", "Open"),
                has_text("beta.txt", "beta"),
            ),
            Job(
                "Extract all entries", click("Extract", "Extract all files", "Open"), has_text("files-0/old.txt", "old")
            ),
            Job("Add a file", click("Add Files", "notes.txt", "Open"), lambda home: "notes.txt" in list_entries(home)),
            Job(
                "Create an archive",
                click("File", "New")
                + fill_field("File name", "new.zip", submit=True)
                + click("Add Files", "notes.txt", "Open"),
                lambda home: list(home.glob("new.zip*")),
            ),
        ],
    ),
}
