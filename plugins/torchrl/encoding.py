"""Gymnasium's spaces as TorchRL's specs, and values from one form to the other.

NumPy's are checked at once. A tensor may be on a GPU, so nothing waits to look at its values.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from torch import Tensor
from torchrl import data

from fpga_gym_core import Batch, Columns, DesignError, InvalidValueError, checks
from fpga_gym_kit.libraries import stacked_space
from fpga_gym_kit.players import share

Arrays = dict[str, NDArray[Any]]

_ONE_HOT = "action (one-hot, without categorical_action_encoding=True)"


class Plain:
    """A Box or MultiBinary, whose values pass as they are."""

    def __init__(self, space: spaces.Box | spaces.MultiBinary) -> None:
        self._space = space

    def spec(self, lanes: int) -> data.TensorSpec:
        space = self._space
        shape, dtype = (lanes, *space.shape), _torch_dtype(space.dtype)
        if isinstance(space, spaces.MultiBinary) or dtype is torch.bool:
            return data.Binary(shape=shape, dtype=dtype)
        if np.isinf(space.low).all() and np.isinf(space.high).all():
            return data.Unbounded(shape, dtype=dtype)
        low, high = (torch.tensor(bound).expand(shape) for bound in (space.low, space.high))
        return data.Bounded(low, high, shape, dtype=dtype)

    def encode(self, values: Any) -> Any:
        return values

    def decode(self, actions: Any, lanes: int) -> Any:
        return actions

    encode_tensor, decode_tensor = encode, decode


class Indices:
    """A Discrete or MultiDiscrete as indices, which in TorchRL start from 0."""

    def __init__(self, sizes: Any, start: Any) -> None:
        self._sizes, self._start = np.asarray(sizes), np.asarray(start)
        self._shifted = self._start.any()

    def spec(self, lanes: int) -> data.TensorSpec:
        if self._sizes.ndim == 0:
            return data.Categorical(int(self._sizes), (lanes,))
        return data.MultiCategorical(self._sizes.tolist()).expand(lanes, *self._sizes.shape)

    def encode(self, values: NDArray[Any]) -> NDArray[Any]:
        return (values - self._start if self._shifted else values).astype(np.int64, copy=False)

    def decode(self, actions: Any, lanes: int) -> Any:
        if not self._shifted:
            return actions
        return checks.array("action", actions, (lanes, *self._sizes.shape)) + self._start

    def encode_tensor(self, values: Tensor) -> Tensor:
        return _plus(values.long(), -self._start)

    def decode_tensor(self, actions: Tensor, lanes: int) -> Tensor:
        require_shape("action", actions, (lanes, *self._sizes.shape))
        return _plus(actions, self._start)


class OneHot:
    """A Discrete or MultiDiscrete as one-hot rows, end to end."""

    def __init__(self, sizes: Any, start: Any) -> None:
        self._shape, self._sizes = np.shape(sizes), np.ravel(sizes)
        self._start = np.ravel(start)
        self._width = int(self._sizes.sum())
        self._offsets: NDArray[np.int64] = self._sizes.cumsum() - self._sizes

    def spec(self, lanes: int) -> data.TensorSpec:
        shape = (lanes, self._width)
        if self._shape == ():
            return data.OneHot(self._width, shape, dtype=torch.int64)
        return data.MultiOneHot(self._sizes.tolist(), shape, dtype=torch.int64)

    def encode(self, values: NDArray[Any]) -> NDArray[Any]:
        lanes = len(values)
        rows = np.zeros((lanes, self._width), np.int64)
        indices = values.reshape(lanes, len(self._sizes)) - self._start
        rows.reshape(-1)[self._firsts(lanes) + indices] = 1
        return rows

    def decode(self, actions: Any, lanes: int) -> Any:
        rows = checks.array(_ONE_HOT, actions, (lanes, self._width))
        hot, firsts = np.flatnonzero(rows != 0), self._firsts(lanes)
        if hot.size == firsts.size and (rows.reshape(-1)[hot] == 1).all():
            indices = hot.reshape(firsts.shape) - firsts
            if ((indices >= 0) & (indices < self._sizes)).all():
                return (indices + self._start).reshape(lanes, *self._shape)
        # Any other value than 0 or 1 counts twice.
        counts = np.add.reduceat(np.where(rows == 1, 1, 2 * (rows != 0)), self._offsets, axis=1)
        lane = (counts != 1).any(axis=1).argmax()
        raise InvalidValueError(
            f"action[{lane}] (lane {lane}) must be one-hot, not {rows[lane].tolist()}"
        )

    def encode_tensor(self, values: Tensor) -> Tensor:
        places = _plus(values.long().reshape(len(values), -1), self._offsets - self._start)
        return places.new_zeros((len(values), self._width)).scatter_(1, places, 1)

    def decode_tensor(self, actions: Tensor, lanes: int) -> Tensor:
        """A row that is not one-hot becomes an action below the first, which the kernel refuses."""
        require_shape(_ONE_HOT, actions, (lanes, self._width))
        indices = []
        for row in actions.tensor_split(self._offsets[1:].tolist(), 1):
            most, index = row.max(1)
            indices.append(torch.where((most == 1) & (row.count_nonzero(1) == 1), index, -1))
        return _plus(torch.stack(indices, 1), self._start).reshape(lanes, *self._shape)

    def _firsts(self, lanes: int) -> NDArray[np.int64]:
        """Where each one-hot row begins, in the flat array of all lanes."""
        starts: NDArray[np.int64] = np.arange(lanes) * self._width
        return starts[:, np.newaxis] + self._offsets


class ForEach:
    """One player's encoding, along the axis of players."""

    def __init__(self, one: "Encoding", players: int) -> None:
        self._one, self._players = one, players

    def spec(self, lanes: int) -> data.TensorSpec:
        spec = self._one.spec(self._players)
        return spec.expand(lanes, *spec.shape).clone()

    def encode(self, values: Any) -> Any:
        return self._merged(self._one.encode, values)

    def decode(self, actions: Any, lanes: int) -> Any:
        return np.stack([self._one.decode(own, lanes) for own in self._apart(actions, lanes)], 1)

    def encode_tensor(self, values: Tensor) -> Any:
        return self._merged(self._one.encode_tensor, values)

    def decode_tensor(self, actions: Tensor, lanes: int) -> Tensor:
        return torch.stack(
            [self._one.decode_tensor(it, lanes) for it in self._apart(actions, lanes)], 1
        )

    def _merged(self, encode: Callable[[Any], Any], values: Any) -> Any:
        rows = encode(values.reshape(len(values) * self._players, *values.shape[2:]))
        return rows.reshape(len(values), self._players, *rows.shape[1:])

    def _apart(self, actions: Tensor, lanes: int) -> Sequence[Tensor]:
        require_shape("action", actions, (lanes, self._players, *actions.shape[2:]))
        return actions.unbind(1)


