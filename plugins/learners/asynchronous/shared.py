"""The networks that workers share."""

import copy
import threading

import torch
from torch import Tensor, nn

from fpga_gym_learners.neural import limit_gradient
from fpga_gym_learners.settings import WorkerSettings


class Shared:
    """The learning network, its optimiser and the target network.

    Workers take gradients on copies of their own, so they hold `lock` only to apply one. The
    target is replaced and never changed, so reading it takes no lock.
    """

    def __init__(
        self, network: nn.Module, optimizer: torch.optim.Optimizer, settings: WorkerSettings
    ) -> None:
        self.network, self.optimizer, self._settings = network, optimizer, settings
        self.lock = threading.RLock()
        self.steps = self.updates = 0
        self.target = self.copy().eval()

    def copy(self) -> nn.Module:
        with self.lock:
            return copy.deepcopy(self.network)

    def count(self, steps: int) -> None:
        with self.lock:
            self.steps += steps

    def update(self, local: nn.Module, loss: Tensor) -> None:
        """Descends a loss that was computed on `local`, which then gets the new weights."""
        theirs = list(local.parameters())
        loss.backward()  # type: ignore[no-untyped-call]
        limit_gradient(theirs, self._settings.gradient_limit)
        with self.lock, torch.no_grad():
            pairs = list(zip(self.network.parameters(), theirs, strict=True))
            for our, their in pairs:
                our.grad, their.grad = their.grad, None
            self.optimizer.step()
            for our, their in pairs:
                their.copy_(our)
            for kept, running in zip(self.network.buffers(), local.buffers(), strict=True):
                kept.copy_(running)
            self.updates += 1
            if self.updates % self._settings.target_sync_interval == 0:
                self.target = self.copy().eval()
