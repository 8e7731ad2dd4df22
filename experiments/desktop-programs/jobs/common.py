"""The files, steps and judges that several rounds share."""

import shlex
import sys
import zipfile
from pathlib import Path

from jobs.definition import (
    click,
)

NOTES = {"notes.txt": "red apples\nblue boats with several sails\nold maps\n"}
DIRECTORY = {f"files/{name}": name for name in ("alpha.txt", "beta.txt", "gamma.txt", "archive/old.txt")}
SAVE = click("File", "Save")
CALC_SETTINGS = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Common/Misc">
<prop oor:name="ShowTipOfTheDay"><value>false</value></prop></item></oor:items>"""
IMAGE_SCRIPT = "from PIL import Image; i = Image.new('RGB', (60, 40)); i.paste('white', (0, 0, 9, 9)); i.save('a.png')"
CREATE_IMAGE = shlex.join([sys.executable, "-c", IMAGE_SCRIPT])
CREATE_ARCHIVE = shlex.join([sys.executable, "-m", "zipfile", "-c", "files.zip", *DIRECTORY])


def list_entries(home: Path) -> list[str]:
    with zipfile.ZipFile(home / "files.zip") as archive:
        return archive.namelist()
