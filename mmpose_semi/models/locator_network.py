"""A small network that marks the middle, heading and size of every subject in a picture."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from scipy.special import expit, logit
from torch import Tensor, nn

SUBJECT_PIXELS = 32
"""Pictures are shrunk until a typical subject is this long."""
STRIDE, COARSEST_STRIDE = 4, 16
GREY = 114
"""What the network takes for nothing: it fills the edges."""
_SIGMA = 0.1 * SUBJECT_PIXELS
_BACKGROUND_LOGIT = -4.0


def _layer(inputs: int, outputs: int, stride: int = 1, kernel: int = 3) -> nn.Sequential:
    padding = (kernel - 1) // 2
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)
    )


class LocatorNetwork(nn.Module):
    """From ``(B, 3, H, W)``, BGR from 0 to 255 with sides that are multiples of 16, to ``(B, 6, H / 4, W / 4)``.

    The maps are the logit of a subject's middle, the way there in cells, its heading's cosine and sine, and the
    logarithm of its size.
    """

    def __init__(self) -> None:
        super().__init__()
        self.fine = _layer(3, 32, STRIDE, kernel=6)
        self.middle = nn.Sequential(_layer(32, 48, 2), _layer(48, 48))
        self.coarse = nn.Sequential(_layer(48, 64, 2), _layer(64, 64), _layer(64, 48, kernel=1))
        self.joined = nn.Sequential(_layer(48, 48), _layer(48, 32, kernel=1))
        self.head = nn.Sequential(_layer(32, 32), nn.Conv2d(32, 6, 1))
        nn.init.constant_(self.get_parameter("head.1.bias")[:1], _BACKGROUND_LOGIT)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, images: Tensor) -> Tensor:
        fine = self.fine((images - GREY) / 64)
        middle = self.middle(fine)
        middle = self.joined(middle + F.interpolate(self.coarse(middle), scale_factor=2))
        return self.head(fine + F.interpolate(middle, scale_factor=2)).float()


def _cell_centres(length: int, device: torch.device) -> Tensor:
    return STRIDE * torch.arange(length, device=device) + (STRIDE - 1) / 2


def locating_loss(maps: Tensor, places: Tensor, complete: Tensor) -> Tensor:
    """CenterNet's focal loss on the middles, and the absolute error of the other maps near them.

    Args:
        places: ``(B, N, 4)``: x, y, degrees and size. Unused rows lie far outside.
        complete: ``(B,)``: whether all subjects are among them. If not, only the cells near one count.
    """
    height, width = maps.shape[2:]
    across = places[..., 0, None, None] - _cell_centres(width, maps.device)
    down = places[..., 1, None, None] - _cell_centres(height, maps.device)[:, None]
    squares, nearest = (across**2 + down**2).min(1)
    closeness = (-squares / (2 * _SIGMA**2)).clamp(min=-30).exp()
    is_middle = ((across.abs() <= STRIDE / 2) & (down.abs() <= STRIDE / 2)).any(1)
    logits, counts = maps[:, 0], complete[:, None, None] | (closeness > 0.05)
    found = logits.sigmoid()
    missed = -((1 - found) ** 2) * F.logsigmoid(logits)
    imagined = -((1 - closeness) ** 4) * found**2 * F.logsigmoid(-logits) * counts
    middles = torch.where(is_middle, missed, imagined).sum() / is_middle.sum().clamp(min=1)

    x, y, degrees, size = (
        places.gather(1, nearest.flatten(1)[..., None].expand(-1, -1, 4)).mT.unflatten(2, (height, width)).unbind(1)
    )
    ways = [
        (x - _cell_centres(width, maps.device)) / STRIDE,
        (y - _cell_centres(height, maps.device)[:, None]) / STRIDE,
    ]
    wanted = torch.stack([*ways, degrees.deg2rad().cos(), degrees.deg2rad().sin(), (size / SUBJECT_PIXELS).log()], 1)
    weights = closeness * (closeness > 0.3)
    return middles + ((maps[:, 1:] - wanted).abs().sum(1) * weights).sum() / weights.sum().clamp(min=1)


def marked_places(maps: Tensor, min_score: float, most: int) -> Sequence[np.ndarray]:
    """For each picture ``(n, 5)``: x, y, degrees, size and score, the surest first."""
    found: list[np.ndarray] = []
    for own in maps.cpu().numpy():
        logits = np.ascontiguousarray(own[0])
        rows, columns = np.nonzero((logits > logit(min_score)) & (logits == cv2.dilate(logits, np.ones((3, 3)))))
        best = np.argsort(-logits[rows, columns], kind="stable")[:most]
        score, across, down, cos, sin, size = own[:, rows[best], columns[best]].astype(float)
        x, y = (STRIDE * cells + (STRIDE - 1) / 2 for cells in (columns[best] + across, rows[best] + down))
        sizes = SUBJECT_PIXELS * np.exp(size.clip(-2, 2))
        found.append(np.column_stack([x, y, np.degrees(np.arctan2(sin, cos)), sizes, expit(score)]))
    return found
