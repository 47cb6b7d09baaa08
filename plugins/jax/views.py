"""A `View` for one lane inside a trace."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from fpga_gym_core import Canvas, Design, Drawing, EnvCore, Signature, Stamping, View
from fpga_gym_jax.meshes import varying_like


def view_of(core: EnvCore) -> "Selection | OnHost":
    view = core.signature
    if not isinstance(view, View):
        return Selection(view, core.design)
    if view.compiled_form is None:
        return OnHost(view, core.design)
    selection, drawing = view.compiled_form
    if drawing is None:
        return Selection(selection, core.design)
    return Planes(selection, core.design, drawing, view.columns[0].shape)


class Selection:
    """Keeps the design's first players, or all. The others' actions are 0."""

    def __init__(self, view: Signature, design: Design) -> None:
        self._view, self._design = view, design

    def show(self, columns: Sequence[Array]) -> tuple[Array, ...]:
        view = self._view
        origins = view.origins if isinstance(view, View) else range(len(columns))
        return tuple(
            _first(columns[it], field.shape) if isinstance(it, int) else _stamped(it, columns[0])
            for it, field in zip(origins, view.columns, strict=True)
        )

    def actions(self, actions: Array) -> Array:
        shape = self._design.action_field.shape
        if actions.shape == shape:
            return actions
        ours = actions.reshape(-1, *shape[1:])
        return jnp.concatenate([ours, jnp.zeros((shape[0] - len(ours), *shape[1:]), ours.dtype)])

    def reward(self, reward: Array) -> Array:
        return _first(reward, self._view.reward_shape)


class Planes(Selection):
    def __init__(
        self, view: Signature, design: Design, drawing: Drawing, shape: tuple[int, ...]
    ) -> None:
        super().__init__(view, design)
        self._drawing, self._shape = drawing, shape

    def show(self, columns: Sequence[Array]) -> tuple[Array, ...]:
        seen, *infos = super().show(columns)
        rows = (seen if self._view.observers > 1 else seen[None]).astype(np.int32)
        canvas = _Canvas(self._shape[-3:], len(rows))
        self._drawing(rows, canvas)
        planes = canvas.cells.reshape(-1, *canvas.shape)  # a mesh cannot split and merge at once
        return planes.reshape(self._shape), *infos


class _Canvas(Canvas):
    def __init__(self, shape: tuple[int, ...], count: int) -> None:
        super().__init__(shape)
        self.cells = jnp.zeros((count, math.prod(shape)), np.uint8)

    def fill(self, first: int, values: Any) -> None:
        area = math.prod(self.shape[1:])
        cells = jnp.repeat(values.astype(np.uint8), area, axis=1)
        self.cells = jax.lax.dynamic_update_slice_in_dim(self.cells, cells, first * area, 1)

    def _mark(self, places: Any, values: Any, *, adds: bool) -> None:
        marks = self.cells.at[np.arange(len(self.cells))[:, None], places]
        self.cells = (marks.add if adds else marks.set)(jnp.asarray(values).astype(np.uint8))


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


def _stamped(stamping: Stamping, column: Array) -> Array:
    codes = column.reshape(1, -1).astype(np.int32)
    made: Array = stamping.filled(codes, jnp)[0]
    for mark, rows, i, j in stamping.overlaid(codes, jnp):
        made = made.reshape(*stamping.grid, mark.width).at[i[0], j[0]].set(rows[0], mode="drop")
    return made.reshape(stamping.shape)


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
