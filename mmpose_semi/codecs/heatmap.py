import math

import torch
from mmpose.codecs import MSRAHeatmap, UDPHeatmap
from torch import Tensor, nn

from ..structures import Pose, Warp
from .base import Codec, Outputs

PEAK_FOOT = 0.3
"""Refining takes the centre of mass of what rises above this share of the peak."""


def gaussian(offset: Tensor, sigma: float) -> Tensor:
    # The floor keeps products of two tails clear of denormal numbers, on which CPUs crawl.
    return (offset.square() / (-2 * sigma**2)).clamp(min=-30).exp()


class HeatmapCodec(Codec):
    """MSRA, DARK and UDP heatmaps."""

    def __init__(self, stock: MSRAHeatmap | UDPHeatmap, loss_module: nn.Module) -> None:
        self.input_size = tuple(stock.input_size)
        self.size = tuple(stock.heatmap_size)
        self.sigma = float(stock.sigma)
        self.cell = tuple(float(length) for length in stock.scale_factor)
        self.windowed = not getattr(stock, "unbiased", False)
        self.rounded = self.windowed and isinstance(stock, MSRAHeatmap)
        self.loss_module = loss_module

    def encode(self, pose: Pose) -> tuple[Outputs, Tensor]:
        radius, weight, profiles = 3 * self.sigma, pose.weight, []
        for exact, cell, length in zip(pose.xy.unbind(-1), self.cell, self.size, strict=True):
            exact = exact / cell
            anchor = (exact + 0.5).trunc() if self.windowed else exact
            weight = weight * ((anchor - radius < length) & (anchor + radius + 1 >= 0))
            cells = torch.arange(length, device=exact.device)
            profile = gaussian(cells - (anchor if self.rounded else exact)[..., None], self.sigma)
            profiles.append(profile * ((cells - anchor[..., None]).abs() <= radius) if self.windowed else profile)
        across, down = profiles
        return ((down * (weight > 0)[..., None])[..., None] * across[..., None, :],), weight.abs()

    def decode(self, outputs: Outputs, refine: bool = True) -> Pose:
        (width, height), maps = self.size, outputs[-1].detach().flatten(2)
        peak, index = maps.max(-1)
        x, y = index % width, index // width
        cells = torch.stack([x, y], -1).float()
        if refine:
            reach = math.ceil(self.sigma * math.sqrt(-2 * math.log(PEAK_FOOT)) + 0.5)
            steps = torch.arange(-reach, reach + 1, device=maps.device)
            columns, rows = (x[..., None] + steps)[..., None, :], (y[..., None] + steps)[..., None]
            inside = (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
            window = maps.gather(2, ((rows * width + columns) * inside).flatten(2)).view_as(inside)
            mass = (window - PEAK_FOOT * peak[..., None, None]).relu() * inside
            moments = torch.stack([(mass.sum(-2) * steps).sum(-1), (mass.sum(-1) * steps).sum(-1)], -1)
            cells = cells + moments / mass.sum((-2, -1)).clamp(min=1e-12)[..., None]
        return Pose(self._cell_to_pixel(maps.device)(cells), peak)

    def move(self, outputs: Outputs, warp: Warp, flip_indices: Tensor) -> tuple[Outputs, Tensor]:
        maps = warp.swap(self._between_cells(warp).resample(outputs[-1], self.size), flip_indices)
        return (maps,), maps.new_ones(maps.shape[:2])

    def loss(self, outputs: Outputs, targets: Outputs, weight: Tensor) -> Tensor:
        return self.loss_module(outputs[-1], targets[-1], weight)

    def stages(self, outputs: Outputs) -> list[Outputs]:
        return [(maps,) for maps in outputs]

    def excuse_unseen(self, outputs: Outputs, targets: Outputs, warp: Warp) -> Outputs:
        seen = self._between_cells(warp).covered(targets[-1], self.size)
        return (torch.where(seen, targets[-1], outputs[-1]),)

    def _cell_to_pixel(self, device: torch.device) -> Warp:
        return Warp.scaling(self.cell[0], self.cell[1], device)

    def _between_cells(self, warp: Warp) -> Warp:
        to_pixel = self._cell_to_pixel(warp.matrix.device)
        return to_pixel.then(warp).then(to_pixel.inverse())
