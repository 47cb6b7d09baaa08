"""Duel-v0, for tests of policies: two players, a mask, and every kind of input."""

from pathlib import Path

import numpy as np
from gymnasium import spaces

import fpga_gym_core as core


class Duel(core.EnvCore):
    variants = (core.Variant("Duel-v0", max_episode_steps=40),)
    design = core.Design(
        name="duel",
        sources=[Path(__file__).with_name("duel.sv")],
        state=core.Struct(word=core.UInt(32)),
        action=core.UInt(3)[2],
        obs=core.Struct(
            real_=core.Float32()[2, 2],
            kind=core.UInt(3)[2],
            flags=core.Bool()[2, 19],
            counts=core.Int(9, np.int16)[2, 2],
        ),
        info=core.Struct(action_mask=core.Bool()[2, 5]),
        reward=core.Fixed(30, frac=20),
        players=2,
        reset_random_bits=32,
    )

    def action_space(self):
        return spaces.MultiDiscrete([5, 5])

    def observation_space(self):
        return spaces.Dict(
            counts=spaces.Box(-256, 255, (2, 2), np.int16),
            flags=spaces.Box(0, 1, (2, 19), bool),
            kind=spaces.MultiDiscrete([8, 8]),
            real_=spaces.Box(-16, 16, (2, 2)),  # they go past that, for a policy to clip
        )
