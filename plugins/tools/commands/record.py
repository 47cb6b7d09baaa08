"""`fpga-gym record`. A policy chooses actions, `play` takes them, and a writer stores frames."""

import argparse
import collections
import contextlib
import dataclasses
import os
import sys
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any

from gymnasium.spaces import Discrete
from gymnasium.vector.utils import concatenate, create_empty_array

import fpga_gym
import fpga_gym_learners
from fpga_gym_core import NO_LIMIT, Command, Configuration, EnvCore, InvalidValueError, checks
from fpga_gym_core.registry import registry
from fpga_gym_kit.extras import require
from fpga_gym_kit.files import replacing
from fpga_gym_kit.sampling import RandomPlay
from fpga_gym_kit.terminal import add_set_argument
from fpga_gym_tools import replay

MAX_FRAMES = 5_000  # both writers hold them all in memory
GIF_FRAMES = 500
MAX_FPS = 50  # viewers slow down a GIF that asks for more

Env = Any
"""What `fpga_gym.make` gives."""
Policy = Callable[[Any, Any], Any]
"""From an observation and its `action_mask`, or None, to an action."""


class Record(Command):
    """Write a GIF or a replay page of an env under random play, or under a checkpoint's."""

    name = "record"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        add("env", nargs="?", metavar="ENV", help="an env's id (default: the checkpoint's)")
        add("--checkpoint", type=Path, metavar="FILE", help="play what `train` or `solve` wrote")
        add("-o", "--output", type=Path, metavar="FILE", help="default: ENV.gif or ENV.html")
        add("--html", action="store_true", help="a page to step through, with the state's fields")
        add("--episodes", type=int, default=1, metavar="N", help="default: %(default)s")
        frames = f"default: {GIF_FRAMES} for a GIF, {MAX_FRAMES} for a page"
        add("--max-frames", type=int, metavar="N", help=frames)
        add("--fps", type=float, metavar="N", help="default: the env's own")
        add("--seed", type=int, default=0, metavar="N", help="default: %(default)s")
        add("--runs-on", metavar="DEVICE", help="cpu, sim, xdma or f2 (default: auto)")
        add_set_argument(parser)

    def run(self, arguments: argparse.Namespace) -> int:
        episodes = checks.integer("--episodes", arguments.episodes, 1, MAX_FRAMES)
        html = arguments.html or Path(arguments.output or "").suffix.lower() in (".html", ".htm")
        most = MAX_FRAMES if html else GIF_FRAMES
        if arguments.max_frames is not None:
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
        checks.keywords(env_id, "keyword", keywords, Configuration.option_names(core))
        keywords |= {"seed": arguments.seed, "runs_on": arguments.runs_on}
        draws = core.draw is not EnvCore.draw
        if not (draws or html):
            raise InvalidValueError(f"{variant.id} has no picture. --html records its state.")
        name = f"{variant.id.replace('/', '-')}.{'html' if html else 'gif'}"
        path = arguments.output or Path(name)

        with (
            _no_sound_or_screen(),
            fpga_gym.make(env_id, render_mode="rgb_array" if draws else None, **keywords) as env,
            replacing(path) as file,
        ):
            fps = min(env.metadata["render_fps"], MAX_FPS)
            if arguments.fps is not None:
                fps = checks.number("--fps", arguments.fps, 0.1, MAX_FPS)
            agent = Agent(env, learner) if learner else None
            policy = agent.act if agent else random_policy(env, arguments.seed)
            played = play(env, policy, episodes)
            frames = Excerpt(agent.watch(played) if agent else played, episodes, most)
            if html:
                # From the snapshot, since an env may have settled a keyword at random.
                configuration = Configuration(core, variant, env.snapshot().options)
                scorer = agent.scorer() if agent else None
                recording = replay.Recording(env, configuration.core, scorer)
                for frame in frames:
                    recording.add(frame)
                facts, shortfall = _facts(env, configuration, arguments), frames.shortfall()
                replay.write_page(
                    file,
                    recording,
                    title=variant.id,
                    facts=facts,
                    fps=fps,
                    shortfall=shortfall,
                )
            else:
                write_gif(file, (env.render() for _ in frames), fps)
        print(f"wrote {path}")
        if shortfall := frames.shortfall():
            print(shortfall, f"--max-frames allows up to {MAX_FRAMES:,}.", file=sys.stderr)
        return 0


