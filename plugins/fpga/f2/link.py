"""The link to an F2 card: the processor's own loads and stores, with no driver between."""

import contextlib
from pathlib import Path

from fpga_gym_fpga.f2.bar import Bar
from fpga_gym_fpga.f2.window import BAR_BYTES, Window
from fpga_gym_fpga.link import REGISTER_BYTES, Bytes, checked_register


class F2Link:
    """The card of that folder in sysfs: its BAR0 for registers, and its BAR4 for blocks."""

    def __init__(self, folder: Path, runs_on: str) -> None:
        self.folder, self.runs_on = folder, runs_on
        with contextlib.ExitStack() as stack:

            def mapped(name: str, size: int) -> Bar:
                return stack.enter_context(contextlib.closing(Bar(folder / name, size)))

            self._registers = mapped("resource0", REGISTER_BYTES)
            self._window = Window(mapped("resource4", BAR_BYTES), self, runs_on)
            self._bars = stack.pop_all()
        self.user = self._registers.node

    def read_register(self, address: int) -> int:
        return self._registers.load(checked_register(address))

    def write_register(self, address: int, value: int) -> None:
        self._registers.store(checked_register(address), value)

    def read_block(self, address: int, out: Bytes) -> None:
        self._window.read(address, out)

    def write_block(self, address: int, data: Bytes) -> None:
        self._window.write(address, data)

    def close(self) -> None:
        self._bars.close()
