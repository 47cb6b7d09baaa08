"""What the tests of the library plugins share."""

import dataclasses
import subprocess
import sys

from gymnasium import spaces

from fpga_gym_core import Variant
from fpga_gym_hardware.envs.blackjack import Blackjack
from fpga_gym_hardware.envs.cartpole import CartPole


@dataclasses.dataclass(frozen=True)
class NamedBlackjack(Blackjack):
    variants = (Variant("NamedBlackjack-v0"),)

    def observation_space(self):
        names = [field.name for field in self.design.obs.fields()]
        return spaces.Dict(dict(zip(names, super().observation_space(), strict=True)))


@dataclasses.dataclass(frozen=True)
class Duel(CartPole):
    variants = (Variant("Duel-v0"),)
    design = dataclasses.replace(CartPole.design, players=2)


def error_without(module, library):
    """What `make_vec` says in a Python that lacks the module, and has not imported torch."""
    script = f"""
import sys
sys.modules["{module}"] = None
import fpga_gym
assert "torch" not in sys.modules
try:
    fpga_gym.make_vec("CartPole-v1", library="{library}")
except fpga_gym.Error as error:
    assert isinstance(error, ImportError)
    print(error)
"""
    return subprocess.check_output([sys.executable, "-W", "error", "-c", script], text=True)
