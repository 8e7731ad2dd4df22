"""The programs that were used in development."""

from jobs.common import CALC_SETTINGS, DIRECTORY, NOTES, SAVE
from jobs.definition import (
    Job,
    Program,
    Step,
    click,
    fill_field,
    has_image,
    has_json,
    has_pattern,
    has_text,
    is_moved,
    press,
    type_text,
    wait_for,
)

ORDER_PAGE = """<!doctype html><meta charset=utf-8><title>Order form</title><form>
<p><label>Customer <input name=customer></label> <label>Quantity <input name=quantity type=number value=1></label>
<p><label>Shipping <select name=shipping><option>Standard<option>Express<option>Pickup</select></label>
<label><input type=checkbox name=gift>Gift wrap</label> <label>File <input name=file></label>
<p><button>Export order</button></form><script>
document.forms[0].onsubmit = event => {
  event.preventDefault();
  const order = Object.fromEntries(new FormData(event.target));
  const href = URL.createObjectURL(new Blob([JSON.stringify(order)]));
  Object.assign(document.createElement("a"), {href, download: order.file}).click();
};</script>"""
GIMP_NEW = click("File", "New...")


def export_image(name: str) -> list[Step]:
    return click("File", "Export As...") + fill_field("Name", f"~/{name}") + click("Export") + wait_for("exported to")


def create_image(width: int, height: int) -> list[Step]:
    return GIMP_NEW + fill_field("Width", str(width)) + fill_field("Height", str(height)) + click("OK")


