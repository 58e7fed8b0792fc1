import warnings
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import torch
from mmengine.logging import print_log
from torch import Tensor

from ..compat.devices import capture_stream
from ..errors import one_line

Result = TypeVar("Result")

WARM_UP_STEPS = 3
MEMORY_SHARE = 0.5
"""A graph keeps its memory while validation takes more, and a step this large gains little from one."""


class GraphedStep(Generic[Result]):
    """Replays a step's passes as one CUDA graph, which removes the cost of launching each kernel.

    The first steps of each phase run eagerly, on the stream of the capture: they are real steps, and they allocate
    the gradients that the graph then adds to. A phase stays eager if they wait for the GPU or fill its memory.
    Results are overwritten by the next call.
    """

    def __init__(self, step: Callable[..., Result]) -> None:
        self._step, self._stream = step, capture_stream(torch.cuda.current_device())
        self._begin(None)

    def _begin(self, phase: Any) -> None:
        self._phase, self._calls = phase, 0
        self._result: Any = None
        self._obstacle: str | None = None
        self.graph: torch.cuda.CUDAGraph | None = None

    def __call__(self, phase: Any, *inputs: Tensor) -> Result:
        if phase != self._phase:
            self._begin(phase)
        self._calls += 1
        if self._calls <= WARM_UP_STEPS:
            return self._rehearse(inputs)
        if self._calls == WARM_UP_STEPS + 1:
            self._capture(inputs)
        if self.graph is None:
            return self._step(*inputs)
        torch._foreach_copy_(self._inputs, inputs)
        self.graph.replay()
        return self._result

    def _rehearse(self, inputs: tuple[Tensor, ...]) -> Result:
        torch.cuda.synchronize()
        with torch.cuda.stream(self._stream), warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            torch.cuda.set_sync_debug_mode("warn")
            try:
                result = self._step(*inputs)
            finally:
                torch.cuda.set_sync_debug_mode("default")
        torch.cuda.synchronize()
        waits = (f"{found.filename}:{found.lineno}" for found in caught if "a synchronizing" in str(found.message))
        self._obstacle = next((f"{place} waits for the GPU" for place in waits), None)
        if torch.cuda.max_memory_allocated() > MEMORY_SHARE * torch.cuda.mem_get_info()[1]:
            self._obstacle = "a step takes most of the GPU's memory"
        return result

    def _capture(self, inputs: tuple[Tensor, ...]) -> None:
        if self._obstacle:
            print_log(f"training without a CUDA graph: {self._obstacle}", "current")
            return
        self._inputs, graph, stream = (
            [tensor.clone() for tensor in inputs],
            torch.cuda.CUDAGraph(),
            torch.cuda.current_stream(),
        )
        try:
            # "thread_local": the loader's thread goes on pinning memory meanwhile.
            with torch.cuda.graph(graph, stream=self._stream, capture_error_mode="thread_local"):
                self._result = self._step(*self._inputs)
            self.graph = graph
        except RuntimeError as error:  # a capture only records, so nothing has changed
            torch.cuda.set_stream(stream)
            # The random generator refuses to draw until a capture has ended well.
            with torch.cuda.graph(torch.cuda.CUDAGraph(), stream=self._stream, capture_error_mode="thread_local"):
                torch.zeros_like(inputs[0])
            print_log(f"training without a CUDA graph: its capture failed ({one_line(error)})", "current")
