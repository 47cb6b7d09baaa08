"""`--policy SHAPE` and the flags that size its network, which `build` and `synth` share."""

import argparse
import re
from typing import Any

from gymnasium import spaces

from fpga_gym_core import Configuration, EnvCore, InvalidValueError
from fpga_gym_kit import players


def add_policy_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--policy",
        metavar="SHAPE",
        help="add a network for `evaluate`, with hidden layers up to 16, 64x64 or the like; "
        "or linear, for none",
    )
    for flag, meaning in {
        "--fold": "clocks that the network takes over an observation; more make it smaller",
        "--members": "members of a population whose weights the card holds at once",
    }.items():
        parser.add_argument(flag, type=int, metavar="N", help=meaning)


def network_shape(arguments: argparse.Namespace, core: EnvCore) -> tuple[int, ...]:
    """The width of each layer, with outputs for the env's actions. Without the flag, none."""
    if (text := arguments.policy) is None:
        if arguments.fold is not None or arguments.members is not None:
            raise InvalidValueError("--fold and --members size a network, so they need --policy")
        return ()
    if not re.fullmatch(r"linear|\d{1,5}(x\d{1,5})*", text):
        raise InvalidValueError(f"--policy must be such as 16, 64x64 or linear, not {text!r}")
    if (view := core.view()) and view.stampings:
        raise InvalidValueError("--policy does not take stamped observations")
    _, space = players.spaces_of(core, 0)
    if not isinstance(space, spaces.Discrete) and not core.design.action_field.scalar.is_float:
        raise InvalidValueError(f"a policy's actions are a Discrete or a Box of floats: {space}")
    return (*map(int, re.findall(r"\d+", text)), int(spaces.flatdim(space)))


def folding_of(arguments: argparse.Namespace, configuration: Configuration) -> dict[str, Any]:
    """The keywords of `sizing.size` that decide a network's size."""
    skip = configuration.frame_skip
    return {"fold": arguments.fold, "members": arguments.members, "frame_skip": skip}
