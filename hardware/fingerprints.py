"""Hashes that tell what a card or a cached file was built from. None depends on a path."""

import functools
import hashlib
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path

from fpga_gym_core import Design
from fpga_gym_hardware import sources
from fpga_gym_hardware.translated import in_verilog
from fpga_gym_kit.cache import digest
from fpga_gym_kit.sources import with_includes

COMPILER = Path(find_spec("fpga_gym_compiler").origin).parent  # type: ignore[union-attr, arg-type]
"""Its folder. The built-in envs run without importing it."""

# The hashes of the library's files and of the lane's, as protocol 1 was released with them. They
# may stay for as long as today's files compute the same, and so may the cards built from them.
_RELEASED_LIBRARY = """
    6dee1044d55ebbe20aeabc5f5bdc59d04ade39df0b028f36fba16f68a6570bb6
    efcaab3a01b057e8a25e72dfd6373957343a1e17ed86cfceea1f01bd8a93ec86
    7f85d857829d083d2c582590ca4fa3e218f3f4c574c6b4a5bab9f2c773569fb4
    3b822cdf615cbc16fe83d0fe0ae59e958f0d88d7eea45f048f53de942212160b
    403e5b38aecc2af790bd97a1af89ac509f81c858d5e50f84645fdf5af81b2897
    401f0fab3d8161f4200c4aa856eafdd92a6dd466a3a1d7577ecd885d39496339
    3168798368c2e85c911e39d1d06f11a7b9ea05110623439ce8de5a2e5a2d2a6e"""
_RELEASED_LANE = """
    b142d5e6aaf1543932498eaa7927777739d116506fefe6deadd24e6c57ebef1b
    09a2d8d851a21f5f318a6a57a58ee18380704390bdc9486e28d9b82fc81bf6c7
    ed12004a7ffddcb27aef7ac945149bd351cc84d437efc5157ec678e6253d74b8
    09f5c3f1413aaf5194fc75e2e1df80916219bc04b49a9fb3c185115511c2a6f5
    321ccc07fa865318a95966d977c49ecc515e8e54e565fdb7d3be113a8cb7aa1b
    e9bbd7ac277e829713515319ea5144bfe120fb1e806d94be0285cbdd85aad792"""


def fingerprint(design: Design) -> bytes:
    """A SHA-256 of the env's logic and layout."""
    design.require_language(["verilog"], "a card")
    hashes = [_template_hash(), *_hashes(in_verilog(design).sources, design.include_dirs)]
    return hashlib.sha256(b"".join([_described(sources.lane_defines, design), *hashes])).digest()


def released_fingerprint(design: Design) -> bytes:
    """What a card says that was built from the same env by the first release."""
    library = sources.library_files()
    own = _hashes([*library, *design.sources], design.include_dirs)[len(library) :]
    hashes = [bytes.fromhex(_RELEASED_LIBRARY), *own, bytes.fromhex(_RELEASED_LANE)]
    return hashlib.sha256(b"".join([_described(sources.env_defines, design), *hashes])).digest()


def build_key(design: Design) -> str:
    """It changes with the env's sources and with the compiler's.

    Rules in Python may read anything, so only their translation tells them apart. Our own read
    only our files, which spares every process that time.
    """
    if getattr(design.rules, "__name__", "").startswith(f"{__package__}."):
        what = repr((design.name, design.rules.__name__, design.players, design.layouts()))
        return digest([what, _template_hash().hex(), _own_rules_digest(), _compiler_digest()])
    return digest([fingerprint(design).hex(), _compiler_digest()])


def _hashes(files: Sequence[Path], include_dirs: Sequence[Path] = ()) -> list[bytes]:
    return [hashlib.sha256(text).digest() for text in with_includes(files, include_dirs).values()]


@functools.lru_cache(maxsize=64)
def _described(defines: Callable[[Design], object], design: Design) -> bytes:
    return repr((defines(design), design.layouts())).encode()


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
