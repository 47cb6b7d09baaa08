"""What a page shows, gathered a frame at a time."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from fpga_gym_core import EnvCore, InvalidValueError
from fpga_gym_gymnasium.single import Env
from fpga_gym_tools.replay import legends
from fpga_gym_tools.replay.frames import Frame, Step
from fpga_gym_tools.replay.legends import Arrays, State
from fpga_gym_tools.replay.outcomes import Episode
from fpga_gym_tools.replay.pictures import Pictures

MAX_BYTES = 256 * 2**20  # a browser unpacks it all as the page opens


class Scorer(NamedTuple):
    """What an agent thinks of each action, from an observation and its mask or None."""

    name: str
    scores: Callable[[Any, Any], Any]


class Recording:
    """The frames of an env, whose description is `core`."""

    def __init__(self, env: Env, core: EnvCore, scorer: Scorer | None = None) -> None:
        self._env = env
        self.core, self.legend, self.scorer = core, core.legend(), scorer
        self._steps: list[Arrays] = []
        self._states: list[Arrays] = []
        self._observations: list[Arrays] = []
        self._latest: State = {}
        self.replies: list[str] = []  # for each frame, if a built-in opponent plays
        self.episodes: list[Episode] = []
        self.pictures = Pictures()

    def __len__(self) -> int:
        return len(self._steps)

    def add(self, frame: Frame) -> None:
        """The env must still be as the frame left it."""
        saved = self._env.snapshot()
        state = {name: column[0] for name, column in saved.state.items()}
        players = self.core.design.players
        if frame.step:
            self.episodes[-1].steps.append(frame.step)
        else:
            sides = legends.sides(self.legend, state, players)
            self.episodes.append(Episode(self.core, sides))
        tick = {"tick": saved.lanes["elapsed"][0].astype(np.uint32)}
        self._steps.append(tick | self._cause(frame.step) | self._choices(frame))
        first = next(iter(self._states), None)
        self._states.append(legends.shown(self.legend, state, players, first))
        self._observations.append(_parts("observation", frame.observation))
        if self.legend.reply and self.core.signature.players < players:
            before, action = (self._latest, frame.step.action) if frame.step else (None, None)
            self.replies.append(legends.reply(self.legend, before, action, state))
        self._latest = state
        if self._env.render_mode:
            self.pictures.add(self._env.render())
        self._check_size()

    def state(self) -> Arrays:
        """Each field that the legend shows, with a row for each frame."""
        return _stacked(self._states)

    def observations(self) -> Arrays:
        """Each part of the observation, with a row for each frame."""
        return _stacked(self._observations)

    def steps(self) -> Arrays:
        """What led to each frame, and what could be done next."""
        return _stacked(self._steps)

    def _cause(self, step: Step | None) -> Arrays:
        """After a reset it is all zeros. Rewards have an axis of players."""
        space, players = self._env.action_space, self.core.signature.players
        nothing = Step(np.zeros(space.shape or ()), np.zeros(players), False, False)
        action, reward, terminated, truncated = step or nothing
        return {
            "reset": np.array(step is None),
            "action": np.array(action, space.dtype),
            "reward": np.array(reward, np.float32).reshape(players),
            "terminated": np.array(terminated),
            "truncated": np.array(truncated),
        }

    def _choices(self, frame: Frame) -> Arrays:
        space, mask = self._env.action_space, frame.info.get("action_mask")
        choices = {}
        if self.core.signature.turns:
            choices["mover"] = np.array(frame.info["player"], np.uint8)
        if isinstance(space, spaces.Discrete) and np.asarray(mask).shape == (space.n,):
            choices["legal"] = np.array(mask, bool)
        if self.scorer:
            choices["scores"] = np.array(self.scorer.scores(frame.observation, mask), np.float32)
        return choices

    def _check_size(self) -> None:
        first = self._steps[0], self._states[0], self._observations[0]
        each = sum(array.nbytes for row in first for array in row.values())
        if len(self) * each + self.pictures.nbytes > MAX_BYTES:
            raise InvalidValueError(
                f"a page holds up to {MAX_BYTES >> 20} MiB before compression, and this recording "
                f"would take more. Give --max-frames {len(self) - 1} or fewer."
            )


def _parts(name: str, value: Any) -> Arrays:
    """The arrays in a value of a Tuple, a Dict or any other space."""
    if not isinstance(value, Mapping | tuple):
        return {name: np.array(value)}
    items = value.items() if isinstance(value, Mapping) else enumerate(value)
    return {k: array for key, item in items for k, array in _parts(f"{name}.{key}", item).items()}


def _stacked(rows: list[Arrays]) -> Arrays:
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}
