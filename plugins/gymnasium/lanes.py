"""`SyncVectorEnv`'s `get_attr`, `set_attr` and `call`, for lanes that are no Python objects."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import InvalidValueError, StateAttribute, checks, per_lane, seeds
from fpga_gym_gymnasium.base import UNKNOWN_SEED, Base
from fpga_gym_kit.attributes import shaped

_SHARED = ("render_mode", "metadata", "spec")
_SPACES = ("action_space", "observation_space")


class EachLane(Base):
    """As an attribute, the state has the lanes' axis last, as in Gymnasium's vector CartPole."""

    _set_state_resumes = False  # as in SyncVectorEnv, a lane that has ended is reset all the same

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Each lane's value of an attribute or, if that is a function, its result."""
        count = self._batch.num_envs
        if name == "render":
            return tuple(self._screen.render(*args, **kwargs) or [None] * count)
        if name == "np_random_seed":
            seed = self.np_random_seed
            return tuple([seed] * count if seed == UNKNOWN_SEED else seeds.lane_seeds(seed, count))
        self._require("attribute", name, [*self._offered(), *_SHARED, *_SPACES])
        offered = self._offered()
        if isinstance(offered.get(name), StateAttribute):
            state = getattr(self, name)
            return tuple(state.T if state.ndim > 1 else state.tolist())
        if name in offered:
            values = self._each(name, range(count))
        else:
            values = [getattr(self, f"single_{name}" if name in _SPACES else name)] * count
        return tuple(value(*args, **kwargs) if callable(value) else value for value in values)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """A list or a tuple has a value for each lane. Anything else is for all of them."""
        count = self._batch.num_envs
        self._require("attribute", name, [*self._offered(), "render_mode"])
        if not isinstance(values, list | tuple):
            values = [values] * count
        if len(values) != count:
            raise InvalidValueError(
                f"values must list one {name} for each of {count} lanes, not {len(values)}"
            )
        if isinstance(attribute := self._offered().get(name), StateAttribute):
            rows = [shaped(name, value, attribute.shape) for value in values]
            setattr(self, name, checks.array(name, rows, (count, *rows[0].shape)).T)
            return
        first = values[0]
        unlike = [i for i, v in enumerate(values) if not (v is first or np.array_equal(v, first))]
        is_option = name in self._batch.configuration.options
        if unlike and not (is_option and np.asarray(first).dtype.kind in "biuf"):
            raise InvalidValueError(
                f"{name} is the same for a whole batch, but values[{unlike[0]}] (lane {unlike[0]}) "
                f"is {values[unlike[0]]!r} and values[0] is {first!r}"
            )
        setattr(self, name, per_lane(values) if unlike else first)

    def _from_lanes(self, values: NDArray[Any]) -> Any:
        return values

    def _to_lanes(self, name: str, value: Any, shape: tuple[int, ...]) -> NDArray[Any]:
        return shaped(name, value, (*shape, self._batch.num_envs))
