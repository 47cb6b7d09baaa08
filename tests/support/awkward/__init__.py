"""An env whose columns are of every kind and of awkward sizes, and whose action has many parts."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from gymnasium import spaces

import fpga_gym_core as core

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Awkward(core.EnvCore):
    variants = (core.Variant("Awkward-v0", max_episode_steps=9),)
    design = core.Design(
        name="awkward",
        sources=[FOLDER / "awkward.sv"],
        state=core.Struct(noise=core.UInt(1)[97]),
        action=core.Int(7)[5],
        obs=core.Struct(
            flags=core.Bool()[33],
            signs=core.Int(1, np.int8)[19],
            small=core.Int(3, np.int16)[7],
            one=core.Int(5),
            longs=core.Int(40)[3],
            wide=core.UInt(20, np.int32)[5],
            bytes=core.UInt(8, np.uint8)[300],  # over one slice
            many=core.Bool()[2100],
        ),
        reward=core.Int(4),
        reset_random_bits=97,
        tick_random_bits=97,
    )

    def action_space(self):
        return spaces.MultiDiscrete([100, 3, 50, 7, 128], start=[-50, 0, 3, -7, -64])
