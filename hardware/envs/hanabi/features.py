"""JaxMARL's features, as rows of tables that the codes of `sight` choose."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import Bits, Design, Discrete, Float32, Layout, Stamp, Struct, View
from fpga_gym_hardware.envs.hanabi.cards import (
    COLOURS,
    COPIES,
    DECK,
    KINDS,
    LIVES,
    RANKS,
    SEATS,
    SLOTS,
    TOKENS,
    Move,
    action_count,
    hand_size,
)
from fpga_gym_hardware.envs.hanabi.sight import MIXES, NAMES, WORTHS

Table = NDArray[Any]

CODES = {name: code for code, name in enumerate(NAMES)}


@functools.cache
def view(design: Design, players: int, everyone_observes: bool, global_state: bool) -> View:
    tables, actions = _Tables(players), action_count(players)
    sights = [list(tables.sight(seat)) for seat in range(players if everyone_observes else 1)]
    obs = Float32()[(*[players] * everyone_observes, _width(sights[0]))]
    origins = {"obs": [stamp for sight in sights for stamp in sight]}
    info: dict[str, Layout] = {"player": Discrete(SEATS), "action_mask": Bits(actions)}
    if global_state:
        origins["info.global_state"] = state = [*tables.hand(0), *sights[0]]
        info["global_state"] = Float32()[_width(state)]
    changes = {
        "action": Discrete(actions),
        "players": players,
        "everyone_observes": everyone_observes,
    }
    return View.stamped(design, origins, obs=obs, info=Struct(**info), **changes)


def _width(stamps: list[Stamp]) -> int:
    return sum(stamp.table.shape[1] for stamp in stamps)


class _Tables:
    def __init__(self, players: int) -> None:
        self._players, self._size = players, hand_size(players)
        counts = np.arange(MIXES)[:, None] // WORTHS[:-1] % (np.array(COPIES) + 1)
        totals = np.arange(len(DECK) + 1, dtype=np.float32).clip(1)[:, None, None]
        self._chances = (counts.astype(np.float32) / totals).reshape(-1, RANKS)
        self._discards = np.hstack([_filled(most)[counts[:, i]] for i, most in enumerate(COPIES)])
        self._card, self._told, self._flag = (
            np.eye(KINDS + 1, KINDS),
            _bits(COLOURS + RANKS),
            _bits(1),
        )
        self._firework = _one_or_none(RANKS)

    def hand(self, seat: int) -> list[Stamp]:
        return [_stamp(self._card, ("card", seat, slot)) for slot in range(self._size)]

    def sight(self, viewer: int) -> Iterator[Stamp]:
        seats = np.roll(range(self._players), -viewer).tolist()
        for seat in seats[1:]:
            yield from self.hand(seat)
        yield from (_stamp(self._flag, ("short", seat)) for seat in seats)
        yield _stamp(_filled(len(DECK) - self._players * self._size), "left")
        yield from (_stamp(self._firework, ("firework", colour)) for colour in range(COLOURS))
        yield from (_stamp(_filled(TOKENS), "tokens"), _stamp(_filled(LIVES), "lives"))
        yield from (_stamp(self._discards, ("discards", colour)) for colour in range(COLOURS))
        yield from self._last_move(_one_or_none(self._players)[:, seats])
        for seat in seats:
            for slot in range(self._size):
                yield from (
                    _stamp(self._chances, (colour, seat, slot)) for colour in range(COLOURS)
                )
                yield _stamp(self._told, ("told", seat, slot))

    def _last_move(self, seat: Table) -> Iterator[Stamp]:
        slots = _bits(2 * SLOTS)[:, [*range(self._size), *range(SLOTS, SLOTS + self._size)]]
        tables = {"player": seat, "move": np.eye(len(Move), Move.NONE), "target": seat}
        tables |= {"hint": _one_or_none(COLOURS + RANKS), "slots": slots}
        tables |= {"card": self._card, "outcome": _bits(2)}
        return (_stamp(table, name) for name, table in tables.items())


def _stamp(table: Table, name: Any) -> Stamp:
    return Stamp(table, CODES[name])


def _one_or_none(size: int) -> Table:
    return np.eye(size + 1, size, -1)


def _filled(size: int) -> Table:
    """As many ones as the code says, and then zeros."""
    return np.tri(size + 1, size, -1)


@functools.cache
def _bits(size: int) -> Table:
    return np.arange(1 << size)[:, None] >> np.arange(size) & 1
