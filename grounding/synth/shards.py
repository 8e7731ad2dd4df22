"""Writes a dataset one shard at a time, so that an interrupted run can resume."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from grounding.dataset import FORMAT, MANIFEST_FILE, METADATA_FILE
from grounding.errors import GroundingError
from grounding.inference.devices import count_cores
from grounding.parallel import run_jobs
from grounding.synth.rendered_sample import RenderedSample
from model_clients.formats import check_format_version


def initialize_directory(directory: Path, recipe: dict[str, Any], is_same_recipe: bool) -> None:
    """Write the manifest into an empty `directory`, unless it was already initialized with `recipe`."""
    if is_same_recipe:
        return
    if directory.exists() and any(directory.iterdir()):
        raise GroundingError(f"{directory} contains other files or another recipe's dataset. Choose a new directory.")
    directory.mkdir(parents=True, exist_ok=True)
    (directory / MANIFEST_FILE).write_text(json.dumps({"format": FORMAT, "recipe": recipe}, indent=2), encoding="utf-8")


def read_manifest_recipe(directory: Path) -> Any:
    """Return the `recipe` value of the manifest in `directory`, or None."""
    try:
        manifest = json.loads((directory / MANIFEST_FILE).read_bytes())
        check_format_version(manifest, FORMAT, directory / MANIFEST_FILE, GroundingError)
        return manifest["recipe"] if manifest["format"] == FORMAT else None
    except FileNotFoundError, ValueError, KeyError:
        return None


def render_missing_shards(
    directory: Path,
    count: int,
    shard_size: int,
    render: Callable[[range], list[RenderedSample]],
    on_progress: Callable[[int], None],
    ray: str | None = None,
) -> None:
    """Render the shards missing from `directory`, calling `on_progress` with each count of completed samples."""
    shards = {
        directory / f"shard-{start // shard_size:05}": range(start, min(start + shard_size, count))
        for start in range(0, count, shard_size)
    }
    missing = {shard: indices for shard, indices in shards.items() if not (shard / METADATA_FILE).exists()}
    on_progress(count - sum(map(len, missing.values())))
    rendered = run_jobs(render, list(missing.values()), count_cores() + 1, ray)
    for samples, (shard, indices) in zip(rendered, missing.items(), strict=True):
        _write_shard(shard, indices, samples)
        on_progress(len(samples))


def _write_shard(shard: Path, indices: range, samples: list[RenderedSample]) -> None:
    """The metadata file is written last and atomically, so its presence marks the shard as complete."""
    shard.mkdir(exist_ok=True)
    rows = []
    for index, sample in zip(indices, samples, strict=True):
        name = f"{index:07}.{sample.suffix}"
        (shard / name).write_bytes(sample.image)
        # No nulls and no integers: Hugging Face infers each column's type from a single shard.
        elements = [
            label
            | {"box": list(map(float, label["box"])), "text": label["text"] or "", "checked": bool(label["checked"])}
            for label in sample.labels
        ]
        row = {"file_name": name, "scene": sample.scene, "scale": float(sample.scale), "complete": sample.complete}
        containers = [container | {"box": list(map(float, container["box"]))} for container in sample.containers]
        lists = {"elements": elements, "instructions": sample.instructions, "containers": containers}
        regions = {} if sample.complete else {"ignored": sample.ignored}
        rows.append(json.dumps(row | lists | regions) + "\n")
    (shard / "partial").write_text("".join(rows), encoding="utf-8")
    (shard / "partial").replace(shard / METADATA_FILE)
