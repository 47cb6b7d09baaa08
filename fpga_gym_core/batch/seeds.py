"""From a user's seed to one seed for each lane."""

import copy
import secrets
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import checks
from fpga_gym_core.device import MAX_LANES, RNG_WORDS, Lanes, Mask
from fpga_gym_core.env.records import Records
from fpga_gym_core.errors import InvalidValueError

MAX_SEED = 2**64 - 1

Seed = int | Sequence[int | None] | NDArray[np.integer] | None


def lane_seeds(seed: int, n: int) -> list[int]:
    """The seeds that `seed=seed` gives to `n` lanes.

    The first is `seed` itself, and a longer list starts with a shorter one. The others are mixed,
    so that batches with neighbouring seeds share no stream.
    """
    seeds: list[int] = _spread(seed, checks.integer("n", n, 1, MAX_LANES)).tolist()
    return seeds


def fresh_seed() -> int:
    return secrets.randbits(63)


class Origin:
    """The seed that a batch was made with.

    What it leaves to chance is drawn anew on first use, so that each copy draws its own.
    """

    def __init__(self, seed: Any, lane_seeds: NDArray[np.uint64]) -> None:
        """`lane_seeds` is what `initial` made of `seed`."""
        self.is_unsettled = seed is None or (isinstance(seed, Sequence) and None in seed)
        self.given = copy.copy(seed) if self.is_unsettled else None
        # The one integer that stands for all lanes' seeds. A list of several has none.
        self.common = int(lane_seeds[0]) if len(lane_seeds) == 1 or np.ndim(seed) == 0 else None

    def settle(self, lanes: Lanes, n: int) -> None:
        lane_seeds = initial(self.given, n)
        lanes.seed(lane_seeds, None)
        self.is_unsettled, self.common = False, Origin(self.given, lane_seeds).common

    def forget(self) -> None:
        self.is_unsettled, self.common = False, None


def initial(seed: Any, n: int) -> NDArray[np.uint64]:
    """A seed for each of `n` new lanes. Those that are given none get a fresh one."""
    seeds, given = per_lane(fresh_seed() if seed is None else seed, n)
    return seeds if given is None else np.where(given, seeds, _spread(fresh_seed(), n))


def per_lane(seed: Any, n: int) -> tuple[NDArray[np.uint64], Mask | None]:
    """A seed for each lane, and which lanes were given one if a list leaves some as None."""
    checks.length("seed", seed)
    if isinstance(seed, np.ndarray):
        if seed.dtype == np.uint64 and seed.shape == (n,):
            return seed.copy(), None
        seed = seed.tolist()
    if not isinstance(seed, Sequence) or isinstance(seed, str | bytes):
        return _spread(seed, n), None
    if len(seed) != n:
        raise InvalidValueError(f"seed must list one seed for each of {n} lanes, not {len(seed)}")
    seeds = [
        0 if one is None else checks.integer(f"seed[{lane}] (lane {lane})", one, 0, MAX_SEED)
        for lane, one in enumerate(seed)
    ]
    return np.array(seeds, np.uint64), np.array([one is not None for one in seed])


def restream(lanes: Lanes, records: Records, seeds: NDArray[np.uint64]) -> None:
    """Gives the lanes those records, but the random streams that begin at those seeds."""
    lanes.seed(seeds, None)
    records[:, :RNG_WORDS] = lanes.read()[:, :RNG_WORDS]
    lanes.write(records)


def _spread(seed: Any, n: int) -> NDArray[np.uint64]:
    first = np.array([checks.integer("seed", seed, 0, MAX_SEED)], np.uint64)
    # SplitMix64 from a mixed start. 63 bits, since libraries keep seeds in int64 arrays.
    seeds: NDArray[Any] = (
        mixed(mixed(first) + np.arange(n, dtype=np.uint64) * 0x9E3779B97F4A7C15) >> 1
    )
    seeds[:1] = first
    return seeds


def mixed(x: NDArray[Any]) -> NDArray[Any]:
    """SplitMix64's hash of each uint64."""
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9
    x = (x ^ x >> 27) * 0x94D049BB133111EB
    return np.asarray(x ^ x >> 31)
