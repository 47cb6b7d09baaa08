"""Asterix-v0 and -v1: MinAtar's miniature of the Atari game."""

from dataclasses import dataclass

from fpga_gym_core import Bool, Discrete, Struct
from fpga_gym_hardware.envs.asterix import rules
from fpga_gym_hardware.envs.asterix.picture import picture
from fpga_gym_hardware.envs.minatar.game import ACTION, PLACE, MinAtarGame, design_of, variants_of

# A field named *_due counts the ticks to wait.
STATE = Struct(
    last_action=ACTION,
    player=Struct(y=PLACE, x=PLACE),
    level=Discrete(rules.TOP_LEVEL + 1),
    level_due=Discrete(rules.LEVEL_TICKS),
    arrival_due=Discrete(rules.ARRIVAL_GAP + 1),
    move_due=Discrete(rules.MOVE_GAP + 1),
    runners=Struct(present=Bool(), is_gold=Bool(), rightward=Bool(), x=PLACE)[rules.ROWS],
)


@dataclass(frozen=True)
class Asterix(MinAtarGame):
    """Gather gold and dodge enemies, on a 10x10 grid."""

    variants = variants_of("Asterix", goal=22)
    minimal_actions = rules.ACTIONS
    design = design_of("asterix", rules, STATE)
    draw = staticmethod(picture)

    def state_limits(self) -> dict[str, tuple[float, float]]:
        return {"player.y": (rules.TOP_ROW, rules.ROWS)}
