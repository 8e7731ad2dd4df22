"""Liu et al.'s regression task: one lit pixel on a 64×64 canvas to its coordinates. Writes results.json here."""

import json
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import torch

from grounding.reddot.locators.network_locator import NetworkConfig
from grounding.reddot.training import DEFAULT_HYPERPARAMETERS, train_regressor
from grounding.training.loop import TrainingRun, TrainingSettings

SIDE, SEEDS = 64, (0, 1, 2)
POSITIONS = np.array(list(product(range(4, SIDE - 4), repeat=2)))  # valid centers of the paper's 9×9 squares


def compute_mean_errors(kind: str, split: str, seed: int) -> tuple[float, float]:
    """Return the mean training and test errors, in pixels."""
    images = np.full((len(POSITIONS), SIDE, SIDE, 3), 255, np.uint8)
    images[np.arange(len(POSITIONS)), POSITIONS[:, 1], POSITIONS[:, 0]] = 255, 0, 0
    points = ((POSITIONS + 0.5) * 2 / SIDE - 1).astype(np.float32)
    uniform = np.random.default_rng(seed).random(len(POSITIONS)) < 0.2
    test = uniform if split == "uniform" else (POSITIONS >= SIDE // 2).all(1)
    with tempfile.TemporaryDirectory() as directory:
        run = TrainingRun(Path(directory), TrainingSettings(1500, *DEFAULT_HYPERPARAMETERS[kind][1:], seed))
        network = train_regressor(NetworkConfig(kind=kind, side=SIDE), images[~test], points[~test], run)
    with torch.inference_mode():
        predictions = torch.cat([network(batch) for batch in torch.from_numpy(images).split(64)]).numpy()
    errors = np.linalg.norm(predictions - points, axis=1) * SIDE / 2
    return round(float(errors[~test].mean()), 3), round(float(errors[test].mean()), 3)


if __name__ == "__main__":
    results = {}
    for kind, split in product(("coordconv", "cnn"), ("uniform", "quadrant")):
        train, test = zip(*(compute_mean_errors(kind, split, seed) for seed in SEEDS), strict=True)
        parameters = sum(
            weights.numel() for weights in NetworkConfig(kind=kind, side=SIDE).build_network().parameters()
        )
        results[f"{kind}, {split}"] = {"parameters": parameters, "train": train, "test": test}
        print(kind, split, results[f"{kind}, {split}"], flush=True)
    Path(__file__).with_name("results.json").write_text(json.dumps(results, indent=1) + "\n")
