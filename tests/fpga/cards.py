"""Simulated cards for tests. Each pair of a design and a build costs a compilation."""

import numpy as np
from fpga.odd import TINY, settings

from fpga_gym_core import Op, Request
from fpga_gym_fpga.card import Card
from fpga_gym_fpga.rtl import Build
from fpga_gym_fpga.sim import VerilatorLink

EIGHT_UNITS = Build(units=8, lanes=448)
ONE_TILE = Build(lanes=64, bus_bits=512, clock_mhz=250)
TWO_UNITS = Build(units=2, lanes=192, bus_bits=256)


def new_card(design=TINY, build=EIGHT_UNITS):
    return Card(VerilatorLink(design, build), "sim")


def started(card, count, seed=0):
    """Lanes of TINY in their first episode."""
    lanes = card.open(Request(TINY, count))
    lanes.seed(np.arange(count, dtype=np.uint64) + seed, None)
    lanes.run(Op.RESET, settings(TINY), None, None)
    return lanes