PROGRAMS = {
    "mousepad": Program(
        "GTK 3",
        "mousepad notes.txt",
        "apples",
        files=NOTES,
        jobs=[
            Job(
                "Append a line",
                press("ctrl+end") + type_text("naïve 你好") + SAVE,
                has_text("notes.txt", "maps\nnaïve 你好"),
            ),
            Job(
                "Replace a word",
                click("several", count=2) + type_text("two") + SAVE,
                has_text("notes.txt", "with two sails"),
            ),
            Job(
                "Find and replace",
                click("Search", "Find and Replace...")
                + fill_field("Search for", "apples")
                + fill_field("Replace with", "pears")
                + click("Replace", "Close")
                + SAVE,
                has_text("notes.txt", "red pears"),
            ),
            Job(
                "Make a word uppercase",
                click("maps", count=2) + click("Edit", "Convert", "To Uppercase") + SAVE,
                has_text("notes.txt", "old MAPS"),
            ),
            Job(
                "Save a copy",
                click("File", "Save As...") + fill_field("Name", "copy.txt") + click("Save"),
                has_text("copy.txt", "blue boats"),
            ),
        ],
    ),
    "featherpad": Program(
        "Qt 5",
        "featherpad notes.txt",
        "apples",
        files=NOTES,
        jobs=[
            Job(
                "Replace a word",
                click("several", count=2) + type_text("два") + click("Save"),
                has_text("notes.txt", "with два sails"),
            ),
            Job(
                "Find and replace",
                click("Replace")
                + fill_field("To be replaced", "apples")
                + fill_field("Replacing text", "pears")
                + click("Replace all", "Save"),
                has_text("notes.txt", "red pears"),
            ),
            Job(
                "Make a word uppercase",
                click("maps", count=2) + click("Edit", "To Upper Case", "Save"),
                has_text("notes.txt", "old MAPS"),
            ),
            Job(
                "Save a new document",
                click("New")
                + type_text("second document")
                + click("Save")
                + fill_field("File name", "new.txt")
                + click("Save"),
                has_text("new.txt", "second document"),
            ),
            Job(
                "Change a preference",
                click("Options", "Preferences", "Text", "Always show line numbers", "Close") + click("File", "Quit"),
                has_text(".config/featherpad/fp.conf", "lineNumbers=true"),
            ),
        ],
    ),
    "pcmanfm": Program(
        "GTK 2",
        "pcmanfm files",
        "alpha",
        files=DIRECTORY,
        jobs=[
            Job(
                "Create a directory",
                click("File", "Create New...", "Folder") + fill_field(None, "reports") + click("OK"),
                lambda home: (home / "files/reports").is_dir(),
            ),
            Job(
                "Rename a file",
                click("alpha.txt", button="right") + click("Rename...") + fill_field(None, "first.txt") + click("OK"),
                is_moved("files/alpha.txt", "files/first.txt"),
            ),
            Job(
                "Create a file",
                click("File", "Create New...", "Empty File") + fill_field(None, "todo.md") + click("OK"),
                lambda home: (home / "files/todo.md").is_file(),
            ),
            Job(
                "Drag a file into a directory",
                [("drag", ("gamma.txt", "archive"), {})],
                is_moved("files/gamma.txt", "files/archive/gamma.txt"),
            ),
            Job(
                "Copy a file into a directory",
                click("beta.txt", "Edit", "Copy") + click("archive", count=2) + click("Edit", "Paste"),
                has_text("files/archive/beta.txt", "beta"),
            ),
        ],
    ),
    "calc": Program(
        "LibreOffice",
        "soffice --norestore --nologo parts.ods",
        "Sort Ascending",
        files={
            "parts.csv": "Item,Qty\nBolt,4\nNut,7\n",
            ".config/libreoffice/4/user/registrymodifications.xcu": CALC_SETTINGS,
        },
        setup_command="soffice --headless --convert-to ods parts.csv",
        jobs=[
            Job(
                "Change a cell",
                type_text("8", "B3", submit=True) + click("Save"),
                has_pattern("parts.ods", r'Nut<.{0,120}office:value="8"'),
            ),
            Job(
                "Enter a formula",
                type_text("=B2*10", "D2", submit=True) + click("Save"),
                has_pattern("parts.ods", r'\[\.B2\]\*10" [^>]*value="40"'),
            ),
            Job(
                "Set bold and a font size",
                click("A1", "Bold") + fill_field("Font Size", "14", submit=True) + click("Save"),
                has_pattern("parts.ods", r'fo:font-size="14pt" fo:font-weight="bold"'),
            ),
            Job(
                "Format a cell as a percentage",
                click("B2", "Format", "Cells...", "Numbers", "Percent", "OK", "Save"),
                has_pattern("parts.ods", r'value-type="percentage" office:value="4"'),
            ),
            Job(
                "Rename the sheet",
                click("Sheet", "Rename Sheet...") + fill_field("Name", "Stock") + click("OK", "Save"),
                has_pattern("parts.ods", 'table:name="Stock"'),
            ),
        ],
    ),
    "gimp": Program(
        "GTK 2",
        "gimp --no-splash --no-fonts",
        "Windows",
        jobs=[
            Job(
                "Create an image",
                create_image(64, 48) + export_image("a.pcx"),
                has_image("a.pcx", lambda i: i.size == (64, 48)),
            ),
            Job(
                "Invert the colors",
                create_image(20, 20) + click("Colors", "Invert") + export_image("b.pcx"),
                has_image("b.pcx", lambda i: i.convert("L").getextrema() == (0, 0)),
            ),
            Job(
                "Rotate an image",
                create_image(30, 10) + click("Image", "Transform", "Rotate 90° clockwise") + export_image("c.pcx"),
                has_image("c.pcx", lambda i: i.size == (10, 30)),
            ),
            Job(
                "Scale an image",
                create_image(40, 20)
                + click("Image", "Scale Image...")
                + fill_field("Width", "80", submit=True)
                + click("Scale")
                + export_image("d.pcx"),
                has_image("d.pcx", lambda i: i.size == (80, 40)),
            ),
            Job(
                "Create a grayscale image",
                GIMP_NEW
                + fill_field("Width", "16")
                + click("Advanced Options")
                + type_text("Grayscale", "Color space")
                + click("OK")
                + export_image("e.pcx"),
                has_image("e.pcx", lambda i: i.mode == "L" and i.width == 16),
            ),
        ],
    ),
    "chromium": Program(
        "Chromium",
        "chromium --no-sandbox --no-first-run --disable-gpu --disable-background-networking --password-store=basic "
        "--host-resolver-rules='MAP * ~NOTFOUND' --force-renderer-accessibility --user-data-dir=profile order.html",
        "Export order",
        files={"order.html": ORDER_PAGE},
        jobs=[
            Job(
                "Fill in a form",
                fill_field("Customer", "Zoë")
                + fill_field("Quantity", "12")
                + fill_field("File", "a.json")
                + click("Export order"),
                has_json("Downloads/a.json", lambda order: (order["customer"], order["quantity"]) == ("Zoë", "12")),
            ),
            Job(
                "Select and check",
                type_text("Express", "Shipping")
                + click("Gift wrap")
                + fill_field("File", "b.json")
                + click("Export order"),
                has_json("Downloads/b.json", lambda order: (order["shipping"], order["gift"]) == ("Express", "on")),
            ),
            Job(
                "Add a bookmark",
                click("Bookmark this tab") + fill_field("Name", "Orders") + click("Done"),
                has_text("profile/Default/Bookmarks", '"name": "Orders"'),
            ),
            Job(
                "Save the page",
                press("ctrl+s") + wait_for("Cancel") + fill_field("Name", "saved.html") + click("Save"),
                has_text("Downloads/saved.html", "Gift wrap"),
            ),
            Job(
                "Change a setting",
                fill_field("Address and search bar", "chrome://settings/appearance", submit=True)
                + wait_for("Show home button")
                + click("Show home button"),
                has_json("profile/Default/Preferences", lambda settings: settings["browser"]["show_home_button"]),
            ),
        ],
    ),
    "idle": Program(
        "Tk",
        "/usr/bin/idle -e script.py",
        "total",
        files={"script.py": "total = 10\nprint(total)\nlimit = several\n"},
        jobs=[
            Job(
                "Append a line", press("ctrl+end") + type_text("count = 3") + SAVE, has_text("script.py", "\ncount = 3")
            ),
            Job(
                "Replace a word",
                click("several", count=2) + type_text("25") + SAVE,
                has_text("script.py", "limit = 25"),
            ),
            Job(
                "Comment out a line",
                click("print(total)", "Format", "Comment Out Region") + SAVE,
                has_text("script.py", "##print("),
            ),
            Job(
                "Find and replace",
                click("Edit", "Replace...")
                + type_text("10", "Find")
                + type_text("99", "Replace with")
                + click("Replace All")
                + SAVE,
                has_text("script.py", "total = 99"),
            ),
            Job(
                "Save a copy",
                click("File", "Save Copy As...") + fill_field("File name", "copy.py") + click("Save"),
                has_text("copy.py", "total"),
            ),
        ],
    ),
}
