"""Occluders hide rectangles of a view. Sizes are pixels of a 256-pixel input; targets never change."""

from dataclasses import replace

import torch
from mmpose.registry import TRANSFORMS
from torch import Tensor

from ..structures import Pose, View


@TRANSFORMS.register_module()
class Cutout:
    """Fills rectangles at random places with the mean colour.

    Args:
        count: Rectangles an image.
        half_size: Half of each side is drawn from this range, the end excluded.
    """

    def __init__(self, count: int = 5, half_size: tuple[int, int] = (10, 20)) -> None:
        self.count, self.half_size = count, half_size

    def __call__(self, view: View, pose: Pose | None = None) -> View:
        """Occlude ``view``. ``pose`` is on the canvas, and steers the occluders that aim at keypoints."""
        centres = self.centres(view, pose)
        half = (torch.randint(*self.half_size, centres.shape, device=centres.device) * view.unit).round().clamp(min=1)
        spans = []
        for axis, length in enumerate(view.size):
            offset = torch.arange(length, device=centres.device) - centres[..., axis, None]
            spans.append((offset >= -half[..., axis, None]) & (offset < half[..., axis, None]))
        return replace(view, images=self.paint(view, pose, centres, *spans))

    def centres(self, view: View, pose: Pose | None) -> Tensor:
        """``(B, count, 2)``: whole pixels."""
        shape = len(view), self.count
        return torch.stack([torch.randint(side, shape, device=view.images.device) for side in view.size], -1)

    def paint(self, view: View, pose: Pose | None, centres: Tensor, columns: Tensor, rows: Tensor) -> Tensor:
        """The images with ``columns (B, count, W)`` by ``rows (B, count, H)`` replaced."""
        hidden = (rows.mT.float() @ columns.float())[:, None] > 0
        return torch.where(hidden, self.content(view), view.images)

    def content(self, view: View) -> Tensor:
        return view.fill


@TRANSFORMS.register_module()
class CutMix(Cutout):
    """Fills rectangles at random places with the same rectangles of another image of the batch."""

    def __init__(self, count: int = 2, half_size: tuple[int, int] = (10, 20)) -> None:
        super().__init__(count, half_size)

    def content(self, view: View) -> Tensor:
        return view.images[torch.rand(len(view), device=view.images.device).argsort()]


@TRANSFORMS.register_module()
class JointCutout(Cutout):
    """Fills rectangles about random keypoints with the mean colour.

    Args:
        jitter: The deviation of a rectangle's centre from its keypoint.
    """

    def __init__(self, count: int = 5, half_size: tuple[int, int] = (10, 20), jitter: float = 10) -> None:
        super().__init__(count, half_size)
        self.jitter = jitter

    def centres(self, view: View, pose: Pose | None) -> Tensor:
        return self._near_keypoints(view, pose, torch.arange(len(view), device=view.images.device))

    def _near_keypoints(self, view: View, pose: Pose | None, images: Tensor) -> Tensor:
        if pose is None:
            raise ValueError(f"{type(self).__name__} needs keypoints: configure it on the method, not in a pipeline")
        xy = view.locate(pose).xy
        chosen = xy[images[:, None], torch.randint(xy.shape[1], (len(view), self.count), device=xy.device)]
        return (chosen + torch.randn_like(chosen) * self.jitter * view.unit).round().long()


@TRANSFORMS.register_module()
class SSCO(JointCutout):
    """Semi-supervised cut-occlude: pastes patches about a donor image's keypoints over this image's keypoints."""

    def __init__(self, count: int = 2, half_size: tuple[int, int] = (10, 20), jitter: float = 10) -> None:
        super().__init__(count, half_size, jitter)

    def paint(self, view: View, pose: Pose | None, centres: Tensor, columns: Tensor, rows: Tensor) -> Tensor:
        (width, height), device = view.size, centres.device
        donors = torch.randint(len(view), (len(view),), device=device)
        shift = self._near_keypoints(view, pose, donors) - centres
        donated, images = view.images[donors].flatten(2), view.images
        for patch in range(self.count):
            x = torch.arange(width, device=device) + shift[:, patch, :1]
            y = torch.arange(height, device=device) + shift[:, patch, 1:]
            across, down = columns[:, patch] & (x >= 0) & (x < width), rows[:, patch] & (y >= 0) & (y < height)
            source = (y.clamp(0, height - 1) * width)[:, :, None] + x.clamp(0, width - 1)[:, None]
            pixels = donated.gather(2, source.flatten(1)[:, None].expand(-1, 3, -1)).view(images.shape)
            images = torch.where(down[:, None, :, None] & across[:, None, None], pixels, images)
        return images
