"""Options that the commands share."""

import re
from pathlib import Path
from typing import Annotated, Literal

import typer

from gui_server import settings

Device = Annotated[Literal["auto", "cpu", "cuda"], typer.Option(help="Where the networks run.")]
Weights = Annotated[
    Path | None, typer.Option(exists=True, file_okay=False, help="A directory that `clicksight train` wrote.")
]
BACKEND_HELP = "omniparser:URL; a model such as openai:NAME or local:NAME; or assist:MODEL, for unsure matches only."
Backend = Annotated[str | None, typer.Option(metavar="NAME", help=BACKEND_HELP)]
Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="0 selects a free port.")]
Ray = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Ray cluster; `local` starts one.")]
Viewport = Annotated[
    str, typer.Option(metavar="WIDTHxHEIGHT", help="The size of the browser, and of a virtual desktop.")
]
Sight = Annotated[settings.Sight, typer.Option(help="pixels: read web pages without their DOM.")]
Observe = Annotated[settings.Observe, typer.Option(help="What an action returns.")]
Headless = Annotated[bool, typer.Option("--headless", help="Run the browser without a window.")]
Secrets = Annotated[
    Path | None,
    typer.Option(exists=True, dir_okay=False, help="A dotenv file. `{{NAME}}` types a value, which stays masked."),
]
AllowOrigin = Annotated[
    list[str] | None,
    typer.Option(metavar="ORIGIN", help="Let the browser contact only these origins, or hosts such as *.example.org."),
]
BlockOrigin = Annotated[list[str] | None, typer.Option(metavar="ORIGIN", help="Never let it contact this origin.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def parse_size(text: str, min_side: int = 100) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,4})[x×,](\d{1,4})", text.lower())
    if not match or not all(min_side <= int(side) <= 4096 for side in match.groups()):
        raise typer.BadParameter(f"{text!r} is not a size such as 1280x720, with sides from {min_side} to 4096")
    return int(match[1]), int(match[2])