@dataclasses.dataclass
class Excerpt:
    """The first `most` frames of some episodes. Once they are read, it knows what it left out."""

    frames: Iterator[replay.Frame]
    episodes: int
    most: int
    ended: int = 0

    def __iter__(self) -> Iterator[replay.Frame]:
        for frame in islice(self.frames, self.most):
            self.ended += bool(frame.step and (frame.step.terminated or frame.step.truncated))
            yield frame

    def shortfall(self) -> str:
        if self.ended == self.episodes:
            return ""
        some = f"when {self.ended:,} of the {self.episodes:,} episodes"
        when = some if self.episodes > 1 else "before the episode"
        return f"The recording stopped at its frame limit of {self.most:,}, {when} had ended."


class Agent:
    """A learner in one env. It keeps a memory for each player who takes turns."""

    def __init__(self, env: Env, learner: Any) -> None:
        self._env, self._learner, self._seat = env, learner, 0
        self._memories: dict[int, Any] = collections.defaultdict(lambda: learner.memory(1))
        self.act = self._remembering(learner.act)

    def watch(self, frames: Iterator[replay.Frame]) -> Iterator[replay.Frame]:
        """Passes them on, and sees who is to move and where episodes begin."""
        for frame in frames:
            if frame.step is None:
                self._memories.clear()
            self._seat = frame.info.get("player", 0)
            yield frame

    def scorer(self) -> replay.Scorer | None:
        if not isinstance(self._env.action_space, Discrete):
            return None
        return replay.Scorer(self._learner.score_name, self._remembering(self._learner.scores))

    def _remembering(self, choose: Callable[..., Any]) -> Policy:
        return unbatched(self._env, lambda *seen: choose(*seen, self._memories[self._seat]))


@contextlib.contextmanager
def _no_sound_or_screen() -> Iterator[None]:
    """Gymnasium's renderers start all of pygame, which complains of each device that is missing."""
    unset = [name for name in ("SDL_AUDIODRIVER", "SDL_VIDEODRIVER") if name not in os.environ]
    os.environ.update(dict.fromkeys(unset, "dummy"))
    try:
        yield
    finally:
        for name in unset:
            del os.environ[name]


def _facts(
    env: Env, configuration: Configuration, arguments: argparse.Namespace
) -> list[tuple[str, Any]]:
    """How the recording was made. A page is for sharing, so it names no folder.

    Keywords left at their defaults are left out: some mean nothing beside the others.
    """
    policy = arguments.checkpoint.name if arguments.checkpoint else "random"
    run = {"policy": policy, "seed": arguments.seed, "runs_on": env.runs_on}
    variant = configuration.variant
    usual = {field.name: field.default for field in dataclasses.fields(configuration.core)}
    usual |= {"max_episode_steps": variant.max_episode_steps or NO_LIMIT, "frame_skip": 1}
    usual |= variant.keywords
    chosen = [(key, value) for key, value in configuration.options.items() if value != usual[key]]
    return [*run.items(), *chosen]


def random_policy(env: Env, seed: int) -> Policy:
    sample = RandomPlay(env.action_space, seed)
    return lambda _, mask: sample(mask)


def unbatched(env: Env, act: Callable[[Any, Any], Any]) -> Policy:
    """The policy of a function that takes and gives batches."""
    space = env.observation_space
    batch: Any = create_empty_array(space)
    return lambda obs, mask: act(
        concatenate(space, [obs], batch), None if mask is None else [mask]
    )[0]


def play(env: Env, policy: Policy, episodes: int) -> Iterator[replay.Frame]:
    """A frame for each reset and each step. Until the next is asked for, `env` stays as it is."""
    for _ in range(episodes):
        observation, info = env.reset()
        yield replay.Frame(observation, info)
        terminated = truncated = False
        while not (terminated or truncated):
            action = policy(observation, info.get("action_mask"))
            observation, reward, terminated, truncated, info = env.step(action)
            yield replay.Frame(
                observation, info, replay.Step(action, reward, terminated, truncated)
            )


def write_gif(file: IO[bytes], pictures: Iterator[Any], fps: float) -> None:
    images = map(require("PIL.Image", extra="render").fromarray, pictures)
    milliseconds = 10 * round(100 / fps)  # the format counts in hundredths of a second
    next(images).save(
        file, "GIF", save_all=True, append_images=images, duration=milliseconds, loop=0
    )
