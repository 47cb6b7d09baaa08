"""The vector env. It gives what SB3's own `make_vec_env` would: a `DummyVecEnv` of `Monitor`s."""

import copy
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common import monitor, vec_env
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvObs, VecEnvStepReturn

from fpga_gym_core import (
    Batch,
    CallOrderError,
    Columns,
    InvalidValueError,
    PerLane,
    Results,
    Snapshot,
    StateAttribute,
    checks,
    per_lane,
    seeds,
)
from fpga_gym_kit.attributes import read_only
from fpga_gym_kit.libraries import RowAttributes, one_player_batch, stacked_space
from fpga_gym_kit.window import Screen
from fpga_gym_sb3.dicts import Info, dicts, rows
from fpga_gym_sb3.monitor import Log, Monitor

Lanes = Sequence[int]

_TRUNCATED = "TimeLimit.truncated"


def make_env(
    env_id: str,
    num_envs: int,
    /,
    *,
    n_envs: int | None = None,
    monitor_dir: str | os.PathLike[str] | None = None,
    **keywords: Any,
) -> "VecEnv":
    """`n_envs`, `monitor_dir` and the default `render_mode` are as in SB3's `make_vec_env`."""
    if n_envs is not None and num_envs not in (1, n_envs):
        raise InvalidValueError(f"n_envs is {n_envs!r}, but num_envs is {num_envs!r}: give one")
    batch = one_player_batch("sb3", env_id, num_envs if n_envs is None else n_envs, **keywords)
    if "render_mode" not in keywords and "rgb_array" in batch.render_modes:
        batch.set_render_mode("rgb_array")
    return VecEnv(batch, [] if monitor_dir is None else [Log.create(monitor_dir, batch.env_id)])


