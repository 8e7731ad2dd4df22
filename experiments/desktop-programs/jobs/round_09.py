"""The programs of round 9."""

from jobs.common import CREATE_ARCHIVE, DIRECTORY, list_entries
from jobs.definition import (
    Job,
    Judge,
    Program,
    Step,
    click,
    fill_field,
    has_text,
    press,
    type_text,
    wait_for,
)


def has_file_text(pattern: str, text: str) -> Judge:
    """For a program whose version decides where it keeps its files."""
    return lambda home: any(path.is_file() and text.encode() in path.read_bytes() for path in home.glob(pattern))


def save_session(name: str) -> list[Step]:
    return click("Session") + fill_field("Saved Sessions", name) + click("Save")


PROGRAMS = {
    "putty": Program(
        "GTK 3",
        "putty",
        "Saved Sessions",
        files={".putty/sessions/.keep": ""},
        jobs=[
            Job(
                "Save a port",
                fill_field("Port", "2222") + save_session("a"),
                has_text(".putty/sessions/a", "PortNumber=2222"),
            ),
            Job(
                "Set the window size",
                click("Window") + fill_field("Columns", "100") + save_session("b"),
                has_text(".putty/sessions/b", "TermWidth=100"),
            ),
            Job(
                "Set a terminal option",
                click("Terminal", "Implicit CR in every LF") + save_session("c"),
                has_text(".putty/sessions/c", "LFImpliesCR=1"),
            ),
            Job(
                "Set a user name",
                click("Data") + fill_field("Auto-login username", "zoe") + save_session("d"),
                has_text(".putty/sessions/d", "UserName=zoe"),
            ),
            Job(
                "Keep the window open on exit",
                click("Never") + save_session("e"),
                has_text(".putty/sessions/e", "CloseOnExit=0"),
            ),
        ],
    ),
    "file-roller": Program(
        "GTK 3",
        "file-roller files.zip",
        "alpha",
        files=DIRECTORY,
        setup_command=CREATE_ARCHIVE,
        jobs=[
            Job(
                "Rename an entry",
                click("alpha.txt", button="right") + click("Rename…") + fill_field(None, "first.txt") + click("Rename"),
                lambda home: "first.txt" in list_entries(home),
            ),
            Job(
                "Delete an entry",
                click("gamma.txt", button="right") + click("Delete") + click("Delete"),
                lambda home: "gamma.txt" not in list_entries(home),
            ),
            Job(
                "Rename an entry in Cyrillic",
                click("old.txt") + press("f2") + fill_field(None, "старый.txt", submit=True),
                lambda home: len({"old.txt"} & set(list_entries(home))) == 0 and len(list_entries(home)) > 2,
            ),
            Job(
                "Extract the selected entry",
                click("beta.txt", "Extract", "Selected files", "Extract") + wait_for("successfully") + click("Close"),
                has_text("beta.txt", "beta"),
            ),
            Job(
                "Save a copy",
                click("Menu", "Save As") + fill_field(None, "copy", submit=True),
                lambda home: list(home.glob("copy.*")),
            ),
        ],
    ),
    "asunder": Program(
        "GTK 2",
        "asunder",
        "Album Title",
        files={".config/.keep": ""},  # it exits if this directory is missing
        jobs=[
            Job(
                "Set the album directory",
                click("Preferences", "Filenames") + fill_field("Album directory", "albums %L") + click("OK"),
                has_file_text("**/*asunder*", "albums %L"),
            ),
            Job(
                "Set the playlist name",
                click("Preferences", "Filenames") + fill_field("Playlist file", "list %A") + click("OK"),
                has_file_text("**/*asunder*", "list %A"),
            ),
            Job(
                "Set the track name",
                click("Preferences", "Filenames") + fill_field("Music file", "трек %N") + click("OK"),
                has_file_text("**/*asunder*", "трек %N"),
            ),
            Job(
                "Set the drive",
                click("Preferences", "General") + fill_field("CD-ROM device", "no-drive") + click("OK"),
                has_file_text("**/*asunder*", "no-drive"),
            ),
            Job(
                "Set the database port",
                click("Preferences", "Advanced") + fill_field("first Port", "8877") + click("OK"),
                has_file_text("**/*asunder*", "8877"),
            ),
        ],
    ),
    "screengrab": Program(
        "Qt 5",
        "screengrab",
        "Delay",
        jobs=[
            Job(
                "Save a screenshot",
                click("Save") + fill_field("File name", "shot.png", submit=True),
                lambda home: list(home.glob("**/shot.png")),
            ),
            Job(
                "Set the default name",
                click("Options") + fill_field("Name", "capture") + click("Save"),
                has_file_text(".config/screengrab/*", "=capture"),
            ),
            Job(
                "Set the default format",
                click("Options") + type_text("jpg", "Format") + click("Save"),
                has_file_text(".config/screengrab/*", "=jpg"),
            ),
            Job(
                "Add the year to file names",
                click("Options", "Advanced", "Insert current date and time into file name")
                + fill_field("Template", "yyyy")
                + click("Save"),
                has_file_text(".config/screengrab/*", "=yyyy\n"),
            ),
            Job(
                "Set the delay",
                fill_field("Delay", "4") + click("Quit"),
                has_file_text(".config/screengrab/*", "delay=4"),
            ),
        ],
    ),
    "osmo": Program(
        "GTK 3",
        "osmo",
        "Contacts",
        jobs=[
            Job(
                "Add a task",
                click("Tasks", "New task") + fill_field("Summary", "Paint the boat") + click("OK"),
                has_file_text("**/tasks_entries.xml", "Paint the boat"),
            ),
            Job(
                "Add an urgent task",
                click("Tasks", "New task")
                + fill_field("Summary", "Fix the mast")
                + type_text("High", "Priority")
                + click("OK"),
                has_file_text("**/tasks_entries.xml", "<priority>2<"),
            ),
            Job(
                "Add a contact",
                click("Contacts", "New contact") + fill_field("First name", "Ada") + click("OK"),
                has_file_text("**/contacts_records.xml", "Ada"),
            ),
            Job(
                "Add a contact with a last name",
                click("Contacts", "New contact")
                + fill_field("First name", "Ivan")
                + fill_field("Last name", "Petrov")
                + click("OK"),
                has_file_text("**/contacts_records.xml", "Petrov"),
            ),
            Job(
                "Add a note",
                click("Notes", "New note") + fill_field("Note name", "Plans") + click("OK"),
                has_file_text("**/notes_entries.xml", "Plans"),
            ),
        ],
    ),
}
