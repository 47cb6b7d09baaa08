"""An env of `fpga_gym_jax.make`, as a subclass of Pgx's."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pgx
from jax import Array

from fpga_gym_core import InvalidTypeError, UnknownNameError, checks
from fpga_gym_jax import env as ours
from fpga_gym_jax import fields
from fpga_gym_jax.pgx.state import OUR_IDS, State

_FOR_TWO = ("connect_four", "go_9x9", "othello")
_PLAYER = fields.OWN + "player"
# Those of Pgx 2.6.0, whose rules ours are.
_VERSIONS = {"2048": "v2", "connect_four": "v0", "othello": "v0"}


def available_envs() -> tuple[str, ...]:
    return tuple(OUR_IDS)


def make(env_id: str, **keywords: Any) -> "Env":
    """The keywords are those of `fpga_gym_jax.make`."""
    if env_id not in OUR_IDS:
        is_theirs = env_id in pgx.available_envs()
        why = f"Pgx has {env_id}, but fpga-gym does not" if is_theirs else f"there is no {env_id!r}"
        raise UnknownNameError(f"{why}.{checks.hint(env_id, OUR_IDS)} Known: {', '.join(OUR_IDS)}.")
    players: dict[str, Any] = {"players": 2} if env_id in _FOR_TWO else {}
    return Env(env_id, ours.make(OUR_IDS[env_id], **keywords | players)[0])


class Env(pgx.Env):  # type: ignore[misc]
    """Pgx's own `init` and `step` would observe a second time, and select among whole states."""

    def __init__(self, env_id: str, env: ours.Env) -> None:
        self._id, self._ours = env_id, env

    @property
    def id(self) -> Any:
        return self._id

    @property
    def version(self) -> str:
        return _VERSIONS.get(self._id, "v1")

    @property
    def num_players(self) -> int:
        return self._ours.core.signature.players

    @property
    def num_actions(self) -> int:
        return self._ours.num_actions

    @property
    def observation_shape(self) -> Any:
        return self._ours.core.observation_space().shape

    def init(self, key: Array) -> Any:
        return self._init(key)

    def step(self, state: Any, action: Any, key: Array | None = None) -> Any:
        """A game that has ended holds still. With no key, luck comes from the state alone."""
        if not isinstance(state, State):
            raise InvalidTypeError(f"state must come from this env's `init`, not be {type(state)}")
        self._ours.checked(state._lane)
        self._ours.refuse_outside(action)
        return self._step(state, action, None if self._id in _FOR_TWO else key)

    @partial(jax.jit, static_argnums=0)
    def _init(self, key: Array) -> State:
        _, lane = self._ours.reset(key)
        if self._id in _FOR_TWO:  # as in Pgx, either may begin, and the same key picks the same
            lane = fields.written(
                self._ours.core.design, lane, {_PLAYER: jax.random.bernoulli(key)}
            )
        no, rewards = jnp.zeros((), bool), jnp.zeros(self.num_players, np.float32)
        return self._state(lane, *self._ours.observe(lane), rewards, no, no)

    @partial(jax.jit, static_argnums=0)
    def _step(self, state: State, action: Any, key: Array | None) -> State:
        moves, params = ~(state.terminated | state.truncated), self._ours.default_params
        made = self._ours.transition(key, state._lane, action, params, moves)
        ends = made.terminated | state.terminated, made.truncated | state.truncated
        return self._state(made.state, made.obs, made.info, made.reward.reshape(-1), *ends)

    @partial(jax.jit, static_argnums=0)
    def _observe(self, state: State, player_id: Any) -> Any:
        core, lane = self._ours.core, state._lane
        if self._id in _FOR_TWO:
            turned = core.turned_to(fields.read_own(core.design, lane), player_id)
            turned = {fields.OWN + name: value for name, value in turned.items()}
            lane = fields.written(core.design, lane, turned, player_id != state.current_player)
        return self._ours.observe(lane)[0]

    def _state(self, lane: Any, obs: Array, info: Any, rewards: Array, *ends: Array) -> State:
        terminated, truncated = ends
        legal = info.get("action_mask", jnp.ones(self.num_actions, bool))
        return State(
            current_player=jnp.asarray(info.get("player", 0), np.int32),
            observation=obs,
            rewards=rewards,
            terminated=terminated,
            truncated=truncated,
            legal_action_mask=legal,
            _step_count=fields.read(self._ours.core.design, lane, "elapsed"),
            _lane=lane,
            _id=self._id,
        )
