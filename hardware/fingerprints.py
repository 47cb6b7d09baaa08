"""Hashes that tell what a card or a cached file was built from. None depends on a path."""

import functools
import hashlib
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from fpga_gym_core import Design
from fpga_gym_hardware import sources
from fpga_gym_hardware.translated import in_verilog, staging_of
from fpga_gym_kit.cache import digest
from fpga_gym_kit.sources import with_includes

COMPILER = Path(find_spec("fpga_gym_compiler").origin).parent  # type: ignore[union-attr, arg-type]
"""Its folder. The built-in envs run without importing it."""


def fingerprint(design: Design) -> bytes:
    """A SHA-256 of the env's logic and layout."""
    design.require_language(["verilog"], "a card")
    hashes = [_template_hash(), *_hashes(in_verilog(design).sources, design.include_dirs)]
    if staging_of(design):  # in place of `lane.sv`
        hashes += _hashes(sources.STAGED_LANE)
    return hashlib.sha256(b"".join([_described(design), *hashes])).digest()


def build_key(design: Design) -> str:
    """It changes with the env's sources and with the compiler's.

    Rules in Python may read anything, so only their translation tells them apart. Our own read
    only our files, so they need not even import the compiler.
    """
    if getattr(design.rules, "__name__", "").startswith(f"{__package__}."):
        return _own_key(design)
    return digest([fingerprint(design).hex(), _compiler_digest()])


@functools.cache
def _own_key(design: Design) -> str:
    assert design.rules is not None
    what = repr(
        (design.name, design.rules.__name__, design.players, design.rewards, design.layouts())
    )
    return digest([what, _template_hash().hex(), _own_rules_digest(), _compiler_digest()])


def _hashes(files: Sequence[Path], include_dirs: Sequence[Path] = ()) -> list[bytes]:
    return [hashlib.sha256(text).digest() for text in with_includes(files, include_dirs).values()]


@functools.lru_cache(maxsize=64)
def _described(design: Design) -> bytes:
    return repr((sources.lane_defines(design), design.layouts())).encode()


@functools.cache
def _template_hash() -> bytes:
    """Read once, like the compiler: only an env's own files may change under a running process."""
    return b"".join(_hashes([*sources.library_files(), *sorted(sources.LANE.glob("*.sv"))]))


@functools.cache
def _own_rules_digest() -> str:
    return digest([], sorted(sources.ROOT.rglob("*.py")))


@functools.cache
def _compiler_digest() -> str:
    return digest([], sorted([*COMPILER.rglob("*.py"), *COMPILER.rglob("*.h")]))
