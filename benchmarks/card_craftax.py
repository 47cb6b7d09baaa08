"""Craftax-Classic on each board: the size that fits, its clocks in simulation, and its speed.

Yosys counts a unit for each board and each observation, which takes minutes.
"""

import argparse

from support.card import count, projected

from fpga_gym_core import Configuration
from fpga_gym_core.registry import registry
from fpga_gym_fpga.project import sizing
from fpga_gym_fpga.project.board import Board, board_names, load_board
from fpga_gym_fpga.rtl import Build

ENV = "Craftax-Classic-Symbolic-v1"
COMMANDS, WARM_UP = 10, 1000


def row(board: Board, obs_type: str) -> str:
    design = Configuration(*registry().envs[ENV], {"obs_type": obs_type}).core.design
    base = Build(bus_bits=board.link.bus_bits, clock_mhz=board.clock_mhz)
    try:
        build, used = sizing.size(design, board, base, None, None)
    except sizing.NoFitError as error:
        return str(error)
    counts = count(build, ENV, COMMANDS, WARM_UP, obs_type=obs_type)
    shares = (f"{used[it] / board.capacity[it]:.0%}" for it in ("lut", "dsp", "bram"))
    return (
        f"{build.units} | {build.lanes:,} | {' | '.join(shares)} | {counts.latency} "
        f"| {counts.clocks_per_step:.0f} | {counts.bytes_per_step:,.0f} "
        f"| {projected(counts, board)[0] / 1e6:.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--boards", nargs="+", default=board_names())
    parser.add_argument("--obs-types", nargs="+", default=["compact", "floats"])
    arguments = parser.parse_args()
    print("| Observation | Board | Units | Lanes | LUT | DSP | BRAM | Latency ", end="")
    print("| Clocks/step | Bytes/step | M steps/s |\n" + "|---" * 11 + "|")
    for obs_type in arguments.obs_types:
        for name in arguments.boards:
            print(f"| {obs_type} | `{name}` | {row(load_board(name), obs_type)} |", flush=True)


if __name__ == "__main__":
    main()
