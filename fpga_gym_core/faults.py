"""Rules that go wrong in play, such as by a division by zero or a value too large for its field.

The lane then stops until it is reset, and its reward is a NaN whose low bits number the fault.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core.errors import DesignError

_NAN = 0x7FC00000


def alarms(numbers: NDArray[Any]) -> NDArray[np.float32]:
    """The rewards that report those faults, and 0 where the number is not positive."""
    return np.where(numbers > 0, numbers.astype(np.uint32) | _NAN, 0).astype("u4").view(np.float32)


def require_none(
    faults: Sequence[str], rewards: NDArray[Any], where: Callable[[tuple[int, ...]], str]
) -> None:
    """Raises for the first NaN, which a sum of rewards keeps. `where` names it by its index."""
    if (is_alarm := np.isnan(rewards)).any():
        index = tuple(map(int, np.argwhere(is_alarm)[0]))
        number = int(rewards[index].astype(np.float32).view(np.uint32)) & 0xFFFF
        raise error(faults, number, where(index))


def error(faults: Sequence[str], number: int, where: str) -> DesignError:
    return DesignError(f"the rules went wrong in {where}, at {faults[number - 1]}")
