"""A `View` for one lane inside a trace."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from fpga_gym_core import Design, EnvCore, View
from fpga_gym_jax.meshes import varying_like


def view_of(core: EnvCore) -> "Selection | OnHost":
    view = core.signature
    if isinstance(view, View) and not view.is_selection:
        return OnHost(view, core.design)
    return Selection(view, core.design)


class Selection:
    """Keeps the design's first players, or all. The others' actions are 0."""

    def __init__(self, view: Any, design: Design) -> None:
        self._view, self._design = view, design

    def show(self, columns: Sequence[Array]) -> tuple[Array, ...]:
        pairs = zip(columns, self._view.columns, strict=True)
        return tuple(_first(column, field.shape) for column, field in pairs)

    def actions(self, actions: Array) -> Array:
        shape = self._design.action_field.shape
        if actions.shape == shape:
            return actions
        ours = actions.reshape(-1, *shape[1:])
        return jnp.concatenate([ours, jnp.zeros((shape[0] - len(ours), *shape[1:]), ours.dtype)])

    def reward(self, reward: Array) -> Array:
        return _first(reward, self._view.reward_shape)


class OnHost:
    """Any other view is written in NumPy, so it runs in a callback, once for all lanes."""

    def __init__(self, view: View, design: Design) -> None:
        self._view, self._design = view, design

    def show(self, columns: Sequence[Array]) -> tuple[Array, ...]:
        given = [(field.shape, field.dtype) for field in self._design.columns]
        shown = [(field.shape, field.dtype) for field in self._view.columns]
        return _called(lambda *rows: self._view.show(rows), columns, given, shown)

    def actions(self, actions: Array) -> Array:
        if type(self._view).actions is View.actions:
            return actions
        given, made = ((s.action_field.shape, s.action_dtype) for s in (self._view, self._design))
        return _called(lambda rows: [self._view.actions(rows)], [actions], [given], [made])[0]

    def reward(self, reward: Array) -> Array:
        if type(self._view).reward is View.reward:
            return reward
        given, made = ((s.reward_shape, np.float32) for s in (self._design, self._view))
        return _called(lambda rows: [self._view.reward(rows)], [reward], [given], [made])[0]


_Row = tuple[tuple[int, ...], Any]  # one lane's shape, and the dtype on the host


def _first(players: Array, shape: tuple[int, ...]) -> Array:
    if players.shape == shape:
        return players
    return players[0] if players.ndim > len(shape) else players[: shape[0]]


def _called(
    function: Callable[..., Sequence[Any]],
    arrays: Sequence[Array],
    given: Sequence[_Row],
    made: Sequence[_Row],
) -> tuple[Array, ...]:
    """`function` takes and returns arrays with one axis of lanes."""
    canonical = jax.dtypes.canonicalize_dtype
    types = tuple(jax.ShapeDtypeStruct(shape, canonical(dtype)) for shape, dtype in made)

    def on_host(*columns: Any) -> tuple[Any, ...]:
        lanes = columns[0].shape[: columns[0].ndim - len(given[0][0])]
        pairs = zip(columns, given, strict=True)
        results = function(*(np.array(c, dtype).reshape(-1, *shape) for c, (shape, dtype) in pairs))
        return tuple(
            np.asarray(rows, result.dtype).reshape(lanes + result.shape)
            for rows, result in zip(results, types, strict=True)
        )

    results = jax.pure_callback(on_host, types, *arrays, vmap_method="broadcast_all")
    return tuple(varying_like(results, arrays))
