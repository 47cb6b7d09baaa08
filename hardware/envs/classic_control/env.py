"""The attributes and the picture of a classic control env."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import EnvCore, StateAttribute
from fpga_gym_hardware.envs.reference import constants_of, draw_as


@dataclass(frozen=True)
class ClassicControl(EnvCore):
    """Its keywords are named as the reference's attributes."""

    listed_under = "Classic control"
    stands_for: ClassVar[str]
    vector: ClassVar[Sequence[str]]
    """The fields of the reference's `state`. One that is in turns is in radians there."""

    def attributes(self) -> dict[str, Any]:
        state = StateAttribute(self._read, self._write, (len(self.vector),))
        return constants_of(self.stands_for, self) | {"state": state}

    def draw(self, state: Mapping[str, Any]) -> NDArray[np.uint8]:
        return draw_as(self.stands_for, state=self._read(state), **asdict(self))

    def _read(self, state: Mapping[str, Any]) -> NDArray[Any]:
        return np.array(
            [state[name] * (math.tau if _is_angle(name) else 1) for name in self.vector]
        )

    def _write(self, rows: NDArray[Any]) -> dict[str, NDArray[Any]]:
        fields = zip(self.vector, rows, strict=True)
        return {name: _turns(row) if _is_angle(name) else row for name, row in fields}


def _is_angle(name: str) -> bool:
    return name.endswith("_turns")


def _turns(radians: NDArray[Any]) -> NDArray[Any]:
    """From -0.5 up to 0.5. It is rounded before it wraps, so that it cannot round up to 0.5."""
    with np.errstate(invalid="ignore"):  # infinity becomes NaN, which is refused
        turns = np.rint(radians.astype(float) / math.tau * 2**32) / 2**32
        return np.asarray((turns + 0.5) % 1 - 0.5)
