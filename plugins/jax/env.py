"""One lane of an env as pure functions. `jax.vmap` makes many of it."""

from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from fpga_gym_core import (
    ColumnReader,
    Configuration,
    Design,
    EnvCore,
    InvalidTypeError,
    InvalidValueError,
    Op,
    Snapshot,
    faults,
    lane_fields,
)
from fpga_gym_core.registry import EnvName, registry
from fpga_gym_hardware.programs import find_programs
from fpga_gym_hardware.translated import faults_of
from fpga_gym_jax import actions, checkpoints, fields, on_kernel, primitive
from fpga_gym_jax.command import Command, Given, Outcome, lane_types
from fpga_gym_jax.params import Params, configuration_of, in_range, options_of, params_of, words_of
from fpga_gym_jax.state import State, records_of, require_words, state_of
from fpga_gym_jax.views import view_of
from fpga_gym_kit.extras import require

Infos = dict[str, Any]

if find_spec("flax"):
    checkpoints.register()


class Transition(NamedTuple):
    obs: Any
    state: State
    reward: Array
    terminated: Array
    truncated: Array
    info: Infos
    final_obs: Any  # before any reset
    final_info: Infos


def make(
    env_id: EnvName, /, *, kernel: bool = True, split_done: bool = False, **options: Any
) -> tuple["Env", Params]:
    """An env and its params. The options are the env's, `max_episode_steps` and `frame_skip`.

    Keywords:
        kernel: Whether a CPU runs the `cpu` device's kernel and, with the extra `cuda`, a GPU that
            device's. Without, XLA compiles the rules for them, as it does for any other platform.
        split_done: Whether `step` gives `terminated` and `truncated` in place of `done`, as it does
            in gymnax 1.1.
    """
    found, address = registry().envs.resolve(env_id)
    env = Env(address, Configuration(*found, options), kernel=kernel, split_done=split_done)
    return env, env.default_params


