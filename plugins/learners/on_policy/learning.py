"""What PPO and AlphaZero share: an agent, its optimiser, and episodes that outlast a checkpoint."""

import contextlib
import math
from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from fpga_gym_core import InvalidValueError, Snapshot, checks
from fpga_gym_evaluation import Policy
from fpga_gym_learners import neural, sparse, torch_state
from fpga_gym_learners.algorithm import Round, Synchronous
from fpga_gym_learners.checkpoint import PLAY, Arrays, State
from fpga_gym_learners.inputs import inputs_of
from fpga_gym_learners.networks import ActorAndCritic, Trunk
from fpga_gym_learners.on_policy.agent import Agent, Categorical, Normal, Thought
from fpga_gym_learners.on_policy.rollout import Collector, Rollout
from fpga_gym_learners.on_policy.table import Sight, Table, table_for
from fpga_gym_learners.players import seed_from
from fpga_gym_learners.settings import RolloutSettings
from fpga_gym_learners.task import Task

S = TypeVar("S", bound=RolloutSettings)

_LAST_RATE = 0.1  # of the first
_DENSEST = 0.35  # with more inputs set, dense products are quicker
_NEIGHBOURS = 8  # rows that are shuffled as one. Lanes are independent, and this spares the cache
_CARRIED = ("memory", "discounted")


class Play(NamedTuple):
    """A run's envs, and the luck of its present round."""

    table: Table
    collector: Collector
    noise: Tensor  # for each step's choices
    orders: Tensor  # for each epoch


