"""Kitchens as text, in JaxMARL's letters."""

import functools
import reprlib
import textwrap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import InvalidTypeError, InvalidValueError, checks
from fpga_gym_hardware.envs.overcooked.rules import CELLS, MOST_POTS, Tile

LETTERS = {"W": Tile.COUNTER, "O": Tile.ONION_PILE, "B": Tile.PLATE_PILE, "X": Tile.WINDOW}
LETTERS |= {"P": Tile.POT, " ": Tile.FLOOR, "A": Tile.FLOOR, "1": Tile.FLOOR, "2": Tile.FLOOR}
CLASSIC = {
    "cramped_room": ("WWPWW", "O1 2O", "W   W", "WBWXW"),
    "asymm_advantages": ("WWWWWWWWW", "O WXWOW X", "W   P   W", "W 1 P2  W", "WWWBWBWWW"),
    "coord_ring": ("WWWPW", "W 1 P", "B2W W", "O   W", "WOXWW"),
    "forced_coord": ("WWWPW", "O W2P", "O1W W", "B W W", "WWWXW"),
    "counter_circuit": ("WWWPPWWW", "W 1    W", "B WWWW X", "W     2W", "WWWOOWWW"),
}
_LONGEST_TEXT = 10_000


class Kitchen:
    """`starts` and `pots` are places."""

    def __init__(self, rows: tuple[str, ...]) -> None:
        _check_shape(rows)
        letters = "".join(rows)
        self.tiles: NDArray[np.uint8] = np.array(
            [[LETTERS[it] for it in row] for row in rows], np.uint8
        )
        cooks = sorted((it, place) for place, it in enumerate(letters) if it in "12A")
        self.starts = [place for _, place in cooks]
        self.pots = [place for place, it in enumerate(letters) if it == "P"]
        if [it for it, _ in cooks] not in (["A", "A"], ["1", "2"]):
            raise InvalidValueError("layout must have two cooks: A twice, or 1 and 2")
        if len(self.pots) > MOST_POTS:
            raise InvalidValueError(f"layout has {len(self.pots)} pots, and may have {MOST_POTS}")
        is_open = self.tiles == Tile.FLOOR
        is_open[1:-1, 1:-1] = False
        for row, column in np.argwhere(is_open):
            raise InvalidValueError(
                f"layout has floor at its edge, in row {row + 1} and column {column + 1}: write W"
            )


@functools.lru_cache(maxsize=256)
def kitchen_of(layout: Any) -> Kitchen:
    """From a classic one's name, a text, or its rows."""
    if isinstance(layout, tuple) and all(isinstance(row, str) for row in layout):
        layout = "\n".join(layout)
    if not isinstance(layout, str):
        raise InvalidTypeError(
            f"layout must be a name, a text or its rows, not {reprlib.repr(layout)}"
        )
    if len(layout) > _LONGEST_TEXT:
        raise InvalidValueError(
            f"layout has {len(layout):,} characters, and may have {CELLS} cells"
        )
    lines = (line.rstrip() for line in layout.removeprefix("\ufeff").splitlines())
    rows = tuple(textwrap.dedent("\n".join(lines)).strip("\n").splitlines())
    if len(rows) > 1:
        return Kitchen(rows)
    if (name := "".join(rows)) not in CLASSIC:
        raise InvalidValueError(
            f"there is no layout {reprlib.repr(name)}.{checks.hint(name, CLASSIC)} Give rows of "
            f"text, or one of: {', '.join(CLASSIC)}."
        )
    return Kitchen(CLASSIC[name])


def _check_shape(rows: tuple[str, ...]) -> None:
    for number, row in enumerate(rows, 1):
        if wrong := [letter for letter in row if letter not in LETTERS]:
            raise InvalidValueError(
                f"row {number} of layout has {wrong[0]!r}. It may have W for a counter, O for "
                f"onions, B for plates, P for a pot, X for the window, A for a cook, and spaces."
            )
        if len(row) != len(rows[0]):
            raise InvalidValueError(
                f"row {number} of layout has {len(row)} cells, and the first has {len(rows[0])}"
            )
    if (cells := len(rows) * len(rows[0])) > CELLS:
        raise InvalidValueError(f"layout has {cells} cells, and may have {CELLS}")
