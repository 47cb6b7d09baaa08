"""States and params in flax's checkpoints, which hold only dicts of arrays."""

import dataclasses
import json
from typing import Any

import numpy as np

from fpga_gym_core import InvalidValueError
from fpga_gym_jax.params import Params, configuration_of
from fpga_gym_jax.state import State

Saved = dict[str, Any]


def register() -> None:
    from flax.serialization import register_serialization_state

    register_serialization_state(State, _save_state, _load_state)
    register_serialization_state(Params, _save_params, _load_params)


def _save_state(state: State) -> Saved:
    return _saved(state.design, state.words)


def _load_state(target: State, saved: Saved) -> State:
    return State(_words(saved, target.design, len(target.words)), target.design)


def _save_params(params: Params) -> Saved:
    """With the options that are no leaves, or they would be the target's after a load."""
    (values, words), static = params.tree_flatten()
    configuration = static.configuration
    options = _to_array(configuration.options)
    return _saved(configuration.variant.id, words) | {"values": values, "options": options}


def _load_params(target: Params, saved: Saved) -> Params:
    (_, words), static = target.tree_flatten()
    words = _words(saved, configuration_of(target).variant.id, len(words))
    configuration = configuration_of(target).replaced(_from_array(saved["options"]))
    values = dict(saved["values"])
    static = dataclasses.replace(static, configuration=configuration, leaves=frozenset(values))
    return Params.tree_unflatten(static, (values, words))


def _saved(owner: str, words: tuple[Any, ...]) -> Saved:
    return {"of": _to_array(owner), "words": {str(n): word for n, word in enumerate(words)}}


def _words(saved: Saved, owner: str, count: int) -> tuple[Any, ...]:
    found, words = _from_array(saved["of"]), saved["words"]
    if (found, len(words)) != (owner, count):
        raise InvalidValueError(
            f"the checkpoint has {len(words)} words of {found}, where {count} of {owner} belong"
        )
    return tuple(words[str(n)] for n in range(count))


def _to_array(plain: Any) -> Any:
    return np.frombuffer(json.dumps(plain).encode(), np.uint8)


def _from_array(array: Any) -> Any:
    return json.loads(np.asarray(array).tobytes())
