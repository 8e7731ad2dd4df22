"""The training loop: mixed precision, several devices under torchrun, and checkpoints to resume from."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, distributed, nn

from grounding.errors import GroundingError
from model_clients.formats import check_format_version

_FORMAT = 1
_CHECKPOINT_INTERVAL = 200  # steps

type _Loss = Callable[..., Tensor]
type BatchFactory = Callable[[np.random.Generator], Iterator[Sequence[NDArray[Any] | Tensor]]]
"""Returns an infinite iterator. A batch is the network's inputs followed by the arguments of the loss function."""


@dataclass(frozen=True)
class TrainingSettings:
    steps: int
    batch: int
    rate: float
    seed: int = 0


@dataclass(frozen=True)
class TrainingRun:
    output_directory: Path
    settings: TrainingSettings
    device: str = "cpu"
    start_from: Path | None = None
    """Weights to fine-tune."""
    on_step: Callable[[int, float], None] = lambda step, loss: None
    use_float32: bool = False
    """Never compute in half precision."""

    @property
    def weights_directory(self) -> Path | None:
        """The output directory if it contains an exported network, else None, which selects the shipped weights."""
        has_export = any((self.output_directory / f"{name}.onnx").is_file() for name in ("detector", "reader", "namer"))
        return self.output_directory if has_export else None

    def get_checkpoint_path(self, name: str) -> Path:
        return self.output_directory / f"{name}-checkpoint.pt"

    def select_device(self) -> str:
        """Return `device`, after making this process's GPU the current one under torchrun."""
        if self.device == "cuda":
            torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", "0")))
        return self.device


def is_leader() -> bool:
    """Under torchrun, only one process writes."""
    return os.environ.get("RANK", "0") == "0"


def train_network(
    name: str,
    make_network: Callable[[], nn.Module],
    make_batches: BatchFactory,
    compute_loss: _Loss,
    run: TrainingRun,
    input_count: int = 1,
    group_parameters: Callable[[nn.Module], Iterable[Any]] = nn.Module.parameters,
) -> nn.Module:
    """Train the network, resuming from the checkpoint of `run` if it exists, and return it on the CPU.

    A parameter group's optional `rate_factor` scales its learning rate.
    """
    settings, device = run.settings, run.select_device()
    torch.manual_seed(settings.seed)
    network: nn.Module = make_network().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimizer = torch.optim.AdamW(group_parameters(network), weight_decay=0.03, betas=(0.9, 0.98), fused=True)
    dtype = None if run.use_float32 else _select_half_dtype(device)
    scaler = torch.amp.GradScaler(device, enabled=dtype == torch.float16)
    checkpoint = run.get_checkpoint_path(name)
    start_step = _restore_state(checkpoint, run, network, optimizer)
    run.output_directory.mkdir(parents=True, exist_ok=True)
    model = network
    if int(os.environ.get("WORLD_SIZE", "1")) > 1:
        distributed.init_process_group("nccl" if device == "cuda" else "gloo")
        model = nn.parallel.DistributedDataParallel(network)

    batches = make_batches(np.random.default_rng([settings.seed, start_step, int(os.environ.get("RANK", "0"))]))
    for step in range(start_step + 1, settings.steps + 1):
        batch = [torch.as_tensor(part).to(device) for part in next(batches)]
        for group in optimizer.param_groups:
            group["lr"] = settings.rate * group.get("rate_factor", 1) * _compute_rate_factor(step / settings.steps)
        with torch.autocast(device, dtype, enabled=dtype is not None):
            output = model(*batch[:input_count])
        loss = compute_loss(output.float(), *batch[input_count:])
        optimizer.zero_grad()
        scaler.scale(loss).backward()  # type: ignore[no-untyped-call]
        scaler.unscale_(optimizer)
        nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        scaler.step(optimizer)
        scaler.update()
        if is_leader() and (step % _CHECKPOINT_INTERVAL == 0 or step == settings.steps):
            state = {"network": network.state_dict(), "optimiser": optimizer.state_dict()}
            partial_path = checkpoint.with_suffix(".partial")
            torch.save({"format": _FORMAT, "settings": asdict(settings), "step": step} | state, partial_path)
            partial_path.replace(checkpoint)
        run.on_step(step, loss.item())
    if distributed.is_initialized():
        distributed.destroy_process_group()
    trained: nn.Module = network.to("cpu", memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    return trained.eval()


def restore_weights(network: nn.Module, source: Path) -> dict[str, Any]:
    """Load the weights of a `.pt` file or a checkpoint into `network`, and return the file's content."""
    try:
        saved: dict[str, Any] = torch.load(source, map_location="cpu")
        check_format_version(saved, _FORMAT, source, GroundingError)
        network.load_state_dict(saved.get("network", saved))
    except GroundingError:
        raise
    except Exception as error:  # an invalid file can raise from pickle, zipfile or torch
        raise GroundingError(f"{source} does not contain this model's weights ({type(error).__name__}).") from error
    return saved


def _restore_state(checkpoint: Path, run: TrainingRun, network: nn.Module, optimizer: torch.optim.Optimizer) -> int:
    source = checkpoint if checkpoint.exists() else run.start_from
    if source is None:
        return 0
    saved = restore_weights(network, source)
    if source != checkpoint:
        return 0
    if saved["settings"] != asdict(run.settings):
        raise GroundingError(
            f"{run.output_directory} was started with {saved['settings']}. Use those, or another --out."
        )
    # The network may have gained layers since the checkpoint was written. Their parameters come last.
    saved["optimiser"]["param_groups"][0]["params"] = optimizer.state_dict()["param_groups"][0]["params"]
    optimizer.load_state_dict(saved["optimiser"])
    return int(saved["step"])


def _compute_rate_factor(progress: float) -> float:
    return min(1.0, progress / 0.02) * (0.505 + 0.495 * math.cos(math.pi * progress))


def _select_half_dtype(device: str) -> torch.dtype | None:
    """Return the natively supported 16-bit dtype, or None: emulation is far slower than float32."""
    if device == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else None
