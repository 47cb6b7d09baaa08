"""What the strategy games share: the map, its picture, and Verilog for movement and combat."""

from pathlib import Path

from fpga_gym_core import Struct, UInt

SOURCES = [
    Path(__file__).with_name(f"rts_{part}.sv")
    for part in ("pkg", "distances", "targeting", "combat")
]

SIDES, SLOTS = 2, 16
CELLS, CELL = 20, 10  # along the map's side, and a cell's length
EDGE = CELLS * CELL - 1
PLACE = Struct(y=UInt(8), x=UInt(8))
