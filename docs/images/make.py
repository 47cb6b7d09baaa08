"""Draws a small picture of each env into this folder: python docs/images/make.py"""

from itertools import islice
from pathlib import Path

from PIL import Image

import fpga_gym
from fpga_gym.commands.record import play, random_policy
from fpga_gym_core.registry import registry

LARGEST = (360, 240)
STEPS = 60
SEED = 1


def picture(env_id: str) -> Image.Image:
    """A moment of random play: late enough to show some action, but before the episode ends."""
    with fpga_gym.make(env_id, render_mode="rgb_array", seed=SEED) as env:
        frames = [env.render() for _ in islice(play(env, random_policy(env, SEED), 1), STEPS)]
    image = Image.fromarray(frames[-2])
    image.thumbnail(LARGEST, Image.Resampling.LANCZOS)
    return image.quantize(128)


if __name__ == "__main__":
    designs = {core.design.name: core.variants[0].id for core, _ in registry().envs.values()}
    for name, env_id in designs.items():
        picture(env_id).save(Path(__file__).with_name(f"{name}.png"), optimize=True)
