"""Seeded play whose outcome is on record for the built-in envs, as a hash of each array.

Those hashes are of released behaviour, so nothing that `play` does may change.
"""

import contextlib
import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space

from fpga_gym.conformance.rig import Arrays, outputs
from fpga_gym_core import Batch, Mask
from fpga_gym_kit.sampling import legal_choice, masks_of

STORED = Path(__file__).with_suffix(".json")

_LANES = 37
_RECORDED_WITHOUT_MASKS = ("Taxi-v3", "Taxi-v4")


def stored() -> dict[str, dict[str, str]]:
    """What `play` gave, by the env's id."""
    return dict(json.loads(STORED.read_text(encoding="utf-8")))


def play(env_id: str, runs_on: str) -> dict[str, str]:
    digests: defaultdict[str, Any] = defaultdict(hashlib.sha256)
    batch = Batch(env_id, _LANES, runs_on=runs_on, seed=0, max_episode_steps=25, frame_skip=1)
    with contextlib.closing(batch):
        for arrays in _calls(batch):
            for name, values in arrays.items():
                digests[name].update(values.tobytes())
    return {name: digest.hexdigest()[:16] for name, digest in digests.items()}


def _calls(batch: Batch) -> Iterator[Arrays]:
    rng = np.random.RandomState(0)  # the generator whose numbers NumPy has frozen
    yield outputs(batch, batch.reset())
    for _ in range(30):
        yield outputs(batch, batch.step_or_reset(_actions(batch, rng)))
    yield outputs(batch, batch.reset(mask=rng.rand(_LANES) < 0.5))
    for _ in range(12):
        yield _three_ticks(batch, _actions(batch, rng), rng.rand(_LANES) < 0.8)


def _three_ticks(batch: Batch, actions: Any, mask: Mask) -> Arrays:
    """One step with that frame skip or, in a game that takes none, three summed."""
    if batch.core.skips_frames():
        batch.configure(frame_skip=3)
        return outputs(batch, batch.step_then_reset(actions, mask))
    ticks = []
    for _ in range(3):
        ticks.append(outputs(batch, batch.step_then_reset(actions, mask)))
        mask = mask & ~ticks[-1]["final lanes"]
    first, second, last = ticks
    summed = last.keys() - {column.name for column in batch.core.signature.columns}
    return last | {name: first[name] + second[name] + last[name] for name in summed}


def _actions(batch: Batch, rng: np.random.RandomState) -> Any:
    """A space's own samples may change with Gymnasium, so they serve only for unusual spaces."""
    space = batch.core.action_space()
    if isinstance(space, spaces.Discrete):
        masks = None if batch.env_id in _RECORDED_WITHOUT_MASKS else masks_of(batch)
        if masks is not None and masks.shape == (_LANES, space.n):
            return space.start + legal_choice(masks, rng.rand(_LANES))
        return space.start + rng.randint(space.n, size=_LANES)
    if isinstance(space, spaces.MultiDiscrete):
        return space.start + rng.randint(space.nvec, size=(_LANES, *space.nvec.shape))
    if isinstance(space, spaces.Box) and space.is_bounded() and space.low.dtype.kind == "f":
        return rng.uniform(space.low, space.high, (_LANES, *space.shape)).astype(space.dtype)
    batched = batch_space(space, _LANES)
    batched.seed(rng.randint(2**31))
    return batched.sample()
