"""clicksight parse"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

import grounding
from clicksight.options import AsJson, Backend, Device, Weights
from clicksight.output import print_error, print_json, track_progress


def parse(
    images: Annotated[list[Path], typer.Argument(help="Screenshots.")],
    as_json: AsJson = False,
    annotate: Annotated[
        Path | None, typer.Option(help="Save the marked image here; for several images, in this directory.")
    ] = None,
    device: Device = "auto",
    weights: Weights = None,
    backend: Backend = None,
) -> None:
    """List the elements of screenshots. With --json, print one JSON line per image."""
    outputs = _get_output_paths(images, annotate) if annotate else {}
    loaded: list[Path] = []

    def load_images() -> Iterator[grounding.Pixels]:
        for image in images:
            try:
                pixels = grounding.load_image(image)
            except grounding.GroundingError as error:
                print_error(error)
            else:
                loaded.append(image)
                yield pixels

    screens = grounding.load_backend(backend, device, weights).parse_many(load_images())
    for index, screen in enumerate(track_progress(screens, len(images), "Images") if len(images) > 1 else screens):
        image = loaded[index]
        if as_json:
            print_json({"image": str(image), "size": screen.size, "elements": [e.to_dict() for e in screen.elements]})
        else:
            print(f"{image} {screen.size[0]}×{screen.size[1]}", *screen.elements, sep="\n")
        if output := outputs.get(image):
            output.parent.mkdir(parents=True, exist_ok=True)
            screen.annotate().save(output)
    raise typer.Exit(len(loaded) < len(images))


def _get_output_paths(images: list[Path], destination: Path) -> dict[Path, Path]:
    if len(images) > 1 or destination.is_dir() or not destination.suffix:
        outputs = {image: destination / f"{image.name}.marked.png" for image in images}
    elif destination.suffix.lower() in (".png", ".jpg", ".jpeg", ".webp"):
        outputs = {images[0]: destination}
    else:
        raise typer.BadParameter("must be a .png, .jpg or .webp file, or a directory", param_hint="--annotate")
    if len({path.resolve() for path in outputs.values()} - {path.resolve() for path in outputs}) < len(outputs):
        raise typer.BadParameter("an output would replace a screenshot or another output", param_hint="--annotate")
    return outputs
