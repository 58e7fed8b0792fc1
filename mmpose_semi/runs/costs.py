"""What a network's passes cost: by the clock for ``--minutes``, and else on a reference machine."""

import time
from dataclasses import dataclass

import torch
from torch.utils.flop_counter import FlopCounterMode

from ..console import quietly
from ..datasets.pipelines import Spec
from ..engine.cpu import keep_freed_memory
from ..models import Supervised
from ..models.config_files import without_pretrained
from ..models.estimator import run_estimator

REFERENCE_FLOPS, REFERENCE_UPDATE = 660e9, 1.3e-9
"""Of 2 cores with bfloat16: operations a second, and the seconds in which a parameter is updated and averaged."""
_AROUND_PASSES = 1.15
"""Views, targets and logging."""
_TIMED_BATCH = 8


@dataclass(frozen=True)
class Cost:
    """Seconds: of a forward pass and of a pass with its backward, each for one image, and of a step's update."""

    forward: float
    training: float
    update: float

    def step(self, trained: int, seen: float = 0) -> float:
        return _AROUND_PASSES * (trained * self.training + seen * self.forward) + self.update

    @classmethod
    def counted(cls, estimator: Spec, input_size: tuple[int, int]) -> "Cost":
        """The same on every machine, so that the lengths derived from it are."""
        network, images = _built(estimator, input_size).nets["student"], torch.zeros(2, 3, *input_size[::-1])
        with FlopCounterMode(display=False) as counter:
            output = run_estimator(network, images, torch.float32)[-1]
            forward = counter.get_total_flops()
            output.sum().backward()
        forward_seconds, seconds = (
            flops / len(images) / REFERENCE_FLOPS for flops in (forward, counter.get_total_flops())
        )
        return cls(
            forward_seconds, seconds, REFERENCE_UPDATE * sum(weights.numel() for weights in network.parameters())
        )

    @classmethod
    def timed(cls, estimator: Spec, input_size: tuple[int, int], device: torch.device) -> "Cost":
        if device.type == "cpu":
            keep_freed_memory()
        method = _built(estimator, input_size).to(device)
        network, images = method.nets["student"], torch.rand(_TIMED_BATCH, 3, *input_size[::-1], device=device)
        weights, rounds = [weight.detach() for weight in network.parameters()], []
        for _ in range(3):  # the first also picks kernels and takes memory
            marks = [time.perf_counter()]
            (loss := run_estimator(network, 255 * images, method.dtype_on(device))[-1].square().mean()).item()
            marks.append(time.perf_counter())
            loss.backward()
            loss.item()  # waits for the device
            marks.append(time.perf_counter())
            for _ in range(4):  # about as much memory as the optimiser and the averaging go through
                torch._foreach_lerp_(weights, [*method.nets["teacher"].parameters()], 0.0)
            loss.item()
            rounds.append((marks[1] - marks[0], marks[2] - marks[0], time.perf_counter() - marks[2]))
        forward, training, update = map(min, zip(*rounds, strict=True))
        return cls(forward / _TIMED_BATCH, training / _TIMED_BATCH, update)


def _built(estimator: Spec, input_size: tuple[int, int]) -> Supervised:
    with quietly():
        return Supervised(without_pretrained(estimator), input_size=input_size)
