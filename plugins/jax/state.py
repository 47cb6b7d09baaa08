"""A lane as a pytree."""

from dataclasses import dataclass, field
from typing import Any

import jax
import numpy as np

from fpga_gym_core import Design, InvalidTypeError


@jax.tree_util.register_dataclass
@dataclass(frozen=True, repr=False)
class State:
    """The env's fields, the random stream and the clock, packed. `Env.snapshot` unpacks them."""

    # An array for each, so that a lane's neighbours lie together. One more has any large arrays.
    words: tuple[jax.Array, ...]
    design: str = field(metadata={"static": True})

    def __repr__(self) -> str:
        return f"<State of {self.design}>"


def records_of(state: State) -> Any:
    """On the host, with a row for each lane."""
    words = jax.device_get(state.words)
    return np.hstack([np.reshape(word, (words[0].size, -1)) for word in words])


def state_of(design: Design, records: Any) -> State:
    """The records may have any leading axes."""
    registers, memory = np.split(records, [design.register_words], axis=-1)
    words = np.ascontiguousarray(np.moveaxis(registers, -1, 0))
    return State(jax.device_put((*words, *[memory] * bool(design.memory_words))), design.name)


def require_words(name: str, tree: Any) -> None:
    """Refuses leaves that were taken for numbers: a cast rounds away the bits that they hold."""
    for leaf in jax.tree.leaves(tree):
        if (dtype := getattr(leaf, "dtype", type(leaf).__name__)) != np.uint32:
            raise InvalidTypeError(
                f"the leaves of {name} are encoded bits, and must stay uint32, not become {dtype}. "
                f"Stack, index or select them, but do no arithmetic on them."
            )
