"""Builds handler.h, which runs a `cpu` kernel on XLA's buffers. This imports no JAX."""

from functools import partial
from pathlib import Path

from fpga_gym_compiler.c import c_function
from fpga_gym_cpu.hosts import build_host, host_name
from fpga_gym_jax.programs import PREBUILT
from fpga_gym_jax.stirring import stirring
from fpga_gym_kit.cache import cached_file


def find_handler(isa: str) -> Path:
    source = handler_source()
    return cached_file(host_name(source, isa), partial(build_host, source, isa), PREBUILT)


def handler_source() -> str:
    headers = (Path(__file__).with_name(name).read_text() for name in ("xla.h", "handler.h"))
    return "\n".join([c_function("stirring", stirring()).text, *headers])
