from mmengine.model import BaseModule
from mmpose.registry import MODELS
from torch import nn


@MODELS.register_module()
class PlainStack(BaseModule):
    def __init__(self, widths):
        super().__init__()
        self.stages = nn.ModuleList(
            nn.Sequential(nn.Conv2d(before, after, 3, stride, 1), nn.BatchNorm2d(after), nn.ReLU())
            for before, after, stride in zip([3, *widths], widths, [4, 2, 2, 2], strict=False)
        )

    def forward(self, images):
        levels = [images]
        for stage in self.stages:
            levels.append(stage(levels[-1]))
        return tuple(levels[1:])  # at 1/4, 1/8, 1/16 and 1/32 of the input
