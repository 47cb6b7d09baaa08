"""Builds handler.h, which runs a `cpu` kernel on XLA's buffers. This imports no JAX."""

from pathlib import Path

from fpga_gym_compiler.c import c_function
from fpga_gym_cpu.hosts import build_host, host_name
from fpga_gym_jax.builds import found
from fpga_gym_jax.stirring import stirring


def find_handler(isa: str) -> Path:
    source = handler_source()
    return found(host_name(source, isa), lambda library: build_host(source, isa, library))


def handler_source() -> str:
    headers = (Path(__file__).with_name(name).read_text() for name in ("xla.h", "handler.h"))
    return "\n".join([c_function("stirring", stirring()).text, *headers])
