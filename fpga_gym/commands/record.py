"""`fpga-gym record`. A policy chooses actions, `play` makes pictures, and a writer stores them."""

import argparse
import ast
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any

import gymnasium

import fpga_gym
from fpga_gym_core import Command, checks
from fpga_gym_core.configuration import option_names
from fpga_gym_core.extras import require
from fpga_gym_core.registry import registry
from fpga_gym_core.snapshot import replacing

MAX_FRAMES = 5_000  # Pillow holds them all in memory
MAX_FPS = 50  # viewers slow down a GIF that asks for more

Env = gymnasium.Env[Any, Any]
Policy = Callable[[Any], Any]
"""From an observation to an action."""


class Record(Command):
    """Write a GIF of an env under random play."""

    name = "record"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        add("env", metavar="ENV", help="an env's id, such as CartPole-v1")
        add("-o", "--output", type=Path, metavar="FILE", help="default: ENV.gif")
        add("--episodes", type=int, default=1, metavar="N", help="default: %(default)s")
        add("--max-frames", type=int, default=500, metavar="N", help="default: %(default)s")
        add("--fps", type=float, metavar="N", help="default: the env's own")
        add("--seed", type=int, default=0, metavar="N", help="default: %(default)s")
        add("--runs-on", metavar="DEVICE", help="cpu, sim or xdma (default: auto)")
        add_set_argument(parser)

    def run(self, arguments: argparse.Namespace) -> int:
        episodes = checks.integer("--episodes", arguments.episodes, 1, MAX_FRAMES)
        most = checks.integer("--max-frames", arguments.max_frames, 1, MAX_FRAMES)
        core, variant = registry().envs[arguments.env]
        fps = min(core.render_fps, MAX_FPS) if arguments.fps is None else arguments.fps
        fps = checks.number("--fps", fps, 0.1, MAX_FPS)
        keywords = dict(arguments.set)
        checks.keywords(arguments.env, "keyword", keywords, option_names(core))
        keywords |= {"seed": arguments.seed, "runs_on": arguments.runs_on}
        path = arguments.output or Path(f"{variant.id.replace('/', '-')}.gif")

        with fpga_gym.make(arguments.env, render_mode="rgb_array", **keywords) as env:
            pictures = play(env, random_policy(env, arguments.seed), episodes)
            with replacing(path) as file:
                write_gif(file, islice(pictures, most), fps)
        print(f"wrote {path}")
        return 0


def random_policy(env: Env, seed: int) -> Policy:
    env.action_space.seed(seed)
    return lambda _: env.action_space.sample()


def play(env: Env, policy: Policy, episodes: int) -> Iterator[Any]:
    """A picture after every reset and step. Until the next is asked for, `env` stays as shown."""
    for _ in range(episodes):
        observation, _ = env.reset()
        yield env.render()
        terminated = truncated = False
        while not (terminated or truncated):
            observation, _, terminated, truncated, _ = env.step(policy(observation))
            yield env.render()


def write_gif(file: IO[bytes], pictures: Iterator[Any], fps: float) -> None:
    images = map(require("PIL.Image", extra="render").fromarray, pictures)
    milliseconds = 10 * round(100 / fps)  # the format counts in hundredths of a second
    next(images).save(
        file, "GIF", save_all=True, append_images=images, duration=milliseconds, loop=0
    )


def add_set_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--set",
        type=_keyword,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="one of the env's keywords, such as is_slippery=False; may be repeated",
    )


def _keyword(text: str) -> tuple[str, Any]:
    """A value that is no Python literal is a string, so `map_name=8x8` needs no quotes."""
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    try:
        return name, ast.literal_eval(value)
    except (ValueError, SyntaxError, TypeError):
        return name, value
