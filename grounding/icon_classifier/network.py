"""The icon classifier's network, used for training, CUDA inference and ONNX export."""

from torch import Tensor, nn

from grounding.inference.layers import Stage, build_conv


class Network(nn.Module):
    """Maps the output of `compute_input_channels` to one logit per class, followed by an embedding."""

    def __init__(self, output_size: int, channel_count: int) -> None:
        """`channel_count=3` selects the layers of weights that were trained without the lightness channel."""
        super().__init__()
        if channel_count == 3:
            layers = [build_conv(3, 16), Stage(16, 48, 1), Stage(48, 112, 1), build_conv(112, 160, 2)]
            feature_count, hidden_size = 160 * 16, 320
        else:
            layers = [build_conv(channel_count, 16), Stage(16, 40, 1), Stage(40, 96, 1), Stage(96, 192, 1)]
            feature_count, hidden_size = 192 * 16, 480
        self.body = nn.Sequential(*layers, nn.Flatten())
        self.head = nn.Sequential(
            nn.Linear(feature_count, hidden_size),
            nn.BatchNorm1d(hidden_size),
            nn.ReLU(),
            nn.Linear(hidden_size, output_size),
        )

    def forward(self, crops: Tensor) -> Tensor:
        output: Tensor = self.head(self.body(crops))
        return output
