"""What the player is told, stated once for ctypes and for C."""

import ctypes
import functools
import itertools
from collections.abc import Sequence
from ctypes import c_float, c_int32, c_int64, c_void_p
from typing import Any, Self

import numpy as np

from fpga_gym_core import RNG_WORDS, Playouts, network

_C_TYPES = {c_int32: "int32_t ", c_int64: "int64_t ", c_float: "float ", c_void_p: "void *"}


class _Struct(ctypes.Structure):
    def point(self, **targets: Any) -> Self:
        """Sets pointers to arrays, which then live as long as this does."""
        self.targets = targets
        for name, target in targets.items():
            is_numpy = isinstance(target, np.ndarray)
            setattr(self, name, target.ctypes.data if is_numpy else ctypes.addressof(target))
        return self


def _members(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Element(_Struct):
    """Where an element is among the words of `lane_observe`, and its `Inputs`."""

    _fields_ = [*_members(c_int32, "bit bits is_signed is_float low high row"), ("scale", c_float)]


class Layer(_Struct):
    """Its inputs come in pairs, and its outputs are padded to an even number."""

    _fields_ = _members(c_int32, "pairs outputs activation is_guarded")


class Seat(_Struct):
    """Four arrays of Element, one of Layer, and two with a row for each member.

    An input that is scaled to less than `safe_size` is within every guard.
    """

    _fields_ = [
        *_members(c_void_p, "numbers hot flags guards layers words rows"),
        *_members(c_int32, "number_count hot_count flag_count layer_count outputs is_continuous"),
        *_members(c_int32, "is_shared may_fuse word_count row_count row_width widest"),
        *_members(c_int32, "mask_bit mask_stride guard_count safe_size"),
    ]


class Job(_Struct):
    """Threads share `taken` and `done`, which count episodes, and watch `stopped`.

    Where the seats take turns, `turn` is the one Element that says whose it is. Else it is NULL.
    `own` is a row of `Design.own_words`, or with `varies` one for each episode of a member.
    A value that one of a seat's guards refuses stops the job, and is kept as `stray`. For a
    saturated ReLU, `stray_guard` is -1.
    """

    _fields_ = [
        *_members(c_void_p, "vectors settings own seats turn seeds returns lengths"),
        *_members(c_int32, "lane_words seen_words action_count players seat_count stopped"),
        *_members(c_int32, "own_words memory_words varies has_strayed stray_seat stray_guard"),
        ("stray", c_float),
        *_members(c_int64, "episodes total taken done"),
    ]


class Outing(_Struct):
    """The core's `Playouts`. Threads share `taken`, which counts roots, and watch `stopped`."""

    _fields_ = [
        *_members(c_void_p, "vectors settings own seat guide roots"),
        *_members(c_int32, "lane_words seen_words action_count players seat_count stopped"),
        *_members(c_int32, "own_words memory_words player_word horizon alarm"),
        ("discount", c_float),
        *_members(c_int64, "total taken"),
    ]


def array(items: Sequence[_Struct]) -> Any:
    """A C array of copies, which keeps alive what they point to."""
    copies = ((type(items[0]) if items else Element) * len(items))(*items)
    copies.originals = items  # type: ignore[attr-defined]
    return copies


@functools.cache
def player_source() -> str:
    """The whole player."""
    knots = network.TANH_KNOTS
    macros = {
        **{name: getattr(network, name) for name in ("MOST", "ONE", "TANH_STEP")},
        **{activation.name: activation.value for activation in network.Activation},
        **network.LUCK_MACROS,
        "RNG_WORDS": RNG_WORDS,
        "TANH_KNOTS": ", ".join(map(str, knots)),
        "TANH_SEGMENTS": ", ".join(str(a | b - a << 16) for a, b in itertools.pairwise(knots)),
    }
    lines = ["#include <stdint.h>", *(f"#define {name} {value}" for name, value in macros.items())]
    for struct in (Element, Layer, Seat, Job, Outing):
        members = " ".join(f"{_C_TYPES[kind]}{name};" for name, kind, *_ in struct._fields_)
        lines.append(f"struct {struct.__name__.lower()} {{ {members} }};")
    return "\n".join([*lines, Playouts.header.read_text(), '#include "../player/playouts.h"\n'])
