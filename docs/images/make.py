"""Draws a small picture of each env, and a sheet of them all: python docs/images/make.py"""

from itertools import islice
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

import fpga_gym
from fpga_gym_core.registry import registry
from fpga_gym_tools.commands.record import play, random_policy

HERE = Path(__file__).parent
LARGEST = (360, 240)
STEPS = 60
SEED = 1
OTHER_SEEDS = {"Asterix-v0": 12}  # where that one leaves little to see
FAMILIES = {"minigrid": "MiniGrid-KeyCorridorS4R3-v0"}  # one picture for all their designs

COLUMNS = 5
TILE = (240, 180)
GAP, CAPTION = 12, 26
PAPER, INK = "#e9ecf0", "#1f2328"


def picture(env_id: str) -> Image.Image:
    """A moment of random play: late enough to show some action, but before the episode ends."""
    seed = OTHER_SEEDS.get(env_id, SEED)
    with fpga_gym.make(env_id, render_mode="rgb_array", seed=seed) as env:
        frames = [env.render() for _ in islice(play(env, random_policy(env, seed), 1), STEPS)]
    return Image.fromarray(frames[-2])


def sheet(pictures: dict[str, Image.Image]) -> Image.Image:
    """The pictures in rows, each above its name. A short last row is centred."""
    width, height = TILE[0] + GAP, TILE[1] + CAPTION + GAP
    rows = -(-len(pictures) // COLUMNS)
    paper = Image.new("RGB", (COLUMNS * width + GAP, rows * height + GAP), PAPER)
    for number, (name, image) in enumerate(pictures.items()):
        row, column = divmod(number, COLUMNS)
        spare = max((row + 1) * COLUMNS - len(pictures), 0)
        left, top = GAP + column * width + spare * width // 2, GAP + row * height
        paper.paste(ImageOps.pad(image, TILE, Image.Resampling.LANCZOS, PAPER), (left, top))
        middle = (left + TILE[0] / 2, top + TILE[1] + CAPTION / 2)
        ImageDraw.Draw(paper).text(middle, name, INK, ImageFont.load_default(16), anchor="mm")
    return paper


if __name__ == "__main__":
    ids = {core.design.name: core.variants[0].id for core, _ in registry().envs.values()}
    ids = {name: it for name, it in ids.items() if not it.startswith("MiniGrid")} | FAMILIES
    pictures = {name: picture(env_id) for name, env_id in sorted(ids.items())}
    titled = {ids[name].rpartition("/")[2].partition("-")[0]: pictures[name] for name in pictures}
    sheet(titled).save(HERE / "envs.png", optimize=True)
    for name, image in pictures.items():
        image.thumbnail(LARGEST, Image.Resampling.LANCZOS)
        image.quantize(128).save(HERE / f"{name}.png", optimize=True)
