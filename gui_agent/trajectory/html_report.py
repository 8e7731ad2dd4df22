"""Renders a trajectory as one HTML file."""

import base64
import json
from pathlib import Path

from gui_agent.trajectory.events import ResultEvent
from gui_agent.trajectory.storage import open_private, read_events


def write_html_report(directory: Path) -> Path:
    events = read_events(directory)
    image_names = {
        name for event in events if isinstance(event, ResultEvent) for name in (*event.images, event.before) if name
    }
    # Embeds only regular entries of `directory`, because a trajectory may be untrusted.
    files = [path for path in directory.iterdir() if path.name in image_names and not path.is_symlink()]
    images = {
        path.name: f"data:image/{path.suffix[1:]};base64,{base64.b64encode(path.read_bytes()).decode()}"
        for path in files
    }
    run_json = json.dumps({"events": [event.model_dump() for event in events], "images": images}).replace(
        "<", "\\u003c"
    )
    template = Path(__file__).with_name("html_report.html").read_text(encoding="utf-8")
    with open_private(directory / "replay.html", "wb") as file:
        file.write(template.replace("{{run}}", run_json).encode())
    return directory / "replay.html"
