"""Builds what the built-in envs need on `cpu`, on `cuda` and in JAX. The package's build runs this.

python -m fpga_gym_tools.prebuild FOLDER_FOR_PROGRAMS FOLDER_FOR_CPU FOLDER_FOR_JAX ISA...
"""

import gc
import shutil
import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

from fpga_gym_cpu.generate import kernel_source
from fpga_gym_cpu.hosts import build_host, host_name
from fpga_gym_cpu.kernels import kernel_name, player_name, source_name
from fpga_gym_cpu.player.structs import player_source
from fpga_gym_cpu.toolchain import ISAS, compile_c
from fpga_gym_hardware.netlists import stage_netlists
from fpga_gym_hardware.plugin import fpga_gym_envs
from fpga_gym_hardware.programs import programs_name, stored_programs
from fpga_gym_jax.handler import GPU_ISA, gpu_handler_source, handler_source

DESIGNS = {d.name: d for env in fpga_gym_envs() for d in (env.design, *env.other_designs)}


def _store(name: str, for_programs: Path, for_cpu: Path) -> str:
    """Writes a design's programs and its C, which it returns.

    It goes by name, since a module of rules cannot be sent to another process.
    """
    gc.collect()  # of the last design. To look for cycles all along takes a sixth of the time
    design = DESIGNS[name]
    netlists = stage_netlists(design)
    (for_programs / programs_name(design)).write_bytes(stored_programs(design, netlists))
    source = kernel_source(design, netlists)
    (for_cpu / source_name(design)).write_text(source)
    return source


def prebuild(for_programs: Path, for_cpu: Path, for_jax: Path, isas: Sequence[str]) -> None:
    for folder in (for_programs, for_cpu, for_jax):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
    with ProcessPoolExecutor(initializer=gc.disable) as pool:
        slowest_first = sorted(DESIGNS.values(), key=lambda design: -design.state.bits)
        stored = {pool.submit(_store, d.name, for_programs, for_cpu): d for d in slowest_first}
        builds = [
            pool.submit(compile_c, c.result(), ISAS[isa], for_cpu / kernel_name(stored[c], isa))
            for c in as_completed(stored)
            for isa in isas
        ]
        builds += [
            pool.submit(compile_c, player_source(), ISAS[isa], for_cpu / player_name(isa))
            for isa in isas
        ]
        handlers = [(gpu_handler_source(), GPU_ISA), *((handler_source(), isa) for isa in isas)]
        builds += [pool.submit(build_host, *one, for_jax / host_name(*one)) for one in handlers]
    for build in builds:
        build.result()


if __name__ == "__main__":
    programs, cpu, jax, *chosen = sys.argv[1:]
    prebuild(Path(programs), Path(cpu), Path(jax), chosen)
