"""What the translations between our states and gymnax's share."""

from collections.abc import Mapping
from typing import Any

import jax.numpy as jnp
import numpy as np

Fields = Mapping[str, Any]


def shown_as(names: Mapping[str, str], ours: Fields) -> dict[str, Any]:
    """`names` has our name for each of theirs."""
    return {name: ours[own] for name, own in names.items()}


def taken_as(names: Mapping[str, str], theirs: Fields) -> dict[str, Any]:
    return {own: theirs[name] for name, own in names.items()}


def table(*columns: Any) -> Any:
    """A sum, since JAX cannot stack constants with what lies along an explicit axis."""
    places = np.eye(len(columns), dtype=np.int32)
    return sum(jnp.asarray(one, np.int32)[:, None] * places[n] for n, one in enumerate(columns))
