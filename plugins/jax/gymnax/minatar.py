"""Between our states of MinAtar's games and gymnax's, which are laid out as the original's."""

from typing import Any, ClassVar

import jax.numpy as jnp
import numpy as np

from fpga_gym_hardware.envs.asterix import rules as asterix
from fpga_gym_hardware.envs.breakout import rules as breakout
from fpga_gym_hardware.envs.freeway import rules as freeway
from fpga_gym_hardware.envs.minatar.rules import SIZE
from fpga_gym_hardware.envs.space_invaders import rules as invaders
from fpga_gym_jax.gymnax.names import Fields, shown_as, table, taken_as

_CELLS = np.arange(SIZE)
_LANES = np.arange(1, 9)  # the rows that have a runner or a car


class Asterix:
    names: ClassVar = {"player_x": "player.x", "player_y": "player.y", "ramp_index": "level"}
    names |= {"spawn_timer": "arrival_due", "move_timer": "move_due"}

    @classmethod
    def shown(cls, ours: Fields) -> Fields:
        x, *flags = (ours[f"runners.{name}"] for name in ("x", "rightward", "is_gold", "present"))
        return shown_as(cls.names, ours) | {
            "shot_timer": 0,
            "spawn_speed": asterix.ARRIVAL_GAP - ours["level"],
            "move_speed": asterix.MOVE_GAP - ours["level"] // 2,
            "ramp_timer": ours["level_due"] - 1,
            "entities": table(x, _LANES, *flags) * flags[-1][:, None],
        }

    @classmethod
    def taken(cls, theirs: Fields) -> Fields:
        columns = {"x": 0, "rightward": 2, "is_gold": 3, "present": 4}
        runners = {f"runners.{name}": theirs["entities"][:, n] for name, n in columns.items()}
        return taken_as(cls.names, theirs) | runners | {"level_due": theirs["ramp_timer"] + 1}


class Breakout:
    """The ball's directions go clockwise from up and left."""

    names: ClassVar = {"ball_x": "ball.x", "ball_y": "ball.y", "pos": "paddle"}
    names |= {"strike": "met_brick", "last_x": "trail.x", "last_y": "trail.y"}
    wall = slice(breakout.WALL_TOP, breakout.WALL_TOP + breakout.WALL_ROWS)

    @classmethod
    def shown(cls, ours: Fields) -> Fields:
        return shown_as(cls.names, ours) | {
            "ball_dir": 2 * ours["downward"] + (ours["rightward"] ^ ours["downward"]),
            "brick_map": _in_rows(_CELLS[cls.wall], ours["bricks"]),
        }

    @classmethod
    def taken(cls, theirs: Fields) -> Fields:
        downward, is_second = theirs["ball_dir"] // 2, theirs["ball_dir"] % 2
        ball = {"downward": downward, "rightward": downward ^ is_second}
        return taken_as(cls.names, theirs) | ball | {"bricks": theirs["brick_map"][cls.wall]}


class Freeway:
    names: ClassVar = {"pos": "chicken", "move_timer": "hop_due"}

    @classmethod
    def shown(cls, ours: Fields) -> Fields:
        gaps = (ours["cars.slowness"] + 1) * (2 * ours["cars.rightward"] - 1)
        cars = table(ours["cars.x"], _LANES, ours["cars.pause"], gaps)
        return shown_as(cls.names, ours) | {"cars": cars}

    @classmethod
    def taken(cls, theirs: Fields) -> Fields:
        x, _, pause, gaps = theirs["cars"].T
        cars = {"x": x, "pause": pause, "slowness": abs(gaps) - 1, "rightward": gaps > 0}
        left = {"time_left": jnp.maximum(freeway.EPISODE_TICKS - theirs["time"], 0)}
        return taken_as(cls.names, theirs) | left | {f"cars.{k}": v for k, v in cars.items()}


class SpaceInvaders:
    names: ClassVar = {"pos": "cannon", "ramp_index": "level", "shot_timer": "reload"}
    names |= {"alien_move_timer": "march_due", "alien_shot_timer": "bomb_due"}
    ranks = np.arange(invaders.RANKS)

    @classmethod
    def shown(cls, ours: Fields) -> Fields:
        aliens = ours["ranks"][:, None] >> _CELLS & 1
        return shown_as(cls.names, ours) | {
            "f_bullet_map": _marks(ours, "shots"),
            "e_bullet_map": _marks(ours, "bomb"),
            "alien_map": _in_rows((ours["top"] + cls.ranks) % SIZE, aliens),
            "alien_dir": 2 * ours["rightward"] - 1,
            "enemy_move_interval": invaders.MARCH_GAP - ours["level"],
            "ramping": True,
        }

    @classmethod
    def taken(cls, theirs: Fields) -> Fields:
        rows = ((theirs["alien_map"] != 0) << _CELLS).sum(1)
        waves = rows[(_CELLS[:, None] + cls.ranks) % SIZE]  # with each row as the top
        top = (waves != 0).sum(1).argmax()
        wave = {"top": top, "ranks": waves[top], "rightward": theirs["alien_dir"] > 0}
        shots = _marked(theirs["f_bullet_map"], "shots", 2)
        bomb = {name: one[0] for name, one in _marked(theirs["e_bullet_map"], "bomb", 1).items()}
        return taken_as(cls.names, theirs) | wave | shots | bomb


def _in_rows(places: Any, rows: Any) -> Any:
    """A grid of floats. It is no scatter, which JAX cannot always map over an explicit axis."""
    return ((places[:, None] == _CELLS)[..., None] * rows[:, None]).sum(0, dtype=float)


def _marks(ours: Fields, name: str) -> Any:
    present, y, x = (ours[f"{name}.{part}"].reshape(-1, 1) for part in ("present", "y", "x"))
    return _in_rows(y[:, 0], present & (x == _CELLS))


def _marked(grid: Any, name: str, count: int) -> dict[str, Any]:
    """The lowest first, since the newest shot is that."""
    y, x = jnp.nonzero(grid[::-1], size=count)
    present = np.arange(count) < jnp.count_nonzero(grid)
    return {f"{name}.present": present, f"{name}.y": SIZE - 1 - y, f"{name}.x": x}
