"""The algorithms, and the numbers that steer each: keywords of `Learner`, and flags of `train`."""

import dataclasses
from typing import Any, NamedTuple

from fpga_gym_core import UnknownNameError, checks
from fpga_gym_pool.pool import MAX_GROUPS, MAX_HISTORY

MAX_STEPS = 2**62
MAX_THREADS = 256
MAX_ENVS = 2**16  # for one worker
MAX_EPISODES = 2**20
MAX_SEEDS = 1000

# Each setting's least and greatest value, and its meaning. Integer bounds make it an integer.
RANGES: dict[str, tuple[float, float, str]] = {
    "learning_rate": (0.0, 100.0, "of Adam or of a table; for es, in units of the noise"),
    "eval_interval": (1, MAX_STEPS, "env steps between evaluations"),
    "eval_episodes": (1, MAX_EPISODES, "episodes in an evaluation"),
    "eval_ticks": (1, 2**24, "where an evaluation cuts an episode that has no time limit"),
    "eval_opponent": (0, 10**7, "simulations of the search that evaluations meet; 0 for random"),
    "discount": (0.0, 1.0, "for each step"),
    "gradient_limit": (1e-9, 1e9, "the greatest norm of an update's gradient"),
    "entropy_bonus": (0.0, 1e3, "the weight of the actor's entropy"),
    "workers": (1, MAX_GROUPS, "workers, each with its own group of envs"),
    "envs_per_worker": (1, MAX_ENVS, "envs in a group"),
    "update_interval": (1, MAX_HISTORY, "a group's steps in each update"),
    "target_sync_interval": (1, MAX_STEPS, "updates between target networks"),
    "exploration_steps": (1, MAX_STEPS, "env steps over which epsilon falls"),
    "width": (1, 4096, "units in each hidden layer"),
    "depth": (0, 3, "hidden layers"),
    "pairs": (1, 2**15, "mirrored pairs of networks in a generation"),
    "member_episodes": (1, MAX_ENVS, "episodes that each of those networks plays"),
    "noise": (1e-6, 100.0, "the first spread of the weights"),
    "noise_rate": (0.0, 1.0, "how fast each weight's spread adapts"),
    "attempt_steps": (1, MAX_STEPS, "env steps after which it starts over, in case it is stuck"),
    "envs": (1, MAX_ENVS, "envs that step together"),
    "rollout_steps": (1, 4096, "each env's steps in a rollout"),
    "minibatch": (1, 2**24, "steps in each update"),
    "epochs": (1, 100, "passes over a rollout"),
    "decay_steps": (1, MAX_STEPS, "env steps over which the learning rate falls to a tenth"),
    "gae_lambda": (0.0, 1.0, "how far an advantage looks ahead"),
    "clip_range": (0.0, 10.0, "how far a rollout may change an action's probability"),
    "channels": (0, 512, "of each convolution over planes; 0 for none"),
    "convolutions": (1, 16, "layers of them"),
    "anchor": (-1, 2**15, "the plane that marks the player, to centre the others on; -1 for none"),
    "standardise": (0, 1, "1 to scale each input by its mean and deviation so far"),
    "recurrent": (0, 1, "1 to give the network a memory"),
    "central_critic": (0, 1, "1 for a team's critic to see what all of its players do"),
    "shaping_steps": (0, MAX_STEPS, "env steps over which the infos' shaped_reward fades"),
    "past_versions": (1, 100, "how many are kept as opponents in self-play"),
    "version_interval": (1, MAX_STEPS, "env steps between those"),
    "simulations": (1, 10**7, "of the search for each move of self-play"),
    "play_simulations": (0, 10**7, "of the agent's search in evaluations; 0 for none"),
    "epsilon": (0.0, 1.0, "the share of random actions"),
}


