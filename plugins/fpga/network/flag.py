"""`--policy SHAPE`, which `build` and `synth` share."""

import argparse
import re

from gymnasium import spaces

from fpga_gym_core import EnvCore, InvalidValueError
from fpga_gym_kit import players


def add_policy_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--policy",
        metavar="SHAPE",
        help="add a network for `evaluate`, with hidden layers up to 16, 64x64 or the like; "
        "or linear, for none",
    )


def network_shape(arguments: argparse.Namespace, core: EnvCore) -> tuple[int, ...]:
    """The width of each layer, with outputs for the env's actions. Without the flag, none."""
    if (text := arguments.policy) is None:
        return ()
    if not re.fullmatch(r"linear|\d{1,5}(x\d{1,5})*", text):
        raise InvalidValueError(f"--policy must be such as 16, 64x64 or linear, not {text!r}")
    if (view := core.view()) and view.stampings:
        raise InvalidValueError("--policy does not take stamped observations")
    _, space = players.spaces_of(core, 0)
    if not isinstance(space, spaces.Discrete) and not core.design.action_field.scalar.is_float:
        raise InvalidValueError(f"a policy's actions are a Discrete or a Box of floats: {space}")
    return (*map(int, re.findall(r"\d+", text)), int(spaces.flatdim(space)))
