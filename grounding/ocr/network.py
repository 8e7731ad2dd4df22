"""The CTC recognizers' network. Its attribute names are `state_dict` keys."""

from torch import Tensor, nn

from grounding.inference.layers import build_conv
from grounding.ocr.preprocessing import STEP, STRIDE

_CHANNELS = 160


class Network(nn.Module):
    """Maps uint8 strips (batch, 24, columns) to logits (batch, steps, classes). Receptive field: ±28 columns."""

    def __init__(self, alphabet: str) -> None:
        super().__init__()
        self.class_count = len(alphabet)
        self.shapes = nn.Sequential(
            build_conv(1, 32, 2, kernel_size=(4, 5), padding=(1, 2)),
            build_conv(32, 48, (2, 1)),
            build_conv(48, 96, 2),
            build_conv(96, _CHANNELS, padding=(0, 1)),
        )
        self.context = nn.ModuleList(
            build_conv(_CHANNELS, _CHANNELS, kernel_size=(1, 3), padding=(0, 1)) for _ in range(4)
        )
        # Narrow letters need more steps than there are positions.
        self.head = nn.Conv2d(_CHANNELS, STRIDE // STEP * self.class_count, 1)

    def forward(self, strips: Tensor) -> Tensor:
        x = self.shapes(strips[:, None].float() / 128)
        for layer in self.context:
            x = x + layer(x)
        logits: Tensor = self.head(x).permute(0, 2, 3, 1).reshape(strips.shape[0], -1, self.class_count)
        return logits
