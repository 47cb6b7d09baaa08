"""Builds what runs a `cpu` kernel, or a `cuda` one, on XLA's buffers. This imports no JAX."""

import ctypes
import hashlib
from functools import partial
from pathlib import Path

from fpga_gym_compiler.c import c_function
from fpga_gym_core import RNG_WORDS
from fpga_gym_cpu.hosts import build_host, host_name
from fpga_gym_jax.stirring import next_hash
from fpga_gym_kit.cache import cached_file

GPU_ISA = "baseline"  # that handler computes nothing

_HERE = Path(__file__).parent


def load_handler(source: str, isa: str) -> ctypes.CDLL:
    build = partial(build_host, source, isa)
    return ctypes.CDLL(str(cached_file(host_name(source, isa), build, _HERE / "prebuilt")))


def remember(handler: ctypes.CDLL, name: str, kernel: object) -> int:
    """Returns the number by which the handler knows the kernel, in any process."""
    number = int.from_bytes(hashlib.sha256(name.encode()).digest()[:7])
    handler.remember.restype = ctypes.c_bool
    if not handler.remember(ctypes.c_uint64(number), kernel):
        raise MemoryError
    return number


def handler_source() -> str:
    hashing = c_function("next_hash", next_hash()).text
    return "\n".join([f"#define RNG_WORDS {RNG_WORDS}", hashing, _source("handler.h")])


def gpu_handler_source() -> str:
    return _source("gpu_handler.h")


def _source(name: str) -> str:
    return "\n".join((_HERE / header).read_text() for header in ("xla.h", "handling.h", name))
