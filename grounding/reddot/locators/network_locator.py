"""A trained network as a locator, with its preprocessing and weights file."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import BaseModel
from torch import nn

from grounding.errors import GroundingError
from grounding.image import Pixels
from grounding.optional_dependencies import require_package
from grounding.reddot.locators import networks
from grounding.reddot.locators.interface import Prediction
from model_clients.formats import check_format_version

WEIGHTS_FILE = "reddot.pt"
_FORMAT_VERSION = 1


class NetworkConfig(BaseModel):
    kind: Literal["cnn", "coordconv", "heatmap", "vit"]
    side: int = 64
    """Side in pixels of the square input of cnn and coordconv."""
    encoder: str = "facebook/dinov2-small"
    width: int = 0
    """Dimension of the encoder's tokens."""

    def build_network(self) -> nn.Module:
        if self.kind in ("cnn", "coordconv"):
            return (networks.Cnn if self.kind == "cnn" else networks.CoordConv)(self.side)
        return networks.Heatmap() if self.kind == "heatmap" else networks.TokenHead(self.width)

    def create_preprocessor(self, device: str) -> Callable[[Pixels], NDArray[Any]]:
        if self.kind == "vit":
            return _load_encoder(self.encoder, device)
        return lambda pixels: np.array(pixels) if self.kind == "heatmap" else _resize_to_square(pixels, self.side)


def save_network(design: NetworkConfig, network: nn.Module, directory: Path) -> None:
    checkpoint = {"format": _FORMAT_VERSION, "design": design.model_dump(), "network": network.state_dict()}
    torch.save(checkpoint, directory / WEIGHTS_FILE)


class NetworkLocator:
    def __init__(self, directory: Path, device: str = "cpu") -> None:
        try:
            checkpoint = torch.load(directory / WEIGHTS_FILE, map_location="cpu")
            check_format_version(checkpoint, _FORMAT_VERSION, directory / WEIGHTS_FILE, GroundingError)
            self._design = NetworkConfig.model_validate(checkpoint["design"])
            self._network = self._design.build_network()
            self._network.load_state_dict(checkpoint["network"])
        except GroundingError:
            raise
        except Exception as error:  # an invalid file can raise from the OS, pickle, zipfile or torch
            raise GroundingError(f"{directory} is not the --out of a finished `clicksight reddot train`.") from error
        self._network.to(device).eval()
        self._preprocess, self._device = self._design.create_preprocessor(device), device
        kind, directory_name = self._design.kind, directory.resolve().name
        self.name = directory_name if kind in directory_name else f"{kind} {directory_name}"

    async def locate(self, pixels: Pixels) -> Prediction:
        with torch.inference_mode():
            output = self._network(torch.from_numpy(self._preprocess(pixels))[None].to(self._device))
        if self._design.kind == "heatmap":
            x, y = networks.compute_soft_argmax(output)[0].tolist()
        else:
            x, y = ((output[0].cpu().numpy() + 1) / 2 * pixels.shape[1::-1]).tolist()
        return Prediction((x, y))


def _resize_to_square(pixels: Pixels, side: int) -> Pixels:
    return np.asarray(cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA))


def _load_encoder(name: str, device: str) -> Callable[[Pixels], NDArray[Any]]:
    require_package("transformers", "A frozen encoder", "torch")
    import transformers

    try:
        model = transformers.AutoModel.from_pretrained(name)
        config = transformers.ImageProcessingMixin.get_image_processor_dict(name)[0]
    except (OSError, ValueError) as error:
        raise GroundingError(f"The encoder {name} cannot be loaded: {str(error).splitlines()[0]}") from error
    vision_model = getattr(model, "vision_model", model).to(device).eval()
    # Resize the whole image, because the usual center crop would exclude some dots.
    side = (config.get("crop_size") or config["size"])["height"]
    mean, std = (torch.tensor(config[key]) for key in ("image_mean", "image_std"))

    def encode_image(pixels: Pixels) -> NDArray[Any]:
        normalized = ((torch.from_numpy(_resize_to_square(pixels, side)) / 255 - mean) / std).permute(2, 0, 1)[None]
        with torch.inference_mode():
            return np.asarray(vision_model(pixel_values=normalized.to(device)).last_hidden_state[0].half().cpu())

    return encode_image
