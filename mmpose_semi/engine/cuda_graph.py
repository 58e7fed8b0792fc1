from collections.abc import Callable
from typing import Any, Generic, TypeVar

import torch
from torch import Tensor

Result = TypeVar("Result")

WARM_UP_STEPS = 3


class GraphedStep(Generic[Result]):
    """Replays a step's passes as one CUDA graph, which removes the cost of launching each kernel.

    The first steps of each phase run eagerly, on the stream of the capture: they are real steps, and they allocate
    the gradients that the graph then adds to. Results are overwritten by the next call.
    """

    def __init__(self, step: Callable[..., Result]) -> None:
        self._step, self._stream = step, torch.cuda.Stream()
        self._phase: Any = None
        self._calls = 0

    def __call__(self, phase: Any, *inputs: Tensor) -> Result:
        self._calls = self._calls + 1 if phase == self._phase else 1
        self._phase = phase
        if self._calls <= WARM_UP_STEPS:
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                result = self._step(*inputs)
            torch.cuda.synchronize()
            return result
        if self._calls == WARM_UP_STEPS + 1:
            self._inputs = [tensor.clone() for tensor in inputs]
            self._graph = torch.cuda.CUDAGraph()
            # "thread_local": the loader's thread goes on pinning memory meanwhile.
            with torch.cuda.graph(self._graph, stream=self._stream, capture_error_mode="thread_local"):
                self._result = self._step(*self._inputs)
        for static, tensor in zip(self._inputs, inputs, strict=True):
            static.copy_(tensor)
        self._graph.replay()
        return self._result
