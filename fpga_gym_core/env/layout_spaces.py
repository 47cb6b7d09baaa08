"""The spaces that layouts imply, for an env that states none."""

from typing import Any

import numpy as np
from gymnasium import spaces

from fpga_gym_core.env.fields import Bool, Discrete, Field, Layout, Struct
from fpga_gym_core.errors import DesignError


def for_action(name: str, layout: Layout) -> spaces.Space[Any]:
    (field,) = layout.fields()
    if isinstance(field.scalar, Bool) and field.shape:
        return spaces.MultiBinary(field.shape if field.shape[1:] else field.shape[0])
    if not isinstance(field.scalar, Bool | Discrete) and field.scalar.limits != (0, 1):
        raise DesignError(
            f"{name}: the layout {type(field.scalar).__name__} does not say which actions there "
            f"are. Make it Discrete(n), or define action_space()."
        )
    count = int(field.scalar.limits[1]) + 1
    return (
        spaces.MultiDiscrete(np.full(field.shape, count)) if field.shape else spaces.Discrete(count)
    )


def for_observation(name: str, layout: Layout) -> spaces.Space[Any]:
    fields = layout.fields()
    if any("." in field.name for field in fields):
        raise DesignError(f"{name}: obs has a Struct in a Struct. Define observation_space().")
    if isinstance(layout, Struct) or fields[0].name:
        return spaces.Dict([(field.name, for_field(field)) for field in fields])
    return for_field(fields[0])


def for_field(field: Field) -> spaces.Space[Any]:
    scalar = field.scalar
    if isinstance(scalar, Discrete) and not field.shape and field.dtype == np.int64:
        return spaces.Discrete(scalar.count)
    most = float(np.finfo(np.float32).max)
    low, high = (-most, most) if scalar.is_float else scalar.limits
    return spaces.Box(low, high, field.shape, field.dtype.type)