@dataclasses.dataclass(frozen=True)
class Settings:
    learning_rate: float = 1e-3
    eval_interval: int = 10_000
    eval_episodes: int = 20
    eval_ticks: int = 10_000
    eval_opponent: int = 0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            low, high, _ = RANGES[name]
            check: Any = checks.integer if isinstance(low, int) else checks.number
            object.__setattr__(self, name, check(name, value, low, high))

    def evaluation_after(self, steps: int) -> int:
        """When the next is due. They keep to a grid, so that a late one delays no other."""
        return (steps // self.eval_interval + 1) * self.eval_interval


@dataclasses.dataclass(frozen=True)
class WorkerSettings(Settings):
    workers: int = 4
    envs_per_worker: int = 64
    update_interval: int = 2
    target_sync_interval: int = 20
    discount: float = 0.99
    gradient_limit: float = 40.0
    exploration_steps: int = 200_000
    entropy_bonus: float = 0.01


@dataclasses.dataclass(frozen=True)
class EvolutionSettings(Settings):
    learning_rate: float = 3.0
    eval_interval: int = 500_000
    eval_episodes: int = 500
    width: int = 16
    depth: int = 1
    pairs: int = 64
    member_episodes: int = 4
    noise: float = 1.5
    noise_rate: float = 0.05
    attempt_steps: int = 30_000_000


@dataclasses.dataclass(frozen=True)
class TableSettings(Settings):
    learning_rate: float = 0.5
    eval_interval: int = 100_000
    eval_episodes: int = 1000
    eval_ticks: int = 1000
    envs: int = 512
    rollout_steps: int = 200
    discount: float = 0.99
    epsilon: float = 0.5


@dataclasses.dataclass(frozen=True)
class RolloutSettings(Settings):
    recurrent = central_critic = 0  # only PPO makes settings of these

    learning_rate: float = 2e-3
    eval_interval: int = 250_000
    eval_episodes: int = 200
    width: int = 128
    depth: int = 2
    channels: int = 16
    convolutions: int = 1
    anchor: int = -1
    standardise: int = 0
    envs: int = 512
    rollout_steps: int = 32
    minibatch: int = 1024
    epochs: int = 2
    decay_steps: int = 20_000_000
    discount: float = 0.99
    gae_lambda: float = 0.9
    gradient_limit: float = 0.5

    @property
    def round_steps(self) -> int:
        return self.envs * self.rollout_steps


@dataclasses.dataclass(frozen=True)
class PpoSettings(RolloutSettings):
    clip_range: float = 0.2
    entropy_bonus: float = 0.01
    recurrent: int = 0
    central_critic: int = 0
    shaping_steps: int = 0
    past_versions: int = 10
    version_interval: int = 200_000


@dataclasses.dataclass(frozen=True)
class AlphaZeroSettings(RolloutSettings):
    eval_interval: int = 500_000
    eval_opponent: int = 100
    channels: int = 0
    envs: int = 1024
    rollout_steps: int = 16
    minibatch: int = 512
    decay_steps: int = 4_000_000
    discount: float = 1.0
    gae_lambda: float = 0.7
    gradient_limit: float = 2.0
    simulations: int = 32
    play_simulations: int = 200


class Algo(NamedTuple):
    module: str  # of this package
    implementation: str  # an `Algorithm` there
    defaults: Settings


def _of_workers(**defaults: Any) -> Algo:
    return Algo("asynchronous", "Asynchronous", WorkerSettings(**defaults))


ALGOS = {
    "es": Algo("evolution", "Evolution", EvolutionSettings()),
    "ppo": Algo("on_policy.ppo", "Ppo", PpoSettings()),
    "alphazero": Algo("on_policy.alphazero", "AlphaZero", AlphaZeroSettings()),
    "q-table": Algo("q_table", "QTable", TableSettings()),
    "one-step-q": _of_workers(),
    "one-step-sarsa": _of_workers(),
    "n-step-q": _of_workers(update_interval=5, envs_per_worker=32),
    "actor-critic": _of_workers(
        workers=2, envs_per_worker=128, update_interval=8, learning_rate=3e-3, discount=0.98
    ),
}


def settings_for(algo: str, changes: dict[str, Any]) -> Settings:
    if not isinstance(algo, str) or algo not in ALGOS:
        raise UnknownNameError(
            f"there is no algo {algo!r}.{checks.hint(algo, ALGOS)} Known: {', '.join(ALGOS)}."
        )
    defaults = ALGOS[algo].defaults
    checks.keywords(algo, "setting", changes, vars(defaults))
    return dataclasses.replace(defaults, **changes)
