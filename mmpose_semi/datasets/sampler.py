import itertools
import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from mmengine.dist import get_dist_info
from mmpose.registry import DATA_SAMPLERS
from torch.utils.data import Sampler

from ..errors import UserError
from .two_stream import TwoStreamDataset


@DATA_SAMPLERS.register_module()
class TwoStreamSampler(Sampler[int]):
    """Endless batches of labelled, then unlabelled indices, which depend on the seed, step and rank alone.

    Each stream is an endless chain of shuffled passes, of which the ranks take consecutive slices.

    Args:
        batch_size: Both streams together, on one rank.
        unlabeled_share: Of each batch. If the dataset has no unlabelled part, that share is left out.
    """

    def __init__(self, dataset: TwoStreamDataset, batch_size: int, unlabeled_share: float = 0.5, seed: int = 0) -> None:
        self.seed = seed
        self.rank, self.world_size = get_dist_info()
        self.sizes = len(dataset.labeled), len(dataset.unlabeled)
        unlabeled = round(batch_size * unlabeled_share)
        self.counts = batch_size - unlabeled, unlabeled if self.sizes[1] else 0
        if self.counts[0] < 1 or (self.sizes[1] and unlabeled < 1):
            raise UserError(
                f"train_dataloader.batch_size={batch_size} counts both streams, and with unlabeled_share="
                f"{unlabeled_share} it leaves one of them empty"
            )

    @property
    def epoch_steps(self) -> int:
        """The steps of one pass over the unlabelled set, or over the labels where there is none."""
        stream = 1 if self.counts[1] else 0
        return math.ceil(self.sizes[stream] / (self.counts[stream] * self.world_size))

    def batch(self, step: int) -> np.ndarray:
        slot = step * self.world_size + self.rank
        labeled, unlabeled = (self._take(stream, slot * count, count) for stream, count in enumerate(self.counts))
        return np.concatenate([labeled, unlabeled + self.sizes[0]])

    def unlabeled_ids(self, start: int, stop: int) -> np.ndarray:
        """The positions in the unlabelled set that any rank draws in these steps, in rising order."""
        count = self.counts[1] * self.world_size
        return np.unique(self._take(1, start * count, min((stop - start) * count, 2 * self.sizes[1])))

    def __iter__(self) -> Iterator[int]:
        for step in itertools.count():
            yield from self.batch(step).tolist()

    def _take(self, stream: int, start: int, count: int) -> np.ndarray:
        size, pieces = self.sizes[stream], [np.zeros(0, np.int64)]
        while count:
            epoch, offset = divmod(start, size)
            pieces.append(_shuffled(self.seed, stream, epoch, size)[offset : offset + count])
            start, count = start + len(pieces[-1]), count - len(pieces[-1])
        return np.concatenate(pieces)


@lru_cache(maxsize=8)
def _shuffled(seed: int, stream: int, epoch: int, size: int) -> np.ndarray:
    return np.random.default_rng([seed, stream, epoch]).permutation(size)