class VecEnv(RowAttributes, vec_env.VecEnv):
    def __init__(self, batch: Batch, logs: Sequence[Log] = ()) -> None:
        super().__init__(batch)
        self._screen = Screen(batch)
        self._monitor = Monitor(batch.num_envs, logs)
        self._actions: Any = None
        self._next_seed: int | None = None
        self._next_options: Mapping[str, Any] | None = None
        space = batch.core.observation_space()
        stacked = stacked_space(space)
        self._stacked = stacked is not None
        vec_env.VecEnv.__init__(self, batch.num_envs, stacked or space, batch.core.action_space())
        self.metadata = self._screen.metadata()

    def seed(self, seed: int | None = None) -> list[int]:
        """Seeds the next reset, and returns `fpga_gym.lane_seeds(seed, num_envs)`."""
        if seed is None and not (self._batch.running or self._batch.closed):
            seed = self._batch.first_seed()  # `make_vec_env` calls this, and must not undo `seed=`
        chosen = seeds.lane_seeds(seeds.fresh_seed() if seed is None else seed, self.num_envs)
        self._next_seed = chosen[0]
        return chosen

    def set_options(self, options: list[Info] | Info | None = None) -> None:
        """Sets the options of the next reset. A list must give every env the same."""
        if isinstance(options, list):
            options = _shared_options(options, self.num_envs)
        self._batch.configuration.reset_settings(options)  # refused now, not at the reset
        self._next_options = copy.deepcopy(options)

    def reset(self) -> VecEnvObs:
        results = self._batch.reset(seed=self._next_seed, options=self._next_options)
        self._next_seed = self._next_options = None
        self._monitor.restart()
        return self._start_from(results)

    def snapshot(self) -> Snapshot:
        """Every lane and the options, for `restore`, and each episode's return and length."""
        return replace(super().snapshot(), episodes=self._monitor.so_far())

    def restore(self, saved: Snapshot) -> VecEnvObs | None:
        """Goes back to a snapshot, options too, and returns its observations.

        SB3 never sees an env between two episodes, so one that has ended starts its next. An
        episode under way gets no `episode` info if the snapshot lacks its return so far.
        """
        results = self._batch.restore(saved)
        if results is None:
            return None
        if (ended := np.asarray(saved.lanes["ended"], bool)).any():
            results = self._batch.reset(mask=ended)
        self._monitor.resume(saved)
        return self._start_from(results)

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = (actions,)

    def step_wait(self) -> VecEnvStepReturn:
        if self._actions is None:
            raise CallOrderError("call step_async before step_wait")
        (actions,), self._actions = self._actions, None
        results = self._batch.step_then_reset(actions)
        columns = {_TRUNCATED: False} | self._batch.reader.info(results.columns)
        infos = dicts(self.num_envs, columns)
        self._report_endings(results, infos)
        self._screen.refresh(actions)
        dones = results.terminated | results.truncated
        return self._observations(results.columns), results.reward, dones, infos

    def get_images(self) -> Sequence[NDArray[np.uint8] | None]:
        if self.render_mode != "rgb_array":
            warnings.warn('images need envs made with render_mode="rgb_array"', stacklevel=2)
        return self._render(range(self.num_envs))

    def close(self) -> None:
        self._batch.close()
        self._screen.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """An attribute of the env, a space, `render_mode`, `metadata`, or a method."""
        lanes, methods = self._lanes(indices), self._methods()
        if attr_name in methods:
            return [self._bound(attr_name, lane) for lane in lanes]
        attributes = self._offered() | {
            "observation_space": self.observation_space,
            "action_space": self.action_space,
            "render_mode": self._batch.render_mode,
            "metadata": self._screen.metadata(),
        }
        self._require("attribute", attr_name, [*attributes, *methods])
        if isinstance(attributes[attr_name], StateAttribute):
            return rows(self._get(attr_name)[lanes])
        if attr_name in self._offered():
            return self._each(attr_name, lanes)
        return [read_only(attributes[attr_name])] * len(lanes)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Sets the state or a numeric option of those envs, or else what all envs share."""
        lanes, offered = self._lanes(indices), self._offered()
        self._require("attribute", attr_name, [*offered, "render_mode"])
        attribute = offered.get(attr_name)
        if isinstance(attribute, StateAttribute) and attribute.write:
            given = self._to_lanes(attr_name, [value] * self.num_envs, attribute.shape)
            chosen, state = np.isin(range(self.num_envs), lanes), self.snapshot().state
            fields = attribute.write(given).items()
            self._write(attr_name, {k: np.where(chosen, new, state[k].T) for k, new in fields})
        elif attr_name in self._batch.configuration.options:
            self._configure(lanes, **{attr_name: value})
        else:
            self._require_all(lanes, attr_name)
            setattr(self, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        methods = self._methods()
        self._require("method", method_name, list(methods))
        return methods[method_name](self._lanes(indices), *args, **kwargs)

    def env_is_wrapped(
        self,
        wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]],
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        """True for `Monitor`, which tells `evaluate_policy` to trust the `episode` infos."""
        return [wrapper_class is monitor.Monitor] * len(self._lanes(indices))

    def _start_from(self, results: Results) -> VecEnvObs:
        self._actions = None
        self.reset_infos = self._infos(results.columns)
        self._screen.refresh()
        return self._observations(results.columns)

    def _report_endings(self, results: Results, infos: list[Info]) -> None:
        """Puts the last step's info in place of the reset's, for each lane that ended."""
        ended, finals = results.final_lanes, results.final_columns
        assert ended is not None
        assert finals is not None
        episodes = self._monitor.step(results.reward, ended)
        if not episodes:
            return
        lanes, reader = ended.tolist(), self._batch.reader
        if reader.info_names:
            starts = self._infos(tuple(column[ended] for column in results.columns))
            for lane, info in zip(lanes, starts, strict=True):
                self.reset_infos[lane] = info
        endings = {_TRUNCATED: ~results.terminated[ended]} | reader.info(finals)
        endings["terminal_observation"] = self._each_observation(finals)
        endings["episode"] = dicts(len(lanes), episodes)
        for lane, info in zip(lanes, dicts(len(lanes), endings), strict=True):
            infos[lane] = info
        for lane in ended[np.isnan(episodes["r"])]:  # restored, with its start unseen
            del infos[lane]["episode"]

    def _observations(self, columns: Columns) -> VecEnvObs:
        observations: Any = self._batch.reader.observation(columns)
        return np.stack(observations, axis=1) if self._stacked else observations

    def _each_observation(self, columns: Columns) -> list[Any]:
        observations = self._observations(columns)
        if isinstance(observations, np.ndarray):
            return rows(observations)
        return [self._batch.reader.observation(row) for row in zip(*columns, strict=True)]

    def _infos(self, columns: Columns) -> list[Info]:
        return dicts(len(columns[0]), self._batch.reader.info(columns))

    def _lanes(self, indices: VecEnvIndices) -> Lanes:
        count = self.num_envs
        if indices is None:
            return range(count)
        listed = indices if isinstance(indices, Iterable) else [indices]
        return [checks.integer("indices", lane, -count, count - 1) % count for lane in listed]

    def _methods(self) -> dict[str, Callable[..., list[Any]]]:
        """What `env_method` takes. Each is given the lanes, and has a result for each."""
        methods: dict[str, Callable[..., list[Any]]] = {
            "configure": self._configure,
            "get_wrapper_attr": lambda lanes, name: self.get_attr(name, lanes),
            "render": self._render,
            "reset": self._reset_lanes,
            "set_wrapper_attr": self._set_wrapper_attr,
        }
        for name, function in self._batch.core.attributes().items():
            if callable(function):
                methods[name] = partial(_for_each, function)
        if "action_mask" in self._batch.reader.info_names:
            methods["action_masks"] = self._action_masks
        return methods

    def _bound(self, name: str, lane: int) -> Callable[..., Any]:
        return lambda *args, **kwargs: self.env_method(name, *args, indices=lane, **kwargs)[0]

    def _require_all(self, lanes: Lanes, *names: str) -> None:
        if len(set(lanes)) < self.num_envs:
            raise InvalidValueError(
                f"{', '.join(names)} cannot be set for {len(set(lanes))} of {self.num_envs} "
                f"envs: only numeric options can differ within a batch. Leave out `indices`."
            )

    def _configure(self, lanes: Lanes, /, **options: Any) -> list[None]:
        if lanes != range(self.num_envs):
            for name, value in options.items():
                if np.asarray(value).dtype.kind not in "biuf":
                    self._require_all(lanes, name)
                elif isinstance(value, PerLane) or len(set(lanes)) < self.num_envs:
                    options[name] = per_lane(value, lanes)
        self.configure(**options)
        return [None] * len(lanes)

    def _set_wrapper_attr(self, lanes: Lanes, name: str, value: Any) -> list[bool]:
        self.set_attr(name, value, lanes)
        return [True] * len(lanes)

    def _render(self, lanes: Lanes) -> list[Any]:
        if self.render_mode == "rgb_array":
            return self._batch.draw(lanes)
        frames = self._screen.render() if self.render_mode else None
        return [frames and frames[lane] for lane in lanes]

    def _reset_lanes(
        self, lanes: Lanes, *, seed: int | None = None, options: Info | None = None
    ) -> list[tuple[Any, Info]]:
        """As in `DummyVecEnv`, each of the envs gets the very same seed."""
        chosen = np.array(lanes, np.int64)
        mask = np.isin(np.arange(self.num_envs), chosen)
        same_seeds = None if seed is None else [seed] * self.num_envs
        results = self._batch.reset(seed=same_seeds, options=options, mask=mask)
        self._monitor.restart(chosen)
        self._screen.refresh(mask=mask)
        columns = tuple(column[chosen] for column in results.columns)
        return list(zip(self._each_observation(columns), self._infos(columns), strict=True))

    def _action_masks(self, lanes: Lanes) -> list[NDArray[np.bool_]]:
        masks = self._batch.reader.info(self._batch.observe().columns)["action_mask"]
        return list(masks[lanes].astype(bool))


def _for_each(function: Callable[..., Any], lanes: Lanes, *args: Any, **kwargs: Any) -> list[Any]:
    return [function(*args, **kwargs) for _ in lanes]


def _shared_options(options: list[Info], num_envs: int) -> Info:
    if len(options) != num_envs:
        raise InvalidValueError(
            f"options must list one dict for each of {num_envs} envs, not {len(options)}"
        )
    for lane, other in enumerate(options):
        if (other or {}) != (options[0] or {}):
            raise InvalidValueError(
                f"options[{lane}] (lane {lane}) is {other}, but options[0] is {options[0]}: "
                f"reset options are the same for a whole batch"
            )
    return options[0]
