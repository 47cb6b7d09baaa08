"""`fpga-gym record`. A policy chooses actions, `play` makes pictures, and a writer stores them."""

import argparse
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any

import gymnasium
from gymnasium.vector.utils import concatenate, create_empty_array

import fpga_gym
import fpga_gym_learners
from fpga_gym_core import Command, InvalidValueError, checks
from fpga_gym_core.configuration import option_names
from fpga_gym_core.extras import require
from fpga_gym_core.files import replacing
from fpga_gym_core.registry import registry
from fpga_gym_core.terminal import add_set_argument

MAX_FRAMES = 5_000  # Pillow holds them all in memory
MAX_FPS = 50  # viewers slow down a GIF that asks for more

Env = gymnasium.Env[Any, Any]
Policy = Callable[[Any], Any]
"""From an observation to an action."""


class Record(Command):
    """Write a GIF of an env under random play, or under a checkpoint's."""

    name = "record"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        add("env", nargs="?", metavar="ENV", help="an env's id (default: the checkpoint's)")
        add("--checkpoint", type=Path, metavar="FILE", help="play the agent that `train` wrote")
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
        keywords, learner = dict(arguments.set), None
        if arguments.checkpoint:
            learner = fpga_gym_learners.Learner.load(
                arguments.checkpoint, arguments.env, options=keywords
            )
            keywords = dict(learner.options)
        env_id = arguments.env or (learner.env_id if learner else "")
        if not env_id:
            raise InvalidValueError("record needs ENV or --checkpoint")
        core, variant = registry().envs[env_id]
        fps = min(core.render_fps, MAX_FPS) if arguments.fps is None else arguments.fps
        fps = checks.number("--fps", fps, 0.1, MAX_FPS)
        checks.keywords(env_id, "keyword", keywords, option_names(core))
        keywords |= {"seed": arguments.seed, "runs_on": arguments.runs_on}
        path = arguments.output or Path(f"{variant.id.replace('/', '-')}.gif")

        with fpga_gym.make(env_id, render_mode="rgb_array", **keywords) as env:
            policy = unbatched(env, learner.act) if learner else random_policy(env, arguments.seed)
            pictures = play(env, policy, episodes)
            with replacing(path) as file:
                write_gif(file, islice(pictures, most), fps)
        print(f"wrote {path}")
        return 0


def random_policy(env: Env, seed: int) -> Policy:
    env.action_space.seed(seed)
    return lambda _: env.action_space.sample()


def unbatched(env: Env, act: Callable[[Any], Any]) -> Policy:
    """The policy of a function that takes and gives batches."""
    space = env.observation_space
    batch: Any = create_empty_array(space)
    return lambda obs: act(concatenate(space, [obs], batch))[0]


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
