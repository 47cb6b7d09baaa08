"""An env of `fpga_gym_jax.make`, as a subclass of gymnax's."""

import math
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from gymnax.environments import environment, spaces
from jax import Array

from fpga_gym_jax import fields
from fpga_gym_jax.env import Env, Transition
from fpga_gym_jax.gymnax.params import check, defaults_for, options_for
from fpga_gym_jax.gymnax.state import Named, named, values_of
from fpga_gym_jax.gymnax.translation import SPOILT, Kind, edited, types_of
from fpga_gym_jax.state import State


class Convention(NamedTuple):
    splits_done: bool  # into `terminated` and `truncated`, as gymnax has since 1.0
    resets: bool = True  # whether `step` does


INSTALLED = Convention(hasattr(environment.Environment, "is_truncated"))


class Face:
    """Goes before gymnax's class among the bases of an env, and takes over its rules."""

    _supports_transition_gradients = False

    def attach(self, env_id: str, env: Env, convention: Convention, recipe: Any) -> None:
        """`recipe` is how a pickle makes it again."""
        self._ours, self._convention, self._recipe = env, convention, recipe
        self._kind = Kind(env_id, env.core)
        self._defaults = defaults_for(env_id, env.default_params)
        self.obs_shape = env.core.observation_space().shape

    def __reduce__(self) -> Any:
        return self._recipe

    @property
    def default_params(self) -> Any:
        return self._defaults

    def reset(self, key: Array, params: Any = None) -> Any:
        return self._reset(key, self._given(params))

    def reset_env(self, key: Array, params: Any = None) -> Any:
        return self._reset(key, self._given(params))

    def step(self, key: Array, state: Any, action: Any, params: Any = None) -> Any:
        self._ours.refuse_outside(action)
        step = self._step if self._convention.resets else self._step_env
        return step(key, self._lane(state), action, self._given(params))

    def step_env(self, key: Array, state: Any, action: Any, params: Any = None) -> Any:
        """It goes on past the time limit, and holds still once it has terminated."""
        self._ours.refuse_outside(action)
        return self._step_env(key, self._lane(state), action, self._given(params))

    def get_obs(self, state: Any, params: Any = None, key: Any = None) -> Any:
        return self._get_obs(self._lane(state), self._given(params))

    @partial(jax.jit, static_argnums=0)
    def _reset(self, key: Array, params: Any) -> tuple[Any, Named]:
        obs, lane = self._ours.reset(key, self._options(params)[0])
        return _as_floats(obs), named(self._kind, lane)

    @partial(jax.jit, static_argnums=0)
    def _step(self, key: Array, lane: State, action: Any, params: Any) -> tuple[Any, ...]:
        made = self._transition(key, lane, action, params, None)
        obs, state, reward, done, info = self._results(made)
        if not self._convention.splits_done:
            return obs, state, reward, done, info
        info |= {"terminated": made.terminated, "truncated": made.truncated}
        info["final_observation"] = _as_floats(made.final_obs)
        return obs, state, reward, made.terminated, made.truncated, info

    @partial(jax.jit, static_argnums=0)
    def _step_env(self, key: Array, lane: State, action: Any, params: Any) -> tuple[Any, ...]:
        design = self._kind.core.design
        made = self._transition(key, lane, action, params, True)
        terminated = made.terminated | fields.read(design, lane, "ended")
        lane = fields.written(design, made.state, {"ended": terminated})
        return self._results(made._replace(state=lane, terminated=terminated))

    @partial(jax.jit, static_argnums=0)
    def _get_obs(self, lane: State, params: Any) -> Any:
        return _as_floats(self._ours.observe(lane, self._options(params)[0])[0])

    def _transition(self, key: Array, lane: State, action: Any, params: Any, moves: Any) -> Any:
        options, is_sound = self._options(params)
        made = self._ours.transition(key, lane, action, options, moves)
        is_sound &= fields.read(self._kind.core.design, lane, "elapsed") != SPOILT
        return made._replace(reward=jnp.where(is_sound, made.reward, np.nan))

    def _results(self, made: Transition) -> tuple[Any, ...]:
        """As `step_env` gives them."""
        done = made.terminated if self._convention.splits_done else made.terminated | made.truncated
        if (names := self._kind.counterpart.infos) is not None:
            info = {name: made.final_info[own] for name, own in names.items()}
        else:
            info = made.final_info | {"discount": 1.0 - done}
        if "action_mask" in info:  # it goes with the observation
            info["action_mask"] = made.info["action_mask"]
        return _as_floats(made.obs), named(self._kind, made.state), made.reward, done, info

    def _options(self, params: Any) -> Any:
        return options_for(self._kind.env_id, params, self._ours.default_params)

    def _given(self, params: Any) -> Any:
        if params is None or params is self._defaults:
            return self._defaults
        check(self._kind.env_id, params)
        return params

    def _lane(self, state: Any) -> State:
        if isinstance(state, Named):
            return self._ours.checked(state.lane)
        values = values_of(state, self._kind.env_id)
        return edited(self._kind, self._ours.reset(jax.random.key(0))[1], values)


class Plain(environment.Environment):  # type: ignore[misc]
    """In place of gymnax's class for an env that it lacks."""

    @property
    def name(self) -> Any:
        return self._kind.env_id

    @property
    def num_actions(self) -> Any:
        return self._ours.num_actions

    def action_space(self, params: Any = None) -> Any:
        return self._ours.action_space()

    def observation_space(self, params: Any = None) -> Any:
        return _of_floats(self._ours.observation_space())

    def state_space(self, params: Any = None) -> Any:
        types = types_of(self._kind).items()
        return spaces.Dict({name: _all_of(it.shape, it.dtype) for name, it in types})

    def is_terminated(self, state: Any, params: Any) -> Any:
        return state.terminal

    def is_terminal(self, state: Any, params: Any) -> Any:
        is_late = state.time >= params.max_steps_in_episode
        return state.terminal | is_late & (not self._convention.splits_done)


def _as_floats(obs: Any) -> Any:
    """But for the number of a state or a direction."""

    def converted(part: Array) -> Array:
        is_real = jnp.issubdtype(part.dtype, np.floating)
        return part.astype(float if is_real else np.float32 if part.ndim else np.int32)

    return jax.tree.map(converted, obs)


def _of_floats(space: Any) -> Any:
    match space:
        case spaces.Dict():
            return spaces.Dict({name: _of_floats(part) for name, part in space.spaces.items()})
        case spaces.Tuple():
            return spaces.Tuple([_of_floats(part) for part in space.spaces])
        case spaces.Box(shape=(_, *_)):
            return spaces.Box(np.float32(space.low), np.float32(space.high), space.shape)
    return space


def _all_of(shape: tuple[int, ...], dtype: Any) -> Any:
    if dtype.kind in "iu":
        return spaces.Box(
            *np.array([np.iinfo(dtype).min, np.iinfo(dtype).max], dtype), shape, dtype
        )
    return spaces.Box(*((0, 1) if dtype.kind == "b" else (-math.inf, math.inf)), shape, dtype)
