import torch.nn.functional as F
from mmpose.registry import MODELS
from torch import Tensor, nn


class Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        middle = outputs // 2
        layers: list[nn.Module] = []
        for before, after, kernel in ((inputs, middle, 1), (middle, middle, 3), (middle, outputs, 1)):
            layers += [nn.BatchNorm2d(before), nn.ReLU(inplace=True), nn.Conv2d(before, after, kernel, 1, kernel // 2)]
        self.branch = nn.Sequential(*layers)
        self.shortcut = nn.Identity() if inputs == outputs else nn.Conv2d(inputs, outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        return self.branch(x) + self.shortcut(x)


class Level(nn.Module):
    def __init__(self, depth: int, channels: int) -> None:
        super().__init__()
        self.skip = Residual(channels, channels)
        inner = Level(depth - 1, channels) if depth > 1 else Residual(channels, channels)
        self.lower = nn.Sequential(nn.MaxPool2d(2), Residual(channels, channels), inner, Residual(channels, channels))

    def forward(self, x: Tensor) -> Tensor:
        return self.skip(x) + F.interpolate(self.lower(x), scale_factor=2)


@MODELS.register_module()
class PreActHourglass(nn.Module):
    """The MDSs paper's stacked Hourglass. Each stack's heatmaps feed the next, so it returns heatmaps, by stack.

    Pair it with a ``CPMHead`` that has no layers. The input's sides must be multiples of ``4 * 2 ** depth``.
    """

    def __init__(self, num_keypoints: int, num_stacks: int = 3, channels: int = 256, depth: int = 4) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            nn.Conv2d(3, 64, 7, 2, 3),
            nn.BatchNorm2d(64),
            nn.ReLU(inplace=True),
            Residual(64, 128),
            nn.MaxPool2d(2),
            Residual(128, 128),
            Residual(128, channels),
        )
        self.stacks = nn.ModuleList(
            nn.Sequential(
                Level(depth, channels),
                Residual(channels, channels),
                nn.Conv2d(channels, channels, 1),
                nn.BatchNorm2d(channels),
                nn.ReLU(inplace=True),
            )
            for _ in range(num_stacks)
        )
        self.to_heatmaps = nn.ModuleList(nn.Conv2d(channels, num_keypoints, 1) for _ in range(num_stacks))
        self.from_heatmaps = nn.ModuleList(nn.Conv2d(num_keypoints, channels, 1) for _ in range(num_stacks - 1))
        self.from_features = nn.ModuleList(nn.Conv2d(channels, channels, 1) for _ in range(num_stacks - 1))

    def forward(self, images: Tensor) -> list[Tensor]:
        x, heatmaps = self.stem(images), []
        for index, stack in enumerate(self.stacks):
            features = stack(x)
            heatmaps.append(self.to_heatmaps[index](features))
            if index < len(self.from_features):
                x = x + self.from_heatmaps[index](heatmaps[-1]) + self.from_features[index](features)
        return heatmaps
