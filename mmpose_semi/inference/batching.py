"""Frames in batches, which run side by side while the next ones are decoded."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import torch

from ..data import Frame

_PIXELS_A_CROP = 2**18
"""Large frames make smaller batches, which bounds the memory."""
_MOST_WORKERS = 4


def batch_size(device: torch.device) -> int:
    return 32 if device.type == "cpu" else 128


def in_batches(
    work: Callable[[list[Frame]], list[Frame]], frames: Iterable[Frame], device: torch.device, side_by_side: bool
) -> Iterator[Frame]:
    """The results in order. Small crops keep a core busy best if each core has a batch of its own."""
    batches, threads = _batches(frames, batch_size(device)), torch.get_num_threads()
    if not side_by_side or (threads == 1 and device.type == "cpu"):
        for batch in batches:
            yield from work(batch)
        return
    workers, running = min(threads, _MOST_WORKERS), deque[Future[list[Frame]]]()

    def share_threads() -> None:
        torch.get_num_threads()  # or torch would set this thread's number again, when it first computes
        torch.set_num_threads(threads // workers)

    try:
        with ThreadPoolExecutor(workers, initializer=share_threads) as pool:
            for batch in batches:
                running.append(pool.submit(work, batch))
                if len(running) > workers:
                    yield from running.popleft().result()
            while running:
                yield from running.popleft().result()
    finally:
        torch.set_num_threads(threads)


def _batches(frames: Iterable[Frame], size: int) -> Iterator[list[Frame]]:
    batch, load = list[Frame](), 0.0
    for frame in frames:
        batch.append(frame)
        load += max(1, len(frame.instances), frame.width * frame.height / _PIXELS_A_CROP)
        if load >= size:
            yield batch
            batch, load = [], 0
    if batch:
        yield batch
