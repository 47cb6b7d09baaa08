"""The env, with `batch_size=[num_envs]` or `[]`, and the keys and specs of TorchRL's `GymEnv`."""

import os
from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from tensordict import TensorDict, TensorDictBase
from torchrl import data
from torchrl.envs import EnvBase

from fpga_gym_core import (
    Batch,
    Columns,
    InvalidTypeError,
    InvalidValueError,
    Mask,
    Results,
    Snapshot,
    checks,
    seeds,
)
from fpga_gym_kit.libraries import RowAttributes
from fpga_gym_kit.twins import refuse_twin
from fpga_gym_kit.window import Screen
from fpga_gym_torchrl.encoding import Arrays, Observations, encoding_of

Method = TypeVar("Method")

_FLAGS = ("done", "terminated", "truncated")
_FILLED = (torch.float32, torch.int64)
uncompiled: Callable[[Method], Method] = torch.compiler.disable


class Env(RowAttributes, EnvBase):  # type: ignore[misc]
    """A lane whose episode has ended holds still, and repeats its flags, until it is reset.

    `torch.compile` is kept out of whatever touches the batch: it would trace NumPy as torch.
    """

    _apart_in: int | None = None  # the process in which it was seeded, or found to have no twin
    _action_key: str | tuple[str, ...] = "action"

    def __init__(
        self, batch: Batch, device: torch.device | None, categorical: bool, unbatched: bool
    ) -> None:
        lanes = batch.num_envs
        EnvBase.__init__(self, device=device, batch_size=() if unbatched else (lanes,))
        super().__init__(batch)
        self._unbatched = unbatched
        self._screen = Screen(batch)
        self._observations = Observations(batch, categorical)
        self._actions = encoding_of(
            batch.core.action_space(), categorical, batch.core.signature.movers
        )
        self._terminated, self._truncated = np.zeros((2, lanes), bool)
        self._next_seed: int | None = None
        self._awaits_seed = np.zeros(lanes, bool)

        flags = {key: data.Categorical(2, (lanes, 1), dtype=torch.bool) for key in _FLAGS}
        specs = map(self._shaped, self._specs(lanes))
        self.observation_spec, self.action_spec, self.reward_spec = specs
        self.done_spec = self._shaped(data.Composite(flags, shape=(lanes,)))
        self.is_closed = False

    @uncompiled
    def step_and_maybe_reset(
        self, tensordict: TensorDictBase
    ) -> tuple[TensorDictBase, TensorDictBase]:
        """Gives just what `EnvBase` would, from one command to the device."""
        waiting = self._terminated | self._truncated | self._awaits_seed
        if "_step" in tensordict or np.count_nonzero(waiting):
            return super().step_and_maybe_reset(tensordict)  # type: ignore[no-any-return]
        tensordict = self._checked(tensordict)
        actions = self._read_actions(tensordict)
        self._require_apart()
        results = self._batch.step_then_reset(actions)
        self._screen.refresh(actions)

        done = results.terminated | results.truncated
        endings = np.count_nonzero(done)  # quicker than `any`
        columns = results.before_reset() if endings else results.columns
        following = self._following(tensordict, self._tensordict(columns, _outcome(results)))
        if endings:
            first = self._starting(results.columns)
            if endings < len(done):
                _zero_rows(following, done, but=first)
            following.update(first)
        return tensordict, following

    def snapshot(self) -> Snapshot:
        """Every lane and the options, for `restore`, and how each episode ended."""
        flags = {"terminated": self._terminated.copy(), "truncated": self._truncated.copy()}
        return replace(super().snapshot(), episodes=flags)

    @uncompiled
    def restore(self, saved: Snapshot) -> TensorDictBase | None:
        """Goes back to a snapshot, options too, and returns a tensordict to step from.

        A lane whose episode has ended, but the snapshot cannot tell how, starts its next.
        """
        results = self._batch.restore(saved)
        limit = self._batch.configuration.options["max_episode_steps"]
        self._terminated, self._truncated = _endings(saved, np.asarray(limit))
        self._awaits_seed[:] = self.is_closed = False
        if results is None:
            return None
        untold = np.asarray(saved.lanes["ended"], bool) & ~(self._terminated | self._truncated)
        if untold.any():
            results = self._batch.reset(mask=untold)
        return self._starting(results.columns)

    def state_dict(self, *, prefix: str = "", **ignored: Any) -> OrderedDict[str, torch.Tensor]:
        """A snapshot's file as a tensor of bytes, which `torch.load` takes as plain weights.

        `EnvCreator` copies a first env's state into every env that it makes, except for tensors.
        So those envs keep random streams of their own.
        """
        file = bytearray(self.snapshot().to_bytes())
        return OrderedDict({f"{prefix}snapshot": torch.frombuffer(file, dtype=torch.uint8)})

    def load_state_dict(self, state_dict: Mapping[str, Any], strict: bool = True) -> None:
        """An empty dict changes nothing: it is what a collector saves of its env."""
        if "snapshot" in state_dict:
            name, file = 'state_dict["snapshot"]', state_dict["snapshot"]
            if not isinstance(file, torch.Tensor) or file.dtype is not torch.uint8:
                raise InvalidTypeError(f"{name} must be a tensor of bytes, as state_dict() gives")
            self.restore(Snapshot.from_bytes(file.cpu().numpy().tobytes(), name))
        elif state_dict and strict:
            raise InvalidValueError(f'state_dict has no "snapshot", only {list(state_dict)}')

    def render(self) -> Any:
        """What each lane renders. With `render_mode="rgb_array"`, that is one array."""
        if (frames := self._screen.render()) is None:
            return None
        return self._shaped(np.stack(frames) if self.render_mode == "rgb_array" else frames)

    def close(self, *, raise_if_closed: bool = True) -> None:
        self._batch.close()
        self._screen.close()
        super().close(raise_if_closed=raise_if_closed)

    @uncompiled
    def _set_seed(self, seed: int | None) -> None:
        """Each lane takes its seed at its next reset."""
        self._next_seed = None if seed is None else checks.integer("seed", seed, 0, seeds.MAX_SEED)
        self._awaits_seed[:] = seed is not None
        if seed is not None:
            self._apart_in = os.getpid()

    @uncompiled
    def _reset(
        self,
        tensordict: TensorDictBase | None,
        *,
        seed: seeds.Seed = None,
        options: Mapping[str, Any] | None = None,
    ) -> TensorDictBase:
        mask = self._mask(tensordict, "_reset")
        if seed is None and (mask & self._awaits_seed).any():
            seeded, rest = mask & self._awaits_seed, mask & ~self._awaits_seed
            results = self._batch.reset(seed=self._next_seed, options=options, mask=seeded)
            if rest.any():
                results = self._batch.reset(options=options, mask=rest)
        else:
            results = self._batch.reset(seed=seed, options=options, mask=mask)
        if seed is not None:
            self._apart_in = os.getpid()
        self.is_closed = False
        self._screen.refresh(mask=mask)
        for flags in (self._terminated, self._truncated, self._awaits_seed):
            flags &= ~mask
        return self._starting(results.columns)

    @uncompiled
    def _step(self, tensordict: TensorDictBase) -> TensorDictBase:
        mask = self._mask(tensordict, "_step") & ~(self._terminated | self._truncated)
        actions = self._read_actions(tensordict)
        self._require_apart()
        results = self._batch.step_or_reset(actions, None if mask.all() else mask)
        self._screen.refresh(actions)
        self._terminated[results.terminated] = True
        self._truncated[results.truncated] = True
        reward = results.reward[..., np.newaxis]
        return self._tensordict(results.columns, self._flags() | {"reward": reward})

    def _specs(self, lanes: int) -> tuple[Any, Any, Any]:
        """Of the observation, the action and the reward."""
        reward = data.Unbounded((lanes, 1), dtype=torch.float32)
        return self._observations.spec(lanes), self._actions.spec(lanes), reward

    def _require_apart(self) -> None:
        """At the first step, since a collector resets its envs before it can be given a seed."""
        if self._apart_in != os.getpid():
            remedy = "Call set_seed on the collector, the ParallelEnv or the SerialEnv."
            refuse_twin(self._batch, remedy)
            self._apart_in = os.getpid()

    def _checked(self, tensordict: TensorDictBase) -> TensorDictBase:
        if self.device is not None and tensordict.device != self.device:
            tensordict = tensordict.to(self.device)
        self._assert_tensordict_shape(tensordict)
        return tensordict

    def _following(self, tensordict: TensorDictBase, last: TensorDictBase) -> Any:
        """Makes `last` the tensordict's "next", and returns what the step after starts from."""
        if (preset := tensordict.get("next", None)) is not None:
            last.update(preset.exclude(*last.keys(True, True)))
        return self._step_mdp(tensordict.set("next", last))

    def _read_actions(self, tensordict: TensorDictBase) -> Any:
        return self._actions.decode(self._action_rows(tensordict).cpu(), self._batch.num_envs)

    def _action_rows(self, tensordict: TensorDictBase) -> Any:
        actions = tensordict.get(self._action_key, None)
        if actions is None:
            wanted, found = repr(self._action_key).replace("'", '"'), [*tensordict.keys(True, True)]
            raise InvalidValueError(f"the tensordict has no {wanted}, only {found}")
        return actions.unsqueeze(0) if self._unbatched else actions

    def _mask(self, tensordict: TensorDictBase | None, key: str) -> Mask:
        lanes, mask = self._batch.num_envs, self._flat_mask(tensordict, key)
        return (
            np.ones(lanes, bool) if mask is None else checks.array(f'"{key}"', mask.cpu(), (lanes,))
        )

    def _flat_mask(self, tensordict: TensorDictBase | None, key: str) -> Any:
        mask = None if tensordict is None else tensordict.get(key, None)
        if mask is not None and mask.dtype is not torch.bool:
            raise InvalidTypeError(f'"{key}" must hold booleans, not {mask.dtype}')
        return None if mask is None else mask.flatten()

    def _flags(self) -> Arrays:
        return _flags(self._terminated.copy(), self._truncated.copy())

    def _starting(self, columns: Columns) -> TensorDictBase:
        return self._tensordict(columns, self._flags())

    def _tensordict(self, columns: Columns, others: Arrays) -> TensorDictBase:
        """On the CPU, its tensors are the arrays themselves."""
        arrays = self._observations.encode(columns) | others
        return self._packed({key: torch.from_numpy(array) for key, array in arrays.items()})

    def _packed(self, tensors: dict[str, torch.Tensor]) -> TensorDictBase:
        if self._unbatched:
            tensors = {key: rows[0] for key, rows in tensors.items()}
        return TensorDict(tensors, self.batch_size, self.device)

    def _from_lanes(self, values: NDArray[Any]) -> Any:
        return self._shaped(super()._from_lanes(values))

    def _to_lanes(self, name: str, value: Any, shape: tuple[int, ...]) -> NDArray[Any]:
        return super()._to_lanes(name, [value] if self._unbatched else value, shape)

    def _shaped(self, rows: Any) -> Any:
        """Something with a row for each lane, in the shape of `batch_size`."""
        return rows[0] if self._unbatched else rows


