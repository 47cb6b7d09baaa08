"""`fpga-gym play`: a game in the terminal."""

import argparse
import functools
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

import fpga_gym
from fpga_gym_core import Command, Configuration, EnvCore, InvalidValueError, Legend, checks, seeds
from fpga_gym_core.registry import registry
from fpga_gym_kit.terminal import add_set_argument
from fpga_gym_search.searching import MAX_SIMULATIONS
from fpga_gym_tools import opponents
from fpga_gym_tools.opponents import Envs, Opponent


class Play(Command):
    """Play a board game in the terminal, against a search or a checkpoint.

    Type a move's name or number, "hint" for the move that the computer would make, or "quit". In
    a game for one, the computer only gives hints.
    """

    name = "play"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        add("env", metavar="ENV", help="an env's id or path")
        add("--checkpoint", type=Path, metavar="FILE", help="a Policy, or what `train` wrote")
        add("--simulations", type=int, default=1000, metavar="N", help="default: %(default)s")
        add("--second", action="store_true", help="let the computer move first")
        add("--see-hidden", action="store_true", help="let the search see what the env hides")
        add("--seed", type=int, metavar="N", help="default: a random one")
        add("--runs-on", metavar="DEVICE", help="cpu, sim, xdma or f2 (default: auto)")
        add_set_argument(parser)

    def run(self, arguments: argparse.Namespace) -> int:
        simulations = checks.integer("--simulations", arguments.simulations, 1, MAX_SIMULATIONS)
        seed = seeds.fresh_seed() if arguments.seed is None else arguments.seed
        configuration = _configuration(arguments.env, dict(arguments.set))
        if arguments.second and not configuration.core.signature.turns:
            raise InvalidValueError("--second is for a game with two players")
        search = {"simulations": simulations, "see_hidden": arguments.see_hidden}
        keywords: dict[str, Any] = {"runs_on": arguments.runs_on, **configuration.options}
        with fpga_gym.make_vec(arguments.env, render_mode="ansi", seed=seed, **keywords) as envs:
            if path := arguments.checkpoint:
                opponent = opponents.from_file(path, arguments.env, envs, seed, **search)
            else:
                opponent = opponents.searcher(envs, seed, **search)
            returns = _game(envs, configuration.core.legend(), opponent, int(arguments.second))
        print("You left the game." if returns is None else _verdict(returns, int(arguments.second)))
        return 0


def _configuration(env_id: str, keywords: dict[str, Any]) -> Configuration:
    """With both sides to be played, if the game has turns and the keywords leave that open."""
    env, variant = registry().envs[env_id]
    if env.design.turns and "players" in Configuration.option_names(env):
        keywords = {"players": 2, **keywords}
    configuration = Configuration(env, variant, keywords)
    core = configuration.core
    if env.text is EnvCore.text:
        raise InvalidValueError(f"{variant.id} cannot be shown in a terminal: it has no text()")
    if core.signature.players > 2 or not isinstance(core.action_space(), spaces.Discrete):
        raise InvalidValueError(
            f"play is for one player or two who take turns, with Discrete actions. {variant.id} "
            f"has {core.signature.players}, with {core.action_space()}."
        )
    return configuration


def _game(envs: Envs, legend: Legend, opponent: Opponent, side: int) -> Any:
    """Each player's return, or None if the person leaves."""
    space = envs.single_action_space
    actions = range(space.start, space.start + space.n)
    names = dict(zip(actions, legend.actions, strict=False))
    (obs, infos), returns, is_over = envs.reset(), 0, False
    while not is_over:
        mask = infos.get("action_mask")
        choose = functools.partial(opponent, obs, mask)
        if infos.get("player", [0])[0] == side:
            print(f"\n{envs.render()[0].rstrip()}")
            action = _ask(
                actions if mask is None else np.extract(mask[0], actions).tolist(), names, choose
            )
            if action is None:
                return None
        else:
            print(f"The computer plays {_said(action := choose(), names)}.")
        obs, reward, terminated, truncated, infos = envs.step([action])
        returns, is_over = returns + reward[0], terminated[0] or truncated[0]
    print(f"\n{envs.render()[0].rstrip()}")
    return returns


def _said(action: int, names: Mapping[int, str]) -> str:
    return f"{action} ({names[action]})" if names else str(action)


def _ask(legal: Sequence[int], names: Mapping[int, str], hint: Callable[[], int]) -> int | None:
    """A legal move. None for "quit", or at the end of the input."""
    moves = {str(action): action for action in legal}
    moves |= {names[action].lower(): action for action in legal if names}
    while True:
        print("Your move: ", end="", flush=True)
        line = sys.stdin.buffer.readline()  # as bytes, which need not be text
        answer = line.decode(errors="replace").strip().lower()
        if not (line and sys.stdin.isatty()):
            print()  # which a terminal does when Enter is pressed
        if answer in moves:
            return moves[answer]
        if not line or answer in ("q", "quit"):
            return None
        if answer in ("h", "hint"):
            print(f"The computer would play {_said(hint(), names)}.")
        else:
            listed = ", ".join(_said(action, names) for action in legal)
            print(f"Type hint, quit, or one of the legal moves: {listed}.")


def _verdict(returns: Any, side: int) -> str:
    if not np.ndim(returns):
        return f"You scored {returns:,.10g}."
    ours, theirs = returns[side], returns[1 - side]
    return "You win." if ours > theirs else "You lose." if ours < theirs else "It is a draw."
