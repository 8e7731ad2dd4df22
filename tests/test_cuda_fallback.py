"""A CUDA device that is present but unusable. torch's CUDA calls are mocked, and the tensors stay on the CPU."""

import asyncio
import shutil
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
import torch

import grounding
from grounding.inference.devices import choose_device
from model_clients import User, local_client

OUT_OF_MEMORY = torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 MiB. GPU 0 has a total capacity")
NO_KERNEL = RuntimeError("CUDA error: no kernel image is available for execution on the device\nFor debugging consider")
FALLBACK_MESSAGE = "clicksight: CUDA is unusable ({}). Falling back to the CPU.\n"
OUT_OF_MEMORY_MESSAGE = FALLBACK_MESSAGE.format("CUDA out of memory")


@pytest.fixture
def gpu(monkeypatch):
    """Set `side_effect` on `synchronize`, `move_module` or `move_tensor` to make that CUDA call fail."""
    gpu = SimpleNamespace(synchronize=Mock(), move_module=Mock(), move_tensor=Mock())

    def patch_transfer(owner, mock):
        original = owner.to

        def transfer(self, *arguments, **options):
            if arguments and str(arguments[0]).startswith("cuda"):
                mock()
                arguments = ("cpu", *arguments[1:])
            return original(self, *arguments, **options)

        monkeypatch.setattr(owner, "to", transfer)

    patch_transfer(torch.nn.Module, gpu.move_module)
    patch_transfer(torch.Tensor, gpu.move_tensor)
    monkeypatch.setattr(shutil, "which", lambda name: name)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "synchronize", gpu.synchronize)
    monkeypatch.setattr(torch, "autocast", lambda *arguments: nullcontext())
    return gpu


@pytest.fixture(scope="module")
def pixels():
    screenshot_path = Path(__file__).parent / "fixtures/formats/v1/dataset/shard-00000/0000000.png"
    return grounding.load_image(screenshot_path)[440:500, 780:1100]


def has_overview_button(screen):
    return ("button", "Overview") in [(element.kind, element.text) for element in screen.elements]


def test_auto_selects_usable_cuda(gpu, capsys):
    assert choose_device("auto") == "cuda"
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (OUT_OF_MEMORY, "CUDA out of memory"),
        (NO_KERNEL, "CUDA error: no kernel image is available for execution on the device"),
    ],
)
def test_failed_probe_selects_the_cpu_for_auto_and_raises_for_cuda(gpu, capsys, error, reason):
    gpu.synchronize.side_effect = error
    assert choose_device("auto") == "cpu"
    with pytest.raises(grounding.GroundingError) as error_info:
        choose_device("cuda")
    assert str(error_info.value) == f"CUDA is unusable ({reason}). Set the device to 'cpu'."
    assert capsys.readouterr() == ("", FALLBACK_MESSAGE.format(reason))


def test_auto_does_not_fall_back_under_torchrun(gpu, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    gpu.synchronize.side_effect = OUT_OF_MEMORY
    with pytest.raises(grounding.GroundingError, match="out of memory"):
        choose_device("auto")


def test_out_of_memory_while_loading_models(gpu, pixels, capsys):
    gpu.move_module.side_effect = OUT_OF_MEMORY
    parser = grounding.Parser("auto")
    assert parser.device == "cpu" and has_overview_button(parser.parse(pixels))
    assert capsys.readouterr().err == OUT_OF_MEMORY_MESSAGE
    with pytest.raises(grounding.GroundingError, match="out of memory"):
        grounding.Parser("cuda")


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize("successful_transfers", [0, 1], ids=["in detection", "after detection"])
def test_out_of_memory_during_a_parse_retries_on_the_cpu(gpu, pixels, capsys, batched, successful_transfers):
    parser = grounding.Parser("auto")
    assert parser.device == "cuda"
    gpu.move_tensor.side_effect = [None] * successful_transfers + [OUT_OF_MEMORY]
    screens = parser.parse_many([pixels] * 2) if batched else map(parser.parse, [pixels] * 2)
    assert [has_overview_button(screen) for screen in screens] == [True, True]
    assert (parser.device, capsys.readouterr().err) == ("cpu", OUT_OF_MEMORY_MESSAGE)


def test_out_of_memory_during_a_parse_raises_for_explicit_cuda(gpu, pixels):
    parser = grounding.Parser("cuda")
    gpu.move_tensor.side_effect = OUT_OF_MEMORY
    with pytest.raises(grounding.GroundingError, match="out of memory"):
        parser.parse(pixels)


@pytest.mark.parametrize("failing_call", [None, "probe", "load", "generate"])
def test_local_model_falls_back_to_the_cpu(gpu, monkeypatch, capsys, failing_call):
    class Inputs(dict):
        def to(self, device, dtype):
            return self

    model = Mock(device="cpu")
    model.cpu.side_effect = lambda: setattr(model, "device", "cpu")

    def move_to_cuda():
        model.device = "cuda"
        if failing_call == "load":
            raise OUT_OF_MEMORY

    def generate_tokens(**options):
        if failing_call == "generate" and model.device == "cuda":
            raise OUT_OF_MEMORY
        return torch.tensor([[1, 2, 3]])

    model.cuda, model.generate = move_to_cuda, generate_tokens
    processor = Mock(image_processor=None, return_value=Inputs(input_ids=torch.tensor([[1, 2]])))
    processor.decode = lambda tokens, **options: f"{tokens.tolist()} on {model.device}"
    transformers = Mock(PreTrainedTokenizerBase=local_client.transformers.PreTrainedTokenizerBase)
    transformers.AutoProcessor.from_pretrained.return_value = processor
    transformers.AutoModelForImageTextToText.from_pretrained.return_value = model
    monkeypatch.setattr(local_client, "transformers", transformers)
    gpu.synchronize.side_effect = OUT_OF_MEMORY if failing_call == "probe" else None

    reply = asyncio.run(local_client.LocalClient("model").reply("", [User("Hello")]))
    expected = ("[3] on cpu", OUT_OF_MEMORY_MESSAGE) if failing_call else ("[3] on cuda", "")
    assert (reply.text, capsys.readouterr().err) == expected
