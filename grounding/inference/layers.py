"""Building blocks shared by the networks."""

from torch import Tensor, nn

type Size2d = int | tuple[int, int]


def build_conv(
    in_channels: int, out_channels: int, stride: Size2d = 1, kernel_size: Size2d = 3, padding: Size2d = 1
) -> nn.Sequential:
    convolution = nn.Conv2d(in_channels, out_channels, kernel_size, stride, padding, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(out_channels), nn.ReLU(True))


class Stage(nn.Module):
    """Halves the resolution, then applies `depth` residual convolutions."""

    def __init__(self, in_channels: int, out_channels: int, depth: int) -> None:
        super().__init__()
        self.down = build_conv(in_channels, out_channels, 2)
        self.convs = nn.ModuleList(build_conv(out_channels, out_channels) for _ in range(depth))

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.down(x)
        for block in self.convs:
            y = y + block(y)
        return y