def _zero_rows(tensordict: TensorDictBase, done: Mask, but: TensorDictBase) -> None:
    """A partial reset in TorchRL zeroes whatever the new episodes would inherit."""
    rows, others = torch.from_numpy(np.flatnonzero(done)), []
    for key in set(tensordict.keys(True, True)) - set(but.keys(True, True)):
        value = tensordict.get(key)
        # This takes a quarter of the time of `where`, but not every kind of value.
        if type(value) is torch.Tensor and value.dtype in _FILLED:
            tensordict.set(key, value.index_fill(0, rows.to(value.device), 0))
        else:
            others.append(key)
    if others:
        rest, going_on = tensordict.select(*others), torch.from_numpy(~done).to(but.device)
        tensordict.update(rest.where(going_on, rest.empty(), pad=0))


def _endings(saved: Snapshot, limit: NDArray[np.integer]) -> tuple[Mask, Mask]:
    """The lanes that are known to have terminated, and to have been truncated."""
    ended = np.asarray(saved.lanes["ended"], bool)
    terminated, truncated = (
        ended & np.asarray(saved.episodes.get(flag, False), bool) for flag in _FLAGS[1:]
    )
    # An episode that ended short of its limit terminated. One that reached it may have, too.
    early = ended & ~truncated & ((limit < 0) | (saved.lanes["elapsed"] < limit))
    return terminated | early, truncated


def _flags(terminated: Mask, truncated: Mask) -> Arrays:
    flags = terminated | truncated, terminated, truncated
    return {key: flag[:, np.newaxis] for key, flag in zip(_FLAGS, flags, strict=True)}


def _outcome(results: Results) -> Arrays:
    return _flags(results.terminated, results.truncated) | {
        "reward": results.reward[..., np.newaxis]
    }
