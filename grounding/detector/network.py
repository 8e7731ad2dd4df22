"""The detector's network, used for training, CUDA inference and ONNX export."""

import torch
from torch import Tensor, nn

from grounding.detector.decoding import BASE_CHANNEL_COUNT, CHANNEL_COUNT, MASK_CHANNELS
from grounding.inference.layers import Stage, build_conv


class _UpsampleMerge(nn.Module):
    """Upsamples coarse features and adds them to those of a finer stage."""

    def __init__(self, coarse_channels: int, fine_channels: int) -> None:
        super().__init__()
        self.narrow = nn.Conv2d(coarse_channels, fine_channels, 1)
        self.upsample: nn.Module = nn.Upsample(scale_factor=2)
        self.conv = build_conv(fine_channels, fine_channels)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        merged: Tensor = self.conv(fine + self.upsample(self.narrow(coarse)))
        return merged


class Network(nn.Module):
    """RGB bytes (batch, height, width, 3) to the maps of `grounding.detector.decoding`.

    Uses dense 3×3 convolutions with multiples of 16 channels: on a CPU, separable ones of equal accuracy are slower.
    """

    def __init__(self) -> None:
        super().__init__()
        self.stem = build_conv(3, 16, 2)
        self.stages = nn.ModuleList([Stage(16, 32, 1), Stage(32, 64, 1), Stage(64, 96, 2), Stage(96, 96, 2)])
        self.merges = nn.ModuleList([_UpsampleMerge(96, 96), _UpsampleMerge(96, 64), _UpsampleMerge(64, 32)])
        self.head = nn.Conv2d(32, BASE_CHANNEL_COUNT, 1)
        # Roles, states and groups depend on context, so they come from the wider features at stride 8.
        self.attribute_features = build_conv(64, 64, kernel_size=1, padding=0)
        self.attribute_head = nn.Conv2d(64, 4 * (CHANNEL_COUNT - BASE_CHANNEL_COUNT), 1)
        self.attribute_shuffle: nn.Module = nn.PixelShuffle(2)
        self.register_load_state_dict_pre_hook(_add_missing_attribute_layers)  # type: ignore[no-untyped-call]
        with torch.no_grad():
            self.head.get_parameter("bias")[MASK_CHANNELS] = -3.0  # most cells are background
            self.attribute_head.weight.zero_()  # until it is trained, it reports no role, state or group
            self.attribute_head.get_parameter("bias").fill_(-3.0)

    def forward(self, pixels: Tensor) -> Tensor:
        x = self.stem(pixels.permute(0, 3, 1, 2).float() / 64 - 2)
        features = []
        for stage in self.stages:
            x = stage(x)
            features.append(x)
        x = self.merges[1](self.merges[0](x, features[2]), features[1])
        attributes = self.attribute_shuffle(self.attribute_head(self.attribute_features(x)))
        return torch.cat([self.head(self.merges[2](x, features[0])), attributes], 1)


def _add_missing_attribute_layers(network: Network, state_dict: dict[str, Tensor], *_: object) -> None:
    """Weights from release 0.4 and earlier have no attribute layers, which then keep their initial values."""
    if "attribute_head.weight" not in state_dict:
        state_dict.update({key: value for key, value in network.state_dict().items() if key.startswith("attribute_")})
