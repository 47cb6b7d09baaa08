"""Builds the built-in envs' kernels into the folder given. The package's build runs this."""

import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fpga_gym_core import Design
from fpga_gym_cpu.generate import kernel_source
from fpga_gym_cpu.kernels import kernel_name
from fpga_gym_cpu.toolchain import ISAS, compile_c
from fpga_gym_hardware.plugin import fpga_gym_envs


def prebuild(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    designs: list[Design] = list({env.design: None for env in fpga_gym_envs()})
    with ThreadPoolExecutor() as pool:
        builds = [
            pool.submit(compile_c, source, flags, folder / kernel_name(design, isa))
            for design, source in zip(designs, pool.map(kernel_source, designs), strict=True)
            for isa, flags in ISAS.items()
        ]
    for build in builds:
        build.result()


if __name__ == "__main__":
    prebuild(Path(sys.argv[1]))
