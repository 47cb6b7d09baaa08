"""MountainCar-v0."""

from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType

from fpga_gym_core import Discrete, Int, Legend, Preset, Variant
from fpga_gym_hardware.envs.mountain_car.car import PUSHES, RANGES, Car, design_of

PRESET = Preset("es", -109, 100_000_000, {"width": 8, "noise": 3, "attempt_steps": 12_000_000})


@dataclass(frozen=True)
class MountainCar(Car):
    """Rock a car out of a valley."""

    force: float = 0.001

    variants = (
        Variant("MountainCar-v0", max_episode_steps=200, reward_threshold=-110.0, preset=PRESET),
    )
    design = design_of(Path(__file__).with_name("mountain_car.sv"), Discrete(3), Int(2))
    ranges = MappingProxyType(RANGES | {"force": PUSHES})
    stands_for = "classic_control:MountainCarEnv"

    @property
    def engine(self) -> float:
        return self.force

    def legend(self) -> Legend:
        return Legend(actions=("push left", "coast", "push right"))
