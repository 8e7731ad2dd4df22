"""Training the detector from incomplete labels, and from files that have no attribute layers."""

import numpy as np
import torch

from grounding.detector.decoding import CHANNEL_COUNT, EDGE_CHANNELS, MASK_CHANNELS, decode_groups, decode_maps
from grounding.detector.network import Network
from grounding.training.detector_loss import fill_unlabeled_cells
from grounding.training.loop import TrainingRun, TrainingSettings, train_network


def test_teacher_fills_only_unlabeled_cells():
    target, weights = torch.zeros((1, CHANNEL_COUNT, 1, 4)), torch.tensor([0.0, -1, -1, -1]).expand(1, 3, 1, 4)
    teacher_output = torch.full_like(target, -9)
    teacher_output[0, 0, 0] = torch.tensor([9, 9, -9, -0.5])  # text, text, background, uncertain
    teacher_output[0, EDGE_CHANNELS] = 2
    target, weights = fill_unlabeled_cells(target, weights, teacher_output)
    assert target[0, [0, EDGE_CHANNELS.start], 0].tolist() == [[0, 1, 0, 0], [0, 2, 0, 0]]
    assert weights[0, 0, 0].sign().tolist() == [0, 1, 0, -1]


def test_checkpoint_without_attribute_layers_resumes(tmp_path):
    def generate_batches(rng):
        while True:
            yield [rng.integers(0, 256, (2, 64, 64, 3), np.uint8)]

    def run_training():
        run = TrainingRun(tmp_path, TrainingSettings(2, 2, 1e-3))
        return train_network("detector", Network, generate_batches, lambda output: output[:, MASK_CHANNELS].mean(), run)

    added_count = sum(name.startswith("attribute_") for name, _ in run_training().named_parameters())
    checkpoint = torch.load(path := tmp_path / "detector-checkpoint.pt")
    old_weights = {name: value for name, value in checkpoint["network"].items() if not name.startswith("attribute_")}
    for _ in range(added_count):
        del checkpoint["optimiser"]["state"][checkpoint["optimiser"]["param_groups"][0]["params"].pop()]
    torch.save(checkpoint | {"step": 1, "network": old_weights}, path)
    network = run_training()
    assert torch.load(path)["optimiser"]["state"][0]["step"] == 3
    maps = network(torch.zeros((1, 64, 64, 3), dtype=torch.uint8))[0].detach().numpy()
    maps[MASK_CHANNELS] = 9
    assert [(detection.role, detection.states) for detection in decode_maps(maps)] == [("", ())] * 3
    assert decode_groups(maps) == []
