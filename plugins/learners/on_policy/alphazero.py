"""AlphaZero: the network guides self-play's searches, and learns their visits and who will win."""

from typing import Any

import numpy as np
from torch import Tensor, nn

from fpga_gym_core import InvalidValueError
from fpga_gym_learners import neural
from fpga_gym_learners.algorithm import Round
from fpga_gym_learners.on_policy.agent import Thought, columns
from fpga_gym_learners.on_policy.learning import OnPolicy, Play
from fpga_gym_learners.players import Player, searching_player, seed_from
from fpga_gym_learners.settings import AlphaZeroSettings
from fpga_gym_learners.task import Task
from fpga_gym_search import search

_NOISE = 0.25  # its share of a root's priors
_NOISY_MOVES = 10  # about how many of them it goes to


class AlphaZero(OnPolicy[AlphaZeroSettings]):
    def __init__(
        self, task: Task, name: str, settings: AlphaZeroSettings, seed: int, **parts: Any
    ) -> None:
        if not (task.players == 2 and task.movers == 1 and task.has_rivals and task.is_discrete):
            raise InvalidValueError(
                f"alphazero needs two rivals who take turns at Discrete actions, which "
                f"{task.env_id} does not have with these options. A board game needs players=2."
            )
        super().__init__(task, name, settings, seed, **parts)

    def model(self, obs: Any) -> tuple[Tensor, Tensor]:
        """As `search` takes it. A Gymnasium env's arrays reach it, whatever the library."""
        count = len(self._inputs.seen.parts(obs)[0])
        thought, _ = self._think(obs, None, np.zeros((count, 0), np.float32))
        return columns(thought.outputs, None).softmax(0).T.cpu(), thought.values.cpu()

    def player(self, lanes: int, rng: np.random.Generator) -> Player:
        if simulations := self.settings.play_simulations:
            return searching_player(simulations, rng, self.model)
        return super().player(lanes, rng)

    def _rounds(self, play: Play) -> Round:
        table: Any = play.table

        def one_round(rng: np.random.Generator) -> None:
            def choose(step: int, outputs: Tensor, legal: Tensor | None) -> tuple[Tensor, Tensor]:
                priors = _with_noise(neural.masked(outputs, legal).softmax(1), legal, rng)
                keywords: dict[str, Any] = {"root_priors": priors, "seed": seed_from(rng)}
                keywords |= {"model": self.model, "discount": self.settings.discount}
                visits = search(table.envs, self.settings.simulations, **keywords)
                shares = neural.tensor(visits, self._device) / self.settings.simulations
                return self._agent.sample(shares.log().clamp(-1e9), None, play.noise[step]), shares

            rollout = play.collector.collect(choose, None, scaled=False)
            self._learn(rollout, play.orders, rollout.choices, rollout.returns)

        return one_round

    def _loss(self, thought: Thought, legal: Tensor | None, *targets: Tensor) -> Tensor:
        shares, returns = targets
        surprise = -(shares.T * columns(thought.outputs, legal).log_softmax(0)).sum(0)
        return surprise + nn.functional.mse_loss(thought.values, returns, reduction="none")


def _with_noise(priors: Tensor, legal: Tensor | None, rng: np.random.Generator) -> Any:
    """Dirichlet's, over the legal moves."""
    allowed = np.ones(priors.shape, bool) if legal is None else legal.cpu().numpy()
    noise = rng.gamma(allowed * _NOISY_MOVES / allowed.sum(1, keepdims=True))
    return (1 - _NOISE) * priors.cpu().numpy() + _NOISE * noise / noise.sum(1, keepdims=True)