Encoding = Plain | Indices | OneHot | ForEach


def encoding_of(space: spaces.Space[Any], categorical: bool, players: int = 1) -> Encoding:
    if players > 1:
        first, *others = (share(space, player) for player in range(players))
        if any(other != first for other in others):
            raise InvalidValueError(
                f"TorchRL's agents must have equal spaces, unlike those in {space}"
            )
        return ForEach(encoding_of(first, categorical), players)
    discrete = Indices if categorical else OneHot
    match space:
        case spaces.Discrete():
            return discrete(space.n, space.start)
        case spaces.MultiDiscrete():
            return discrete(space.nvec, space.start)
        case spaces.Box() | spaces.MultiBinary():
            return Plain(space)
    raise DesignError(f"TorchRL has no spec for the space {space}")


class Observations:
    """A batch's columns under TorchRL's keys: the observation's, and then each info's name."""

    def __init__(self, batch: Batch, categorical: bool) -> None:
        signature, space = batch.core.signature, batch.core.observation_space()
        self._infos = signature.info.fields()
        stacked = stacked_space(space)
        self._stacked, space = stacked is not None, stacked or space
        names = [field.name for field in signature.obs.fields()]
        if isinstance(space, spaces.Dict):
            parts = {name: space[name] for name in names}
        elif isinstance(space, spaces.Tuple):
            parts = dict(zip(names, space, strict=True))
        else:
            parts = {"observation": space}
        self._parts = {
            k: encoding_of(it, categorical, signature.observers) for k, it in parts.items()
        }
        self._first_info = len(names)

    @property
    def keys(self) -> list[str]:
        """Those of the observation."""
        return [*self._parts]

    def spec(self, lanes: int) -> data.Composite:
        specs = {key: part.spec(lanes) for key, part in self._parts.items()}
        for field in self._infos:
            shape = (lanes, *field.shape)
            if field.name == "action_mask" or field.dtype == np.bool_:
                specs[field.name] = data.Categorical(2, shape, dtype=torch.bool)
            else:
                specs[field.name] = data.Unbounded(shape, dtype=_torch_dtype(field.dtype))
        return data.Composite(specs, shape=(lanes,))

    def encode(self, columns: Columns) -> Arrays:
        values, infos = columns[: self._first_info], columns[self._first_info :]
        if self._stacked:
            values = (np.stack(values, axis=1),)
        arrays = {
            key: part.encode(column)
            for (key, part), column in zip(self._parts.items(), values, strict=True)
        }
        for field, column in zip(self._infos, infos, strict=True):
            arrays[field.name] = column.astype(bool) if field.name == "action_mask" else column
        return arrays

    def encode_tensors(self, columns: Sequence[Tensor]) -> dict[str, Tensor]:
        values, infos = columns[: self._first_info], columns[self._first_info :]
        if self._stacked:
            values = (torch.stack([*values], 1),)
        parts = zip(self._parts.items(), values, strict=True)
        tensors = {key: part.encode_tensor(column) for (key, part), column in parts}
        for field, column in zip(self._infos, infos, strict=True):
            tensors[field.name] = column.bool() if field.name == "action_mask" else column
        return tensors


def _plus(rows: Tensor, amounts: NDArray[Any]) -> Tensor:
    """An element at a time, since to copy the amounts to a GPU would wait for it."""
    if not amounts.any():
        return rows
    pairs = zip(rows.reshape(len(rows), -1).unbind(1), amounts.ravel().tolist(), strict=True)
    return torch.stack([column + amount for column, amount in pairs], 1).view(rows.shape)


def require_shape(name: str, tensor: Tensor, shape: tuple[int, ...]) -> None:
    if tensor.shape != shape:
        raise InvalidValueError(f"{name} must have shape {shape}, not {tuple(tensor.shape)}")


def _torch_dtype(dtype: Any) -> torch.dtype:
    return torch.from_numpy(np.empty(0, dtype)).dtype
