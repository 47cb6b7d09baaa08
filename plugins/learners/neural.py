"""What the algorithms that use PyTorch share."""

import contextlib
import copy
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from fpga_gym_core import InvalidTypeError, InvalidValueError
from fpga_gym_evaluation import Policy
from fpga_gym_learners.inputs import Inputs, legal_actions
from fpga_gym_learners.networks import Past
from fpga_gym_learners.sparse import Sparse
from fpga_gym_learners.task import Task

MakeOptimizer = Callable[[Iterator[nn.Parameter]], torch.optim.Optimizer]


class Scaler(nn.Module):
    """From packed observations to a network's inputs."""

    centre: Tensor
    spread: Tensor
    least: Tensor  # spread, or an input that has never yet varied would one day be huge

    def __init__(self, inputs: Inputs, follows: bool = False) -> None:
        super().__init__()
        self.register_buffer("centre", torch.tensor(inputs.centre))
        self.register_buffer("spread", torch.tensor(inputs.spread))
        self.register_buffer("least", self.spread / 10, persistent=False)
        self._shifts = follows or bool(inputs.centre.any())
        self._is_plain = not (self._shifts or (inputs.spread != 1).any())

    def forward(self, packed: Tensor | Sparse) -> Tensor | Sparse:
        if isinstance(packed, Sparse):
            centre = self.centre if self._shifts else None
            return packed if self._is_plain else packed.scaled(centre, self.spread)
        return packed.float() if self._is_plain else (packed.float() - self.centre) / self.spread

    def follow(self, packed: Tensor | Sparse, weight: Tensor) -> None:
        """Moves the centre and spread towards the mean and deviation of those observations."""
        mean, square = (
            packed.mean(power).view_as(self.centre)
            if isinstance(packed, Sparse)
            else packed.float().pow(power).mean(0)
            for power in (1, 2)
        )
        squares = (self.spread**2 + self.centre**2).lerp(square + self.least**2, weight)
        self.centre.lerp_(mean, weight)
        self.spread.copy_((squares - self.centre**2).clamp(self.least**2).sqrt())


class Actor(nn.Module):
    """A network's scores or continuous actions, without a critic's values."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, inputs: Tensor) -> Tensor:
        return _actor_part(self.network(inputs))


class RecurrentActor(nn.Module):
    """From observations and a memory to what `Actor` gives, and the next memory."""

    def __init__(self, before: nn.Module, network: Any) -> None:
        super().__init__()
        self.before, self.network = before, network

    def forward(self, obs: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        never = memory.new_zeros(len(memory), dtype=torch.bool)
        past = Past(memory[:, None], never, ~never)
        outputs, _, memory = self.network.recall(self.before(obs), past)
        return outputs, memory[:, 0]


def tensor(values: NDArray[Any], device: torch.device | None = None) -> Tensor:
    """Flags become bytes, which PyTorch turns into floats several times faster."""
    values = np.require(values, requirements=["C", "W"])
    return torch.from_numpy(values.view(np.uint8) if values.dtype == bool else values).to(device)


def legal_tensor(masks: Any, device: torch.device | None = None) -> Tensor | None:
    return None if masks is None else torch.from_numpy(legal_actions(np.asarray(masks))).to(device)


def masked(scores: Tensor, legal: Tensor | None, least: float = -1e9) -> Tensor:
    """The usual `least` is finite, since a probability of zero times infinity would be NaN."""
    return scores if legal is None else scores.masked_fill(~legal.view_as(scores), least)


@torch.no_grad()
def scores_of(network: nn.Module, inputs: Tensor, legal: Tensor | None) -> NDArray[np.float32]:
    """A number for each action: the greatest is the best, and is legal."""
    return masked(_actor_part(network(inputs)), legal, -np.inf).cpu().numpy()


def probabilities(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    return torch.from_numpy(logits).softmax(-1).numpy()


def limit_gradient(parameters: Iterable[Tensor], limit: float) -> None:
    """As `clip_grad_norm_`, which is slow. A graph cannot raise, so whoever replays it checks."""
    gradients = [one.grad for one in parameters if one.grad is not None]
    norm = torch.linalg.vector_norm(torch.stack(torch._foreach_norm(gradients)))
    if not (norm.is_cuda and torch.cuda.is_current_stream_capturing()):
        require_finite(norm)
    torch._foreach_div_(gradients, (norm / limit).clamp(1))


def require_finite(value: Tensor) -> None:
    if not math.isfinite(value.item()):
        raise InvalidValueError("training has diverged: a gradient is not finite")


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    """It leaves PyTorch's own random stream as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def given_or_made(network: Any, seed: int, make: Callable[[], nn.Module]) -> nn.Module:
    if network is None:
        with seeded(seed):
            return make()
    if not isinstance(network, nn.Module):
        raise InvalidTypeError(f"network must be a torch.nn.Module, not {network!r}")
    return network


