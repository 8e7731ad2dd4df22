"""The `clicksight reddot` commands."""

import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Context, Option, Typer

from clicksight.options import Device, parse_size
from clicksight.output import create_progress_bar, show_training_progress

app = Typer(rich_markup_mode=None)
DatasetDirectory = Annotated[Path, Argument(exists=True, file_okay=False, help="A directory from `generate`.")]
_SMALL_STUDY_STEPS = {"heatmap": 500, "coordconv": 600, "cnn": 600}


@app.callback(invoke_without_command=True)
def run_small_study(
    context: Context, out: Annotated[Path, Option(file_okay=False, help="For the small study.")] = Path("reddot")
) -> None:
    """The red-dot lab: measure coordinate accuracy. With no subcommand, run a small study."""
    if context.invoked_subcommand:
        return
    tiers = ["plain", "noise", "distractors"]
    generate_dataset(out / "dots", train=150, test=40, tier=tiers, size=["320x240", "640x360"])
    locators = ["chance", "threshold", "roundest"]
    if find_spec("torch"):
        for model in ("heatmap", "coordconv", "cnn"):
            train_locator(out / "dots", out / model, model, _SMALL_STUDY_STEPS[model])
            locators.append(str(out / model))
    else:
        print("The learned locators are skipped because torch is missing. Run: pip install '.[torch]'", file=sys.stderr)
    run_locators(out / "dots", out, locators)
    create_report(out)


@app.command("generate")
def generate_dataset(
    out: Annotated[Path, Argument(file_okay=False, help="The output directory. Run again to resume.")],
    train: Annotated[int, Option(help="Training images of each tier.")] = 0,
    test: Annotated[int, Option(help="Test images of each tier.")] = 100,
    tier: Annotated[list[str] | None, Option(help="plain (the default), noise, screens or distractors.")] = None,
    size: Annotated[list[str] | None, Option(help="Such as 1920x1080, the default.")] = None,
    radius: Annotated[tuple[float, float], Option(metavar="MIN MAX", help="In pixels.")] = (4, 16),
    split: Annotated[
        Literal["uniform", "quadrant", "sizes"], Option(help="What the test images hold out.")
    ] = "uniform",
    test_size: Annotated[list[str] | None, Option(help="For --split sizes.")] = None,
    screens: Annotated[Path | None, Option(exists=True, file_okay=False, help="For --tier screens.")] = None,
    seed: int = 0,
) -> None:
    """Generate images of one red dot. Repeat an option to pass several values."""
    from grounding.reddot.dataset import generate_dots, validate_recipe

    sizes, test_sizes = (
        [parse_size(text, 16) for text in values] for values in (size or ["1920x1080"], test_size or [])
    )
    options = {"tiers": list(dict.fromkeys(tier or ["plain"])), "radii": radius, "screens": screens, "split": split}
    recipe = validate_recipe(seed=seed, train=train, test=test, sizes=sizes, test_sizes=test_sizes, **options)
    with create_progress_bar() as bar:
        task = bar.add_task("Drawing", total=(train + test) * len(recipe.tiers))
        generate_dots(recipe, out, lambda count: bar.advance(task, count))
    print(f"The images are in {out}.", file=sys.stderr)


@app.command("train")
def train_locator(
    dots: DatasetDirectory,
    out: Annotated[Path, Option(file_okay=False, help="The network's directory. Run again to resume.")],
    model: Annotated[Literal["heatmap", "coordconv", "cnn", "vit"], Option(help="The network.")] = "heatmap",
    steps: Annotated[int | None, Option(min=1)] = None,
    side: Annotated[int, Option(min=16, max=512, help="Input side of cnn and coordconv, in pixels.")] = 64,
    encoder: Annotated[str, Option(help="The frozen encoder of vit: DINOv2 or SigLIP 2.")] = "facebook/dinov2-small",
    seed: Annotated[int, Option(min=0)] = 0,
    device: Device = "auto",
) -> None:
    """Train a network to find the dot."""
    from grounding import GroundingError
    from grounding.optional_dependencies import require_package

    require_package("torch", "Training")
    from grounding.inference.devices import choose_device
    from grounding.reddot.dataset import read_dots
    from grounding.reddot.locators.network_locator import NetworkConfig
    from grounding.reddot.training import DEFAULT_HYPERPARAMETERS, train_dot_network
    from grounding.training.loop import TrainingRun, TrainingSettings

    if (dots / "test").is_dir() and not (dots / "train").is_dir():
        raise GroundingError(f"{dots} has only test images. Generate a set with --train.")
    settings = TrainingSettings(steps or DEFAULT_HYPERPARAMETERS[model][0], *DEFAULT_HYPERPARAMETERS[model][1:], seed)
    with show_training_progress(settings.steps) as on_step:
        training_run = TrainingRun(out, settings, choose_device(device), on_step=on_step)
        train_dot_network(NetworkConfig(kind=model, side=side, encoder=encoder), read_dots(dots, "train"), training_run)
    print(f"The {model} is in {out}.", file=sys.stderr)


@app.command("run")
def run_locators(
    dots: DatasetDirectory,
    out: Annotated[Path, Option(file_okay=False, help="Stores replies and results. Run again to resume.")],
    locator: Annotated[
        list[str],
        Option(
            help="chance, threshold, roundest, a network directory, module:function, or a model such as openai:NAME."
        ),
    ],
    aid: Annotated[
        list[str] | None, Option(help="For models: direct (the default), grid, zoom, marks or text.")
    ] = None,
    convention: Annotated[str | None, Option(help="pixels, unit or 1000, then -yx or -box; else by the model.")] = None,
    fit: Annotated[str, Option(metavar="SIZE", help="The largest image size sent to a model.")] = "1366x768",
    concurrency: Annotated[int, Option(min=1, max=64, help="Maximum concurrent requests.")] = 4,
    dry_run: Annotated[bool, Option("--dry-run", help="Only print the maximum request count.")] = False,
    device: Device = "auto",
) -> None:
    """Run locators on the test images."""
    import asyncio

    from grounding.reddot.dataset import read_dots
    from grounding.reddot.locators.loader import load_locators
    from grounding.reddot.metrics import compute_metrics
    from grounding.reddot.runner import count_requests, run_locator

    async def run_trials() -> None:
        images, directory = read_dots(dots, "test"), dots.resolve()
        name = f"{directory.parent.name} {directory.name}" if directory.name in ("test", "train") else directory.name
        locators = load_locators(locator, out, aid or ["direct"], convention, parse_size(fit, 16), device)
        request_count = await count_requests(locators, images)
        print(f"{len(images)} images, {len(locators)} locators, at most {request_count} requests.", file=sys.stderr)
        for instance in locators * (not dry_run):
            with create_progress_bar() as bar:
                task = bar.add_task("Locating", total=len(images))
                trials = await run_locator(instance, name, images, out, concurrency, partial(bar.advance, task))
            metrics = compute_metrics(trials)
            rates = f"{metrics.in_dot:.1%} in the dot, {metrics.unanswered_count} unanswered"
            print(f"{instance.name}: median error {metrics.median[0]:.2f} px, {rates}")

    asyncio.run(run_trials())


@app.command("report")
def create_report(out: Annotated[Path, Argument(exists=True, file_okay=False, help="The --out of `run`.")]) -> None:
    """Write report.html, report.csv and the plots."""
    from grounding.reddot.report import write_report

    print(write_report(out))
