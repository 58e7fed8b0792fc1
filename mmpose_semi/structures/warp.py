from dataclasses import dataclass
from functools import lru_cache

import torch
import torch.nn.functional as F
from torch import Tensor

Size = tuple[int, int]  # width, height, as in mmpose


@dataclass(frozen=True)
class Warp:
    """A batch of affine maps of the plane. Pixel centres lie on integers; a batch of one broadcasts.

    Attributes:
        matrix: ``(B, 2, 3)``, float32.
    """

    matrix: Tensor

    @classmethod
    def _from_rows(cls, *entries: Tensor) -> "Warp":
        return cls(torch.stack(entries, -1).unflatten(-1, (2, 3)))

    @staticmethod
    @lru_cache(maxsize=256)
    def scaling(x: float, y: float, device: torch.device, shift: tuple[float, float] = (0, 0)) -> "Warp":
        # Filled on the device: a copy from the host would wait for it.
        entries = (torch.full((1,), float(value), device=device) for value in (x, 0, shift[0], 0, y, shift[1]))
        return Warp._from_rows(*entries)

    @classmethod
    def about(cls, centre: tuple[float, float], zoom: Tensor, degrees: Tensor, mirror: Tensor, shift: Tensor) -> "Warp":
        """Mirror, turn clockwise and zoom about ``centre``, then move by ``shift (B, 2)``."""
        radians = torch.deg2rad(degrees)
        cos, sin, side = zoom * radians.cos(), zoom * radians.sin(), 1 - 2 * mirror.float()
        a, b, c, d = cos * side, -sin, sin * side, cos
        x, y = centre
        return cls._from_rows(a, b, x - a * x - b * y + shift[:, 0], c, d, y - c * x - d * y + shift[:, 1])

    def __call__(self, xy: Tensor) -> Tensor:
        """Map points ``(B, K, 2)``."""
        columns = self.matrix[:, None]
        return columns[..., 0] * xy[..., :1] + columns[..., 1] * xy[..., 1:] + columns[..., 2]

    def then(self, other: "Warp") -> "Warp":
        first, second = self.matrix, other.matrix
        product = second[..., :1] * first[:, :1] + second[..., 1:2] * first[:, 1:]
        return Warp(product + F.pad(second[..., 2:], (2, 0)))

    def inverse(self) -> "Warp":
        a, b, x, c, d, y = self.matrix.flatten(1).unbind(1)
        adjugate = Warp._from_rows(d, -b, b * y - d * x, -c, a, c * x - a * y)
        return Warp(adjugate.matrix / self.determinant[:, None, None])

    @property
    def determinant(self) -> Tensor:
        return self.matrix[:, 0, 0] * self.matrix[:, 1, 1] - self.matrix[:, 0, 1] * self.matrix[:, 1, 0]

    def swap(self, values: Tensor, flip_indices: Tensor) -> Tensor:
        """Exchange left and right in ``values (B, K, ...)`` wherever the map mirrors."""
        mirrored = (self.determinant < 0).view(-1, *[1] * (values.ndim - 1))
        return torch.where(mirrored, values.index_select(1, flip_indices), values)

    def resample(self, images: Tensor, size: Size) -> Tensor:
        """Move ``images (B, C, H, W)`` along the map, bilinearly; what they do not cover is 0."""
        grid = self._grid(images, size)
        return F.grid_sample(images, grid.expand(len(images), -1, -1, -1), align_corners=True)

    def covered(self, images: Tensor, size: Size) -> Tensor:
        """``(B, 1, H, W)``: which pixels of ``resample``'s result come wholly from ``images``."""
        return self._grid(images, size).abs().amax(-1)[:, None] <= 1 + 1e-4

    def _grid(self, images: Tensor, size: Size) -> Tensor:
        height, width = images.shape[-2:]
        normalise = Warp.scaling(2 / (width - 1), 2 / (height - 1), images.device, (-1, -1))
        columns = self.inverse().then(normalise).matrix[:, None, None]
        x, y = (torch.arange(length, device=images.device) for length in size)
        return (columns[..., 0] * x[:, None] + columns[..., 2]) + columns[..., 1] * y[:, None, None]
