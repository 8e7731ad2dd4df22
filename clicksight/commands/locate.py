"""clicksight locate"""

from pathlib import Path
from typing import Annotated

import typer

import grounding
from clicksight.options import AsJson, Backend, Device, Weights
from clicksight.output import print_json


def locate(
    image: Annotated[Path, typer.Argument(help="A screenshot.")],
    phrase: Annotated[str, typer.Argument(help="What to find, such as 'the Save button'.")],
    as_json: AsJson = False,
    top: Annotated[int, typer.Option(min=1, help="How many matches to print.")] = 5,
    device: Device = "auto",
    weights: Weights = None,
    backend: Backend = None,
) -> None:
    """Rank a screenshot's elements by how well a phrase names them."""
    matches = grounding.parse(image, device, weights, backend).locate(phrase)[:top]
    if as_json:
        print_json(
            [{"element": m.element.to_dict(), "point": m.point, "score": m.score, "sure": m.sure} for m in matches]
        )
    else:
        print("\n".join(f"{m.element} score={m.score:.2f}{' sure' * m.sure}" for m in matches) or "Nothing was found.")
