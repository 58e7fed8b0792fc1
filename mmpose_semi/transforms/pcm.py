import torch
from mmpose.registry import TRANSFORMS

from ..codecs import Belief


@TRANSFORMS.register_module()
class PCM:
    """Position-inconsistency pseudo-label correction: for each keypoint, the mean of the two outputs that agree best.

    A network is never paired with its own snapshot. Ties go to the first of (A, B), (A', B), (A, B'), (A', B').
    """

    def __call__(self, a: Belief, b: Belief, earlier_a: Belief, earlier_b: Belief) -> Belief:
        """Fuse four beliefs about one view."""
        now_a, now_b, old_a, old_b = (x.codec.decode(x.outputs, refine=False) for x in (a, b, earlier_a, earlier_b))
        pairs = (now_a, now_b), (old_a, now_b), (now_a, old_b), (old_a, old_b)
        # Rounded, so that equal distances in cells stay ties in pixels.
        distances = torch.stack([first.distance(second) for first, second in pairs]).round(decimals=2)
        choice = a.view.warp.swap(distances.argmin(0), a.view.flip_indices)
        return a.where(choice % 2 == 0, earlier_a).blend(b.where(choice < 2, earlier_b))
