"""clicksight dataset"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from clicksight.options import Ray
from clicksight.output import create_progress_bar


def dataset(
    out: Annotated[Path, Argument(help="The output directory. Run again to resume.")],
    recipe: Annotated[Path | None, Option(help="A TOML file, such as datasets/screens.toml.")] = None,
    count: Annotated[int | None, Option(help="The number of screens. Overrides the recipe's count.")] = None,
    seed: Annotated[int | None, Option(help="Overrides the recipe's seed.")] = None,
    coco: Annotated[Path | None, Option(help="Also export to this directory, as COCO.")] = None,
    yolo: Annotated[Path | None, Option(help="Also export to this directory, as YOLO.")] = None,
    ray: Ray = None,
) -> None:
    """Render random screens with exact labels and instructions."""
    from grounding.dataset import read_dataset
    from grounding.synth import exports
    from grounding.synth.generation import generate_dataset, read_saved_recipe
    from grounding.synth.recipe import load_recipe

    resolved_recipe = load_recipe(recipe, None if recipe else read_saved_recipe(out), count=count, seed=seed)
    with create_progress_bar() as bar:
        task = bar.add_task("Rendering", total=resolved_recipe.count)
        generate_dataset(resolved_recipe, out, lambda sample_count: bar.advance(task, sample_count), ray)
    samples = read_dataset(out)
    exports.write_contact_sheet(out / "sheet.html", samples)
    if coco:
        exports.write_coco(coco, samples)
    if yolo:
        exports.write_yolo(yolo, samples)
    print(f"{len(samples)} screens are in {out}. Contact sheet: {out / 'sheet.html'}")