class Env:
    """`make` gives one. Where `params` is None, they are those that it was made with."""

    _address = ""  # its name in any process, which pickles of 0.1.0 lack

    def __init__(
        self, address: str, configuration: Configuration, *, kernel: bool, split_done: bool
    ) -> None:
        design = configuration.core.design
        design.require_language(["verilog"], "JAX")
        self._configuration, self._kernel, self._split_done = configuration, kernel, split_done
        self._address, self._reader = address, ColumnReader(configuration.core)
        self.name = configuration.variant.id
        self.default_params = params_of(address, configuration)
        _require_room(configuration)
        # Now, so that a fault in the rules or a missing tool is not found deep inside a trace.
        if kernel and jax.default_backend() == "cpu":
            on_kernel.load(design)
        else:
            find_programs(design)

    def __repr__(self) -> str:
        return f"<fpga_gym_jax.Env {self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        keywords = {"kernel": self._kernel, "split_done": self._split_done}
        public = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return _remade, (self._address or self.name, self._configuration.options | keywords), public

    def reset(self, key: Array, params: Params | None = None) -> tuple[Any, State]:
        """The first observation, and the state of a lane whose seed is the key's 64 bits."""
        return self._reset(key, self._given(params))  # type: ignore[no-any-return]

    def step(
        self, key: Array | None, state: State, action: Any, params: Params | None = None
    ) -> tuple[Any, ...]:
        """`obs, state, reward, done, info`. A lane whose episode ends is reset in the same step.

        The key is mixed into the lane's own random stream. None leaves that stream alone. A trace
        cannot refuse an action or an option, so there the reward is NaN.
        """
        params = self._given(params)
        self.refuse_outside(action)
        return self._step(key, self.checked(state), action, params)  # type: ignore[no-any-return]

    def observe(self, state: State, params: Params | None = None) -> tuple[Any, Infos]:
        """A state's observation and infos, such as the `action_mask` after a reset."""
        return self._observe(self.checked(state), self._given(params))  # type: ignore[no-any-return]

    @property
    def core(self) -> EnvCore:
        return self._configuration.core

    def action_space(self, params: Params | None = None) -> Any:
        return _converted(self.core.action_space())

    def observation_space(self, params: Params | None = None) -> Any:
        return _converted(self.core.observation_space())

    @property
    def num_actions(self) -> int:
        """How many there are to choose from or, for any other space, the elements of one."""
        space = self.core.action_space()
        return int(np.prod(space.shape) if space.shape else space.n)  # type: ignore[attr-defined]

    def snapshot(self, state: State, params: Params | None = None) -> Snapshot:
        """The lanes of a state, with any leading axes, for any library's `restore`."""
        words, params = self.checked(state).words, self._given(params)
        if any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves([words, params])):
            raise InvalidTypeError("a snapshot is made on the host, outside of jit and vmap")
        own, lanes = lane_fields.from_records(self.core.design, records_of(state))
        _require_sound(self.core.design, lanes["elapsed"])
        options = options_of(params, words[0].shape)
        return Snapshot(env_id=self.name, options=options, state=own, lanes=lanes)

    def restore(self, saved: Snapshot) -> tuple[State, Params]:
        """A state with an axis of lanes. The params have one too if an option is `per_lane`."""
        if not isinstance(saved, Snapshot):
            raise InvalidTypeError(f"restore takes a Snapshot, not {type(saved).__name__}")
        if saved.env_id != self.name:
            raise InvalidValueError(f"the snapshot is of {saved.env_id}, not of {self.name}")
        configuration = self._configuration.replaced(saved.options)
        configuration.require_lanes(saved.num_envs)
        core = configuration.core
        rows = lane_fields.to_records(core, saved.state, saved.lanes, saved.num_envs)
        return state_of(core.design, rows), params_of(self._address, configuration)

    def checked(self, state: Any) -> State:
        if not isinstance(state, State):
            raise InvalidTypeError(f"state must come from `reset`, not be {type(state).__name__}")
        design = self.core.design
        if (state.design, len(state.words)) != (design.name, len(lane_types(design, ()))):
            raise InvalidValueError(f"{state!r} is not for {self.name}, which runs {design.name}")
        require_words("state", state)
        return state

    def refuse_outside(self, action: Any) -> None:
        actions.refuse_outside(self.core, action)

    def transition(
        self, key: Array | None, state: State, action: Any, params: Params, moves: Any = None
    ) -> Transition:
        """A step inside a trace, which each calling convention arranges in its own way.

        Given `moves`, nothing is reset, and the lane holds still if that is false or it has ended.
        """
        core = configuration_of(params).core
        view, seed = view_of(core), None if key is None else _seed(key)
        taken, is_allowed = actions.screened(core, action)
        mask = None if moves is None else moves & ~fields.read(core.design, state, "ended")
        op = Op.STEP_THEN_RESET if mask is None else Op.STEP
        outcome = self._run(op, params, seed, view.actions(taken), mask, state.words)
        reward = view.reward(outcome.reward) * jnp.where(is_allowed & in_range(params), 1, np.nan)
        obs, info = self._shown(outcome.columns, params)
        ends = outcome.terminated, outcome.truncated
        last = self._shown(outcome.final_columns, params)
        return Transition(obs, self._state(outcome), reward, *ends, info, *last)

    @partial(jax.jit, static_argnums=0)
    def _reset(self, key: Array, params: Params) -> tuple[Any, State]:
        outcome = self._run(Op.RESET, params, _seed(key))
        return self._shown(outcome.columns, params)[0], self._state(outcome)

    @partial(jax.jit, static_argnums=0)
    def _step(self, key: Array | None, state: State, action: Any, params: Params) -> Any:
        made = self.transition(key, state, action, params)
        terminated, truncated = made.terminated, made.truncated
        info = made.info | {"terminated": terminated, "truncated": truncated}
        info["final_info"] = made.final_info
        info["final_observation" if self._split_done else "final_obs"] = made.final_obs
        ends = (terminated, truncated) if self._split_done else (terminated | truncated,)
        return made.obs, made.state, made.reward, *ends, info

    @partial(jax.jit, static_argnums=0)
    def _observe(self, state: State, params: Params) -> tuple[Any, Infos]:
        return self._shown(self._run(Op.HOLD, params, lane=state.words).columns, params)

    def _run(
        self,
        op: Op,
        params: Params,
        seed: Array | None = None,
        action: Any = None,
        mask: Array | None = None,
        lane: tuple[Array, ...] = (),
    ) -> Outcome:
        configuration, options = configuration_of(params), words_of(params)
        if type(configuration.core) is not type(self.core):
            raise InvalidValueError(f"{params!r} are not for {self.name}")
        self._configuration.replaced(configuration.options)  # refuses other spaces or players
        design, skip = configuration.core.design, configuration.frame_skip
        for name, words in (("state", lane[: design.register_words]), ("params", options)):
            if shape := max((word.shape for word in words), default=()):
                raise InvalidValueError(
                    f"{name} must be one env's, but has the leading axes {shape}. "
                    f"Map over them with jax.vmap."
                )
        finals = op is Op.STEP_THEN_RESET
        command = Command(design, op, skip, configuration.settings, self._kernel, finals)
        return primitive.run(command, Given(seed, action, mask, options, lane))

    def _shown(self, columns: tuple[Array, ...], params: Params) -> tuple[Any, Infos]:
        shown = view_of(configuration_of(params).core).show(columns)
        return self._reader.observation(shown), self._reader.info(shown)

    def _state(self, outcome: Outcome) -> State:
        return State(outcome.lanes, self.core.design.name)

    def _given(self, params: Any) -> Params:
        if not isinstance(params, Params | None):
            raise InvalidTypeError(f"params must come from `make`, not be {type(params).__name__}")
        given = self.default_params if params is None else params
        require_words("params", words_of(given))
        return given


def _remade(address: str, keywords: dict[str, Any]) -> Env:
    return make(address, **keywords)[0]


def _require_sound(design: Design, elapsed: Any) -> None:
    """A lane that has stopped keeps the number of its fault in the top values of its ticks."""
    if elapsed.max() > 2**30:
        texts = faults_of(design)
        alarms = faults.alarms(elapsed - (2**31 - 1 - len(texts)))
        faults.require_none(texts, alarms, lambda index: f"lane {index[0]}")


def _seed(key: Any) -> Array:
    data = jax.random.key_data(key)
    if data.ndim != 1:
        raise InvalidValueError(
            f"key must be one key, but has the leading axes {data.shape[:-1]}. "
            f"Map over them with jax.vmap."
        )
    return data[:2]


def _converted(space: Any) -> Any:
    return require("fpga_gym_jax.spaces", extra="jax").converted(space)  # gymnax is slow to import


def _require_room(configuration: Configuration) -> None:
    for column in configuration.core.design.columns:
        dtype, (low, high) = jax.dtypes.canonicalize_dtype(column.dtype), column.scalar.limits
        if dtype.kind in "iu" and not np.iinfo(dtype).min <= low <= high <= np.iinfo(dtype).max:
            raise InvalidValueError(
                f"{column.name} of {configuration.variant.id} does not fit {dtype}. "
                f'Turn on 64-bit types first: jax.config.update("jax_enable_x64", True)'
            )
