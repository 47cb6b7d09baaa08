"""Work on a GPU as a CUDA graph, whose replay costs the host one call."""

from collections.abc import Callable

import torch

_WARM_UPS = 2  # in which torch makes its handles and the optimiser its state


class Replayed:
    """Each call does the work once. It must keep to the same tensors, and never wait."""

    def __init__(self, work: Callable[[], None]) -> None:
        self._work, self._calls = work, 0
        self._graph = torch.cuda.CUDAGraph()

    def __call__(self) -> None:
        self._calls += 1
        if self._calls <= _WARM_UPS:
            return self._work()
        if self._calls == _WARM_UPS + 1:
            with torch.cuda.graph(self._graph):
                self._work()
        return self._graph.replay()
