"""Stands in for an F2 instance: folders as sysfs has them, with Verilated wrappers behind BARs."""

import functools
import os
import threading
from unittest import mock

import numpy as np
from f2 import project

from fpga_gym_core.registry import registry
from fpga_gym_fpga import sim, verilate
from fpga_gym_fpga.f2.bar import Bar
from fpga_gym_fpga.rtl import Build, design_key
from fpga_gym_kit.cache import cached_file, digest

OURS = "1d0f:f0f6 fedc:4647"
BAR_BYTES = {"resource0": 64 << 20, "resource4": 1 << 30}  # the files are sparse


@functools.cache
def _library(design, build):
    """`sim`'s harness around shell.sv, which has the ports of `pipeline`."""
    tools = verilate.find_tools()
    boards = [*project.aws.BOARDS.glob("aws/*.*v*"), *project.aws.BOARDS.glob("common/*.sv")]
    files = [*sorted(boards), *sorted(project.STAND_IN.iterdir()), project.SHELL, verilate._HARNESS]

    def make(library):
        folder = library.parent
        written = project.written(design, build, folder / "project")
        options = ["--cc", "-O3", "--x-assign", "0", "--x-initial", "0", "-Wno-lint", "--Mdir", "."]
        options += ["--top-module", "shell", "--prefix", "Vpipeline", *project.options(written)]
        verilate._run([tools.verilator, *options, *project.sources(written), project.SHELL], folder)
        parts = [verilate._HARNESS, *sorted(folder.glob("*.cpp"))]
        (folder / "model.cpp").write_text(verilate._includes(parts))
        arguments = ["-O0", "-shared", "model.cpp", verilate._runtime(tools, False), "-o", library]
        verilate._compile(tools, False, arguments, folder)

    key = digest([design_key(design, build), verilate._tools_key(tools, False)], files)
    return cached_file(f"f2-{design.name}-{key}.so", make)


class Instance:
    def __init__(self, bus):
        self.bus, self.cards, self.mapped = bus, {}, []
        self.lock = threading.Lock()

    def plug(self, address, ids=OURS):
        """A device whose BARs are plain files."""
        (folder := self.bus / address).mkdir(parents=True)
        names = ("vendor", "device", "subsystem_vendor", "subsystem_device")
        for name, number in zip(names, ids.replace(":", " ").split(), strict=True):
            (folder / name).write_text(f"0x{number}\n")
        for which in ("current", "max"):
            (folder / f"{which}_link_speed").write_text("16.0 GT/s PCIe\n")
            (folder / f"{which}_link_width").write_text("8\n")
        for name, size in BAR_BYTES.items():
            (folder / name).touch()
            os.truncate(folder / name, size)
        return folder

    def load(self, address, env_id="CartPole-v1", network=(2,)):
        """A card that holds an image of ours."""
        design, build = registry().envs[env_id].env.design, Build(bus_bits=512, network=network)
        with mock.patch.object(sim, "simulator", return_value=_library(design, build)):
            self.cards[address] = sim.VerilatorLink(design, build)
        return self.plug(address)

    def bar(self, path, size):
        self.mapped.append(path)
        return LiveBar(path, size, self)


class LiveBar(Bar):
    """The real mapping of a plain file, which cannot tell that it is being used. So this fills the
    file from the card before each load, and sends the card what each store has put there."""

    def __init__(self, path, size, instance):
        super().__init__(path, size)
        self._instance, self._address = instance, path.parent.name
        self._is_registers = path.name == "resource0"

    def load(self, offset):
        with self._instance.lock:
            self._fill(offset, 4)
            return super().load(offset)

    def read(self, offset, out):
        with self._instance.lock:
            self._fill(offset, out.size)
            super().read(offset, out)

    def store(self, offset, value):
        with self._instance.lock:
            super().store(offset, value)
            self._send(offset, 4)

    def write(self, offset, data):
        with self._instance.lock:
            super().write(offset, data)
            self._send(offset, data.size)

    def _fill(self, offset, size):
        file, data = self.node.fileno(), np.full(size, 0xFF, np.uint8)  # if the card has gone
        if (card := self._instance.cards.get(self._address)) and self._is_registers:
            data.view("<u4")[0] = card.read_register(offset)
        elif card:
            card.read_block(offset, data)
        os.pwrite(file, data, offset)

    def _send(self, offset, size):
        data = np.frombuffer(os.pread(self.node.fileno(), size, offset), np.uint8)
        if (card := self._instance.cards.get(self._address)) and self._is_registers:
            card.write_register(offset, int(data.view("<u4")[0]))
        elif card:
            card.write_block(offset, data)
