"""Django's admin site for users and groups, on SQLite. Every request is authenticated as the superuser."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from hosting import run_python_server
from jobs import App, Instance, Job, click_on, expect_state, select_option, type_into

QUERIES = {
    "emails": "select username, email from auth_user where email != ''",
    "inactive": "select username from auth_user where not is_active",
    "joined": "select username, date_joined from auth_user where date_joined not like '2026-01-01%'",
    "groups": "select name from auth_group where id <= 3 order by name",
    "permissions": "select g.name, p.codename from auth_group_permissions "
    "join auth_group g on g.id = group_id join auth_permission p on p.id = permission_id",
}


@contextmanager
def start_server(directory: Path, data_directory: Path) -> Iterator[Instance]:
    def read_state() -> dict[str, list[tuple]]:
        with closing(sqlite3.connect(data_directory / "site.db")) as database:
            return {key: database.execute(query).fetchall() for key, query in QUERIES.items()}

    script = Path(__file__).with_name("django_site") / "serve.py"
    with run_python_server(directory, data_directory, [str(script), "{port}"]) as url:
        yield Instance(url, read_state)


SAVE = click_on("Save", 'button "Save"')
USERS = click_on("Users", 'link "Users"')

JOBS = [
    Job(
        "Set grace's email address to grace@example.com.",
        [USERS, click_on("grace", 'link "grace"'), type_into("Email address", "grace@example.com"), SAVE],
        expect_state(emails=[("grace", "grace@example.com")]),
    ),
    Job(
        "Search for the user zoe and deactivate her.",
        [
            USERS,
            type_into("the Search field", "zoe", "(textbox|searchbox) .Search", submit=True),
            click_on("the zoe link", 'link "zoe"'),
            click_on("Active", 'checkbox "Active"'),
            SAVE,
        ],
        expect_state(inactive=[("zoe",)]),
    ),
    Job(
        "Create a group Auditors that can view log entries.",
        [
            click_on("Add in the row of Groups", 'link "Groups" >> link "Add'),
            type_into("Name", "Auditors"),
            click_on("Administration | log entry | Can view log entry", "option .*Can view log entry", count=2),
            SAVE,
        ],
        expect_state(permissions=[("Auditors", "view_logentry")]),
    ),
    Job(
        "Delete the group Interns.",
        [
            click_on("Groups", 'link "Groups"'),
            click_on("the checkbox in the row of Interns", "checkbox .*Interns"),
            select_option("Action", "Delete selected groups", 'combobox "Action'),
            click_on("Run"),
            click_on("Yes, I’m sure"),
        ],
        expect_state(groups=[("Editors",), ("Support",)]),
    ),
    Job(
        "Set the date on which alan joined to 14 March 2025.",
        [
            USERS,
            click_on("alan", 'link "alan"'),
            type_into("Date below Date joined", "2025-03-14", "Date joined >> textbox", clear=True),
            SAVE,
        ],
        expect_state(joined=[("alan", "2025-03-14 09:00:00")]),
    ),
]
APP = App(1, start_server, JOBS, pypi_packages=("django==6.1.4",))
