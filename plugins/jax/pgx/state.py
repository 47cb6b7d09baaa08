"""A lane with the fields of Pgx's `State`, and what Pgx draws it from."""

from types import SimpleNamespace
from typing import Any

import jax.numpy as jnp
import pgx
from flax import struct

from fpga_gym_core import Design
from fpga_gym_core.registry import registry
from fpga_gym_jax import fields
from fpga_gym_jax import state as ours

OUR_IDS = {
    "2048": "2048-v0",
    "connect_four": "ConnectFour-v0",
    "go_9x9": "Go9x9-v0",
    "minatar-asterix": "Asterix-v1",
    "minatar-breakout": "Breakout-v1",
    "minatar-freeway": "Freeway-v1",
    "minatar-seaquest": "Seaquest-v1",
    "minatar-space_invaders": "SpaceInvaders-v1",
    "othello": "Othello-v0",
}


@struct.dataclass
class State(pgx.State):  # type: ignore[misc]
    _lane: ours.State
    _id: str = struct.field(pytree_node=False)

    _size = 9  # of Go's board

    @property
    def env_id(self) -> Any:
        return self._id

    def to_svg(self, **style: Any) -> Any:
        return self._drawn_by.to_svg(self, **style)

    def save_svg(self, filename: Any, **style: Any) -> None:
        self._drawn_by.save_svg(self, filename, **style)

    @property
    def _drawn_by(self) -> Any:
        """MinAtar's games are all drawn alike, from their observations."""
        if not self._id.startswith("minatar"):
            return pgx.State
        from pgx.minatar.breakout import State as MinAtarState

        return MinAtarState

    @property
    def _board(self) -> Any:
        """2048's."""
        return self.observation.argmax(-1).ravel()

    @property
    def _x(self) -> Any:
        """The position of a game for two."""
        design: Design = registry().envs[OUR_IDS[self._id]][0].design
        second = fields.read(design, self._lane, fields.OWN + "second").astype(int)
        lead = (self.observation[..., 0].astype(int) - self.observation[..., 1]).ravel()
        first = lead * (1 - 2 * second)  # 1 for a piece of whoever began, and -1 for the other's
        boards = {"othello": lead, "connect_four": jnp.where(first, first < 0, -1)}
        return SimpleNamespace(board=boards.get(self._id, first), turn=second)
