"""Writes self-contained HTML reports of screenshots with bounding boxes."""

import base64
import html
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from string import Template
from typing import NamedTuple

from PIL import Image, ImageDraw

from grounding.image import load_image

_THUMBNAIL_SIZE = (900, 600)


class Card(NamedTuple):
    image: Path
    boxes: Sequence[tuple[Sequence[float], str]]
    """(box, color) pairs."""
    lines: Sequence[str]


def write_gallery(path: Path, title: str, legend: str, sections: dict[str, Iterable[Card]]) -> None:
    body = "".join(
        f"<h2>{html.escape(name)}</h2><section>{''.join(map(_render_figure, cards))}</section>"
        for name, cards in sections.items()
    )
    write_page(path, title, legend, body)


def write_page(path: Path, title: str, legend: str, body: str) -> None:
    """`title` and `legend` are escaped; `body` is inserted as HTML."""
    template = Template(Path(__file__).with_name("html_gallery.html").read_text(encoding="utf-8"))
    path.parent.mkdir(parents=True, exist_ok=True)
    page = template.substitute(title=html.escape(title), legend=html.escape(legend), body=body)
    path.write_text(page, encoding="utf-8")


def _render_figure(card: Card) -> str:
    image = Image.fromarray(load_image(card.image))
    width = image.width
    image.thumbnail(_THUMBNAIL_SIZE)
    for box, color in card.boxes:
        ImageDraw.Draw(image).rectangle([edge * image.width / width for edge in box], outline=color, width=2)
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", quality=80)
    data_url = f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
    caption = "<br>".join(map(html.escape, card.lines))
    return f'<figure><img src="{data_url}" alt=""><figcaption>{caption}</figcaption></figure>'
