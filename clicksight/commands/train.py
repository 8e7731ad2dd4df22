"""clicksight train"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, BadParameter, Option

from clicksight.options import Device
from clicksight.output import create_progress_bar, show_training_progress

if TYPE_CHECKING:
    from grounding.icon_classifier.example import IconExample

_DEFAULT_SETTINGS = {
    "detector": (16_000, 16, 3e-3),
    "reader": (48_000, 16, 3e-3),
    "namer": (16_000, 128, 3e-3),
    "locator": (300, 0, 0.1),
    "ranker": (3600, 32, 7e-4),
    "words": (1, 0, 0.0),
}


def train(
    out: Annotated[Path, Option(help="The directory for checkpoints and weights. Run again to resume.")],
    datasets: Annotated[list[Path] | None, Argument(help="Dataset directories.")] = None,
    model: Annotated[
        Literal["detector", "reader", "namer", "locator", "ranker", "words"], Option(help="What to train.")
    ] = "detector",
    steps: Annotated[int | None, Option(min=1)] = None,
    batch: Annotated[int | None, Option(min=1, help="The batch size per device.")] = None,
    rate: Annotated[float | None, Option(min=0, help="The peak learning rate.")] = None,
    seed: Annotated[int, Option(min=0)] = 0,
    fine_tune: Annotated[bool, Option("--fine-tune", help="Start from the shipped detector.")] = False,
    encoder: Annotated[str | None, Option(help="The pretrained text encoder, for --model ranker.")] = None,
    cross_encoder: Annotated[bool, Option("--cross-encoder", help="Also train the ranker's text encoder.")] = False,
    start_from: Annotated[Path | None, Option(exists=True, dir_okay=False, help="Start from this .pt file.")] = None,
    text: Annotated[
        Path | None, Option(exists=True, dir_okay=False, help="Also draw lines from this recipe, for --model reader.")
    ] = None,
    icons: Annotated[
        Path | None, Option(exists=True, dir_okay=False, help="Also use this recipe's icon sets, for --model namer.")
    ] = None,
    device: Device = "auto",
) -> None:
    """Train a model, and export it for --weights."""
    from grounding.optional_dependencies import require_package

    if bool(datasets) == (model == "words"):
        raise BadParameter("--model words takes no dataset, and every other model requires at least one")
    if fine_tune and model != "detector":
        raise BadParameter("it requires --model detector; use --start-from", param_hint="--fine-tune")
    if text and model != "reader":
        raise BadParameter("it requires --model reader", param_hint="--text")
    if icons and model != "namer":
        raise BadParameter("it requires --model namer", param_hint="--icons")
    if (encoder or cross_encoder) and model != "ranker":
        raise BadParameter("it requires --model ranker", param_hint="--encoder" if encoder else "--cross-encoder")
    require_package("torch", "Training")
    from grounding.dataset import read_dataset
    from grounding.inference.devices import choose_device
    from grounding.training import detector, embeddings, icon_classifier, locator, loop, ocr
    from grounding.training.ranker.trainer import train_ranker
    from grounding.weights import check_weights_format, find_weights_file

    check_weights_format(out)
    default_steps, default_batch, default_rate = _DEFAULT_SETTINGS[model]
    rate = rate or default_rate / (10 if fine_tune else 1)
    settings = loop.TrainingSettings(steps or default_steps, batch or default_batch, rate, seed)
    # The ranker also takes directories of parsed screens, and reads both kinds itself.
    data = datasets if model == "ranker" else [sample for dataset in datasets or () for sample in read_dataset(dataset)]
    if model == "words":
        with create_progress_bar() as bar:
            task = bar.add_task("Distilling", total=1)
            summary = f"{embeddings.distill_embeddings(out, lambda ratio: bar.update(task, completed=ratio))} words."
    else:
        initial_weights = find_weights_file("detector.pt") if fine_tune else start_from
        trainers: dict[str, Callable[..., str]] = {
            "detector": detector.train_detector,
            "reader": partial(ocr.train_recognizer, text_recipe=text),
            "namer": partial(icon_classifier.train_icon_classifier, library=_render_icons(icons) if icons else ()),
            "locator": locator.train_locator,
            "ranker": partial(train_ranker, encoder=encoder, is_joint=cross_encoder),
        }
        with show_training_progress(settings.steps) as on_step:
            summary = trainers[model](
                data, loop.TrainingRun(out, settings, choose_device(device), initial_weights, on_step)
            )
    if loop.is_leader():
        print(f"The weights are in {out}. {summary}")


def _render_icons(recipe_path: Path) -> Iterator[IconExample]:
    from grounding.optional_dependencies import require_package

    require_package("resvg_py", "--icons", "torch")
    from grounding.synth.icon_library import read_library_recipe, render_library

    return render_library(read_library_recipe(recipe_path))