def optimizer_for(network: nn.Module, make: MakeOptimizer | None, rate: float) -> Any:
    parameters = network.parameters()
    return make(parameters) if make else torch.optim.Adam(parameters, rate, fused=True)


@contextlib.contextmanager
def evaluating(network: nn.Module) -> Iterator[nn.Module]:
    was_training = network.training
    try:
        yield network.eval() if was_training else network
    finally:
        if was_training:
            network.train()


@contextlib.contextmanager
def working_on(device: torch.device, threads: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with torch.cuda.device(device if device.type == "cuda" else -1):
            yield
    finally:
        torch.set_num_threads(before)


@torch.no_grad()
def check_outputs(
    network: nn.Module,
    shape: tuple[int, ...],
    rows: Sequence[tuple[int, ...]],
    device: torch.device | None = None,
) -> None:
    given = (3, *shape)
    try:
        with evaluating(network):
            outputs = network(torch.zeros(given, device=device))
    except RuntimeError as error:
        raise InvalidValueError(f"network must take a tensor of shape {given}: {error}") from error
    parts = outputs if isinstance(outputs, tuple | list) else [outputs]
    found, wanted = [tuple(part.shape) for part in parts], [(3, *row) for row in rows]
    if found != wanted:
        raise InvalidValueError(f"network must turn shape {given} into {wanted}, not {found}")


def exported(module: nn.Module) -> nn.Module:
    return copy.deepcopy(module).cpu().eval()


def policy_of(network: nn.Module, inputs: Inputs, task: Task) -> Policy:
    kinds = nn.Flatten, nn.Linear, nn.ReLU, nn.Tanh
    if not isinstance(network, nn.Sequential) or not all(isinstance(m, kinds) for m in network):
        raise InvalidValueError(
            "a Policy holds only Linear layers with ReLU or Tanh, and this network is not a "
            "Sequential of those. es trains one that is, and so does ppo with channels=0, no "
            "anchor and no memory."
        )
    network = copy.deepcopy(network).cpu()
    first = next(module for module in network if isinstance(module, nn.Linear))
    biases = 0 if first.bias is None else first.bias.detach().numpy()
    _fill(first, *inputs.folded(first.weight.detach().numpy(), np.asarray(biases)))
    seen, acted = task.observation_space, task.action_space
    return Policy.from_torch(network, observation_space=seen, action_space=acted)


def module_of(policy: Policy) -> nn.Module:
    """Of a policy whose activations, if it has any, are tanh."""
    modules: list[nn.Module] = []
    for weights, biases in policy.layers:
        layer = nn.Linear(weights.shape[1], len(weights), device="meta")
        modules += [nn.Tanh(), _fill(layer, weights, biases)]
    return nn.Sequential(nn.Flatten(), *modules[1:]).eval()


def _fill(layer: nn.Linear, weights: Any, biases: Any) -> nn.Linear:
    layer.weight, layer.bias = (nn.Parameter(torch.tensor(x).float()) for x in (weights, biases))
    return layer


def _actor_part(outputs: Any) -> Tensor:
    part: Tensor = outputs if isinstance(outputs, Tensor) else outputs[0]
    return part
