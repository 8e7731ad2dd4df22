"""The programs of round 6."""

from jobs.common import CREATE_IMAGE, NOTES, SAVE
from jobs.definition import (
    Job,
    Program,
    click,
    fill_field,
    has_image,
    has_text,
    type_text,
)

GTK_SETTINGS = ".config/gtk-3.0/settings.ini"
TERMINAL_SETTINGS = ".config/lxterminal/lxterminal.conf"
TERMINAL_PREFERENCES = click("Edit", "Preferences")


PROGRAMS = {
    "l3afpad": Program(
        "GTK 3",
        "l3afpad notes.txt",
        "apples",
        files=NOTES,
        jobs=[
            Job(
                "Replace a word",
                click("several", count=2) + type_text("два") + SAVE,
                has_text("notes.txt", "with два sails"),
            ),
            Job(
                "Find and replace",
                click("Search", "Replace...")
                + fill_field("Find what", "apples")
                + fill_field("Replace with", "pears")
                + click("Replace all at once", "Find and Replace", "OK")
                + SAVE,
                has_text("notes.txt", "red pears"),
            ),
            Job(
                "Jump to a line",
                click("Search", "Jump To...")
                + fill_field("Line number", "3")
                + click("Jump")
                + type_text("very ")
                + SAVE,
                has_text("notes.txt", "very old"),
            ),
            Job(
                "Cut a word", click("boats", count=2) + click("Edit", "Cut") + SAVE, has_text("notes.txt", "blue  with")
            ),
            Job(
                "Save a copy with Windows line endings",
                click("File", "Save As...")
                + fill_field("Name", "copy.txt")
                + type_text("CR+LF", "LF")
                + click("Save As"),
                lambda home: b"\r\n" in (home / "copy.txt").read_bytes(),
            ),
        ],
    ),
    "mtpaint": Program(
        "GTK 3",
        "mtpaint a.png",
        "Effects",
        files={".mtpaint": "toolbar3 = false\n"},  # the floating settings toolbar covers the menu bar
        setup_command=CREATE_IMAGE,
        jobs=[
            Job(
                "Flip an image",
                click("Image", "Flip Horizontally") + SAVE,
                has_image("a.png", lambda i: i.convert("L").getpixel((58, 1)) > 200),
            ),
            Job(
                "Invert the colors",
                click("Effects", "Invert") + SAVE,
                has_image("a.png", lambda i: i.convert("L").getpixel((30, 20)) > 200),
            ),
            Job(
                "Scale an image",
                click("Image", "Scale Canvas ...") + fill_field("New Width", "120") + click("OK") + SAVE,
                has_image("a.png", lambda i: i.width == 120),
            ),
            Job(
                "Rotate an image",
                click("Image", "Rotate Clockwise") + SAVE,
                has_image("a.png", lambda i: i.height > i.width),
            ),
            Job(
                "Convert to indexed colors",
                click("Image", "Convert To Indexed ...", "OK") + SAVE,
                has_image("a.png", lambda i: i.mode == "P"),
            ),
        ],
    ),
    "lxappearance": Program(
        "GTK 3",
        "lxappearance",
        "Icon Theme",
        jobs=[
            Job(
                "Select a widget style",
                click("Widget", "Breeze-Dark", "Apply"),
                has_text(GTK_SETTINGS, "gtk-theme-name=Breeze-Dark"),
            ),
            Job(
                "Select an icon theme",
                click("Icon Theme", "Tango", "Apply"),
                has_text(GTK_SETTINGS, "gtk-icon-theme-name=Tango"),
            ),
            Job(
                "Set the hinting style",
                click("Font") + type_text("Slight", "Hinting style") + click("Apply"),
                has_text(GTK_SETTINGS, "hintslight"),
            ),
            Job(
                "Set the toolbar style",
                click("Other") + type_text("Text only", "Toolbar Style") + click("Apply"),
                has_text(GTK_SETTINGS, "GTK_TOOLBAR_TEXT"),
            ),
            Job(
                "Hide the images in menus",
                click("Other", "Show images in menus", "Apply"),
                has_text(GTK_SETTINGS, "gtk-menu-images=0"),
            ),
        ],
    ),
    "lxterminal": Program(
        "GTK 3",
        "lxterminal --no-remote -e sh",
        "Tabs",
        jobs=[
            Job("Run a command", type_text("echo naïve > out.txt", submit=True), has_text("out.txt", "naïve")),
            Job(
                "Set the cursor style",
                TERMINAL_PREFERENCES + click("Underline", "OK"),
                has_text(TERMINAL_SETTINGS, "cursorunderline=true"),
            ),
            Job(
                "Set the scrollback length",
                TERMINAL_PREFERENCES + click("Display") + fill_field("Scrollback lines", "2500") + click("OK"),
                has_text(TERMINAL_SETTINGS, "scrollback=2500"),
            ),
            Job(
                "Move the tab bar",
                TERMINAL_PREFERENCES + click("Display") + type_text("Bottom", "Tab panel position") + click("OK"),
                has_text(TERMINAL_SETTINGS, "tabpos=bottom"),
            ),
            Job(
                "Set the word characters",
                TERMINAL_PREFERENCES
                + click("Advanced")
                + fill_field("Select-by-word characters", "a-z_")
                + click("OK"),
                has_text(TERMINAL_SETTINGS, "selchars=a-z_"),
            ),
        ],
    ),
}
