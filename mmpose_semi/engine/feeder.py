import logging
import signal
from collections.abc import Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from ..datasets import TwoStreamDataset, TwoStreamSampler
from ..datasets.stock_steps import seeded
from ..errors import UserError
from .notices import warn
from .ranks import STOP_SIGNALS

UNREADABLE_SHARE, UNREADABLE_COUNT = 0.01, 3
"""A run stops when more than this share of a stream's images, and more than this many, could not be read."""


class Canvases(NamedTuple):
    index: Tensor  # type: ignore[assignment]  # (B,), into the dataset
    pixels: Tensor  # (B, side, side, 3), uint8 RGB
    present: Tensor  # (B,), 0 where the image could not be read
    keypoints: Tensor  # (B, K, 3) where a stock pipeline has moved them, else (B, 0, 3)


def leave_signals_to_parent(worker: int) -> None:
    """Slurm signals every process of a job, and a dead worker would stop the parent before it has saved."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


class _Reader(Dataset[dict[str, Any]]):
    def __init__(self, dataset: TwoStreamDataset, sampler: TwoStreamSampler) -> None:
        self.dataset, self.sampler = dataset, sampler

    def __getitem__(self, request: tuple[int, np.ndarray, np.ndarray]) -> dict[str, Any]:
        step, wanted, missing = request
        side, faults = self.dataset.framing.side, {}
        pixels, present = np.zeros((len(missing), side, side, 3), np.uint8), np.ones(len(missing), np.float32)
        keypoints = np.zeros((len(wanted), self.dataset.keypoints_a_draw, 3), np.float32)

        def decode(row: int, index: int) -> None:
            try:
                canvas, moved = self.dataset.draw(index, step)
                cv2.cvtColor(canvas, cv2.COLOR_BGR2RGB, dst=pixels[row])
                if moved is not None:
                    keypoints[row] = moved
            except (UserError, OSError) as error:
                present[row], faults[index] = 0, str(error)

        if self.dataset.runs_stock_steps:  # they share one random generator, so they cannot run side by side
            with seeded(self.sampler.seed, step, self.sampler.rank):
                list(map(decode, range(len(missing)), missing.tolist()))
        else:  # the threads that torch would use are idle meanwhile. In a loader's worker there is just one
            with ThreadPoolExecutor(torch.get_num_threads()) as pool:
                list(pool.map(decode, range(len(missing)), missing.tolist()))
        return dict(wanted=wanted, missing=missing, pixels=pixels, present=present, keypoints=keypoints, faults=faults)


class Feeder:
    """Brings canvases to the device. It stands in for the runner's training dataloader.

    Attributes:
        kept: So many are decoded once, when first drawn, and stay there: all, the labelled ones or none, as fit.
    """

    def __init__(
        self,
        dataset: TwoStreamDataset,
        sampler: TwoStreamSampler,
        steps: int,
        device: torch.device,
        num_workers: int = 0,
        cache_gb: float = 2.0,
    ) -> None:
        self.dataset, self.sampler, self.steps, self.device = dataset, sampler, steps, device
        self.num_workers = num_workers
        shape = len(dataset), dataset.framing.side, dataset.framing.side, 3
        self.needed_gb = float(np.prod(shape)) / 1e9
        room = 0 if dataset.runs_stock_steps else len(dataset) * cache_gb / self.needed_gb
        self.kept = max(count for count in (0, len(dataset.labeled), len(dataset)) if count <= room)
        self._cached = np.zeros(len(dataset), bool)
        self._pixels = torch.empty(self.kept, *shape[1:], dtype=torch.uint8, device=device)
        self._present = torch.zeros(len(dataset), device=device)
        self._unreadable: tuple[set[str], set[str]] = set(), set()

    def __len__(self) -> int:
        return self.steps

    def from_step(self, start: int) -> Generator[Canvases, None, None]:
        while start < self.steps:
            decodes = not self._cached.all()
            with closing(self.read(map(self.sampler.batch, range(start, self.steps)), start)) as batches:
                for canvases in batches:
                    yield canvases
                    start += 1
                    if decodes and self._cached.all():  # idle workers would still send a message at every step
                        break

    def read(self, batches: Iterable[np.ndarray], first_step: int) -> Generator[Canvases, None, None]:
        requests = ((step, wanted, self._missing(wanted)) for step, wanted in enumerate(batches, first_step))
        loader = DataLoader(
            _Reader(self.dataset, self.sampler),
            batch_size=None,
            sampler=requests,
            num_workers=0 if self._cached.all() else self.num_workers,
            pin_memory=self.device.type == "cuda",
            worker_init_fn=leave_signals_to_parent,
            generator=torch.Generator(),  # starting a loader must not draw from the step's own generator
        )
        for loaded in loader:
            self._note_faults(loaded.pop("faults"))
            wanted, missing, pixels, present, keypoints = (
                value.to(self.device, non_blocking=True) for value in loaded.values()
            )
            if rows := int((loaded["wanted"] < self.kept).sum()):  # they come first, as the labelled stream does
                new = int((loaded["missing"] < self.kept).sum())
                self._cached[loaded["missing"][:new].numpy()] = True
                self._pixels.index_copy_(0, missing[:new], pixels[:new])
                self._present.index_copy_(0, missing[:new], present[:new])
                pixels = torch.cat([self._pixels.index_select(0, wanted[:rows]), pixels[new:]])
                present = torch.cat([self._present[wanted[:rows]], present[new:]])
            yield Canvases(wanted, pixels, present, keypoints)

    def _missing(self, wanted: np.ndarray) -> np.ndarray:
        is_kept = wanted < self.kept
        return np.concatenate([np.unique(wanted[is_kept & ~self._cached[wanted]]), wanted[~is_kept]])

    def _note_faults(self, faults: dict[int, str]) -> None:
        for index, fault in faults.items():
            stream = int(index >= self.sampler.sizes[0])
            known, size = self._unreadable[stream], self.sampler.sizes[stream]
            if fault not in known:
                known.add(fault)
                # Ranks other than 0 only print errors.
                warn(f"skipping {fault}", level=logging.ERROR if self.sampler.rank else logging.WARNING)
            if len(known) > max(UNREADABLE_COUNT, UNREADABLE_SHARE * size) or len(known) == size:
                name = ("labelled", "unlabelled")[stream]
                raise UserError(f"{len(known)} images of the {name} stream could not be read, the last being {fault}")