class OnPolicy(Synchronous[S]):
    parts = ("network", "optimizer", "device")
    score_name = "probability"

    def __init__(
        self,
        task: Task,
        name: str,
        settings: S,
        seed: int,
        network: nn.Module | None = None,
        optimizer: neural.MakeOptimizer | None = None,
        device: str = "cpu",
    ) -> None:
        super().__init__(task, name, settings, seed)
        self._device, outputs = _checked_device(device), task.outputs()
        self._inputs = inputs = inputs_of(task.observation_space)
        rows = settings.round_steps * task.movers
        if self._device.type == "cpu":
            checks.memory("a rollout", 2 * rows * (inputs.centre.size + 20 * outputs))
        if settings.recurrent and (network is not None or not settings.depth):
            raise InvalidValueError(
                "recurrent=1 needs the default network, with a depth of 1 or more"
            )
        self.memory_width = settings.width * settings.recurrent
        self._is_all_ours = network is None and optimizer is None
        trunk = Trunk(*(getattr(settings, name) for name in Trunk._fields))
        self.network = neural.given_or_made(
            network, seed, lambda: ActorAndCritic(inputs.shape, outputs, trunk)
        )
        kind = Categorical if task.is_discrete else Normal
        with neural.seeded(seed ^ 1):
            self._agent: Agent = kind(self.network, task, settings).to(self._device)
        if network is None:  # it has no modes, and to switch them takes time
            self._agent.eval()
        neural.check_outputs(self.network, inputs.shape, [(outputs,), (1,)], self._device)
        self._agent.skips_zeros = self._gains_by_skipping_zeros()
        self._optimizer = neural.optimizer_for(self._agent, optimizer, settings.learning_rate)
        for group in self._optimizer.param_groups:
            group["initial_lr"] = group["lr"]
        self._play: Play | None = None
        self._paused: Arrays = {}
        self._newness = torch.ones((), device=self._device)  # of a rollout, among all so far

    @abstractmethod
    def _rounds(self, play: Play) -> Round:
        """Each collects a rollout, and learns from it."""

    @abstractmethod
    def _loss(self, thought: Thought, legal: Tensor | None, *targets: Tensor) -> Tensor:
        """Of each row of a minibatch."""

    @contextlib.contextmanager
    def training(self, threads: int) -> Iterator[Round]:
        settings, luck = self.settings, torch.Generator(self._device)
        table = table_for(
            self.task,
            self._inputs,
            settings.envs,
            self._device,
            ticks=settings.eval_ticks,
            central=bool(settings.central_critic),
            seed=seed_from(np.random.default_rng([self.seed, self.steps])),
            threads=threads,
        )

        def one_round(rng: np.random.Generator) -> None:
            luck.manual_seed(seed_from(rng))
            play.noise.copy_(self._agent.noise((settings.rollout_steps, table.rows), luck))
            for order in play.orders:
                order.copy_(_shuffled(len(order), math.gcd(table.rows, _NEIGHBOURS), luck))
            self._set_rates(max(1 - self._steps / settings.decay_steps, _LAST_RATE))
            self._newness.fill_(settings.round_steps / (self._steps + settings.round_steps))
            learn(rng)
            self._steps += settings.round_steps
            self._updates += settings.epochs * len(self._chunks(play.orders[0]))

        with contextlib.closing(table), neural.working_on(self._device, threads):
            play = self._begin(table, luck)
            learn, self._play = self._rounds(play), play
            try:
                yield one_round
            finally:
                self._play, self._paused = None, _episodes_of(play)

    def act(self, obs: Any, masks: Any, memory: NDArray[np.float32]) -> NDArray[Any]:
        thought, legal = self._think(obs, masks, memory)
        memory[:] = thought.memory[:, 0].cpu().numpy()
        return self._agent.actions(self._agent.best(thought.outputs, legal)).cpu().numpy()

    def scores(self, obs: Any, masks: Any, memory: NDArray[np.float32]) -> NDArray[np.float32]:
        thought, legal = self._think(obs, masks, memory)
        return neural.probabilities(neural.masked(thought.outputs, legal).cpu().numpy())

    def capture(self) -> State:
        with self._between_rounds:
            optimizer, arrays = torch_state.capture(self._networks(), self._optimizer)
            episodes = _episodes_of(self._play) if self._play else self._paused
            return State(self._steps, self._updates, optimizer, arrays | episodes)

    def restore(self, saved: State, *, keep_rate: bool) -> None:
        torch_state.restore(saved, self._networks(), self._optimizer)
        self._steps, self._updates = saved.steps, saved.updates
        self._paused = {name: it for name, it in saved.arrays.items() if name.startswith(PLAY)}
        for group in self._optimizer.param_groups:
            rate = group.get("initial_lr") if keep_rate else self.settings.learning_rate
            group["initial_lr"] = checks.number("the checkpoint's initial_lr", rate, 0, np.inf)

    def to_torch(self) -> Any:
        before = self._agent.centre, self._agent.encoder
        if self.memory_width:
            return neural.exported(neural.RecurrentActor(nn.Sequential(*before), self.network))
        return neural.exported(nn.Sequential(*before, neural.Actor(self.network)))

    def to_policy(self) -> Policy:
        network, encoder = self.network, self._agent.encoder
        if isinstance(network, ActorAndCritic) and self.settings.anchor < 0 and not network.cell:
            network = nn.Sequential(*network.convolutions, *network.trunk, network.actor)
        centre, spread = (values.cpu().numpy() for values in (encoder.centre, encoder.spread))
        inputs = self._inputs._replace(centre=centre, spread=spread)
        return neural.policy_of(network, inputs, self.task)

    def _networks(self) -> dict[str, nn.Module]:
        return {"network": self._agent}

    def _begin(self, table: Table, luck: torch.Generator) -> Play:
        """With the episodes that the last run left, if there are any."""
        settings, paused, saved = self.settings, self._paused, None
        if f"{PLAY}envs" in paused:
            saved = Snapshot.from_bytes(paused[f"{PLAY}envs"].tobytes(), "the checkpoint's envs")
        collector = Collector(table, self._agent, settings, table.start(saved), self.memory_width)
        for name in _CARRIED if saved else ():
            to = getattr(collector, name)
            values = checks.array(f"the checkpoint's {name}", paused.get(PLAY + name), to.shape)
            to.copy_(torch.tensor(values))
        shuffled = table.rows * (1 if settings.recurrent else settings.rollout_steps)
        orders = torch.empty(settings.epochs, shuffled, dtype=torch.int64, device=self._device)
        noise = self._agent.noise((settings.rollout_steps, table.rows), luck)
        return Play(table, collector, noise, orders)

    def _learn(self, rollout: Rollout, orders: Tensor, *targets: Tensor) -> None:
        agent, settings = self._agent, self.settings
        parameters = list(agent.parameters())
        for order in orders:
            for chosen in self._chunks(order):
                sight, memory, weights, *own = rollout.part(chosen, rollout.weights, *targets)
                self._optimizer.zero_grad()
                losses = self._loss(agent(sight, memory), sight.legal, *own)
                losses.backward(weights / len(weights))  # type: ignore[no-untyped-call]
                neural.limit_gradient(parameters, settings.gradient_limit)
                self._optimizer.step()
        if settings.standardise:
            agent.encoder.follow(rollout.sight.obs, self._newness)

    def _chunks(self, order: Tensor) -> tuple[Tensor, ...]:
        """For each minibatch, its rows or, with a memory, the table's, whose steps stay whole."""
        steps = self.settings.rollout_steps if self.memory_width else 1
        return torch.split(order, max(self.settings.minibatch // steps, 1))

    def _set_rates(self, share: float) -> None:
        for group in self._optimizer.param_groups:
            if isinstance(group["lr"], Tensor):  # as a graph needs it
                group["lr"].fill_(group["initial_lr"] * share)
            else:
                group["lr"] = group["initial_lr"] * share

    @torch.no_grad()
    def _think(self, obs: Any, masks: Any, memory: NDArray[Any]) -> tuple[Thought, Tensor | None]:
        agent, device = self._agent, self._device
        packed = neural.tensor(self._inputs.pack(obs), device)
        legal = neural.legal_tensor(masks, device)
        turn = torch.ones(len(packed), 1, dtype=torch.bool, device=device)
        sight = agent.kept(Sight(packed, legal, ~turn, turn))
        with neural.evaluating(agent):
            return agent(sight, neural.tensor(memory, device)[:, None]), legal

    def _gains_by_skipping_zeros(self) -> bool:
        """From a probe that is always the same, so that a resumed run does the same sums."""
        network, inputs = self.network, self._inputs
        is_able = isinstance(network, ActorAndCritic) and network.takes_sparse
        if not is_able or self._device.type != "cpu" or inputs.centre.size < sparse.FEWEST_INPUTS:
            return False
        shares = [(inputs.pack(obs) != 0).mean() for obs in self.task.probes()]
        return bool(shares and np.mean(shares) < _DENSEST)


def _shuffled(count: int, together: int, luck: torch.Generator) -> Tensor:
    blocks = torch.randperm(count // together, generator=luck, device=luck.device)
    return (together * blocks[:, None] + torch.arange(together, device=luck.device)).flatten()


def _episodes_of(play: Play) -> Arrays:
    if (saved := play.table.snapshot()) is None:
        return {}
    arrays = {name: getattr(play.collector, name).cpu().numpy().copy() for name in _CARRIED}
    arrays["envs"] = np.frombuffer(saved.to_bytes(), np.uint8)
    return {PLAY + name: values for name, values in arrays.items()}


def _checked_device(name: str) -> torch.device:
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        raise InvalidValueError(f"PyTorch cannot use the device {name!r}: {error}") from None
