"""Plays trials and a search's playouts on the CPU.

One library serves every env and network, which are data to it.
"""

import ctypes
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core import Design, DeviceUnavailableError, Playouts, Records, Trial
from fpga_gym_cpu.layout import column_starts, element_bits
from fpga_gym_cpu.player import structs
from fpga_gym_cpu.player.seats import pack_seat, pack_turn

_LANES_PER_THREAD = 64  # as many as the widest vectors play at once


def can_play(trial: Trial) -> bool:
    """Whether each element that a network takes fits one word."""
    columns = {column for seat in trial.seats for column in seat.elements[:, 0].tolist()}
    scalars = (trial.design.columns[column].scalar for column in columns)
    return all(one.bits <= (32 if one.signed or one.is_float else 31) for one in scalars)


def can_play_out(design: Design) -> bool:
    """Whether each flag of any action mask is 0 or 1 in a byte."""
    if design.mask_column is None:
        return True
    mask = design.columns[design.mask_column]
    return mask.scalar.limits == (0, 1) and mask.dtype.itemsize == 1


def play(trial: Trial, kernel: Path, player: Path, threads: int) -> None:
    design, (members, episodes) = trial.design, trial.lengths.shape
    job = structs.Job(
        **_env(design, kernel),
        seat_count=len(trial.seats),
        episodes=episodes,
        total=members * episodes,
        varies=trial.lane_settings is not None,
    ).point(
        settings=np.frombuffer(trial.settings, np.int32).copy(),
        own=_own(design, trial.settings if trial.lane_settings is None else trial.lane_settings),
        seats=structs.array([pack_seat(design, seat) for seat in trial.seats]),
        seeds=trial.seeds,
        returns=trial.returns,
        lengths=trial.lengths,
        **({"turn": pack_turn(design)} if design.turns and len(trial.seats) > 1 else {}),
    )
    if not _share_out(player, "play", job, kernel, threads, lambda: trial.progress(job.done)):
        raise DeviceUnavailableError("there is no memory for the networks")
    if job.has_strayed:
        net = trial.seats[job.stray_seat].network
        if job.stray_guard < 0:
            raise net.saturation()
        raise net.inputs.refusal(net.inputs.guarded[job.stray_guard], job.stray)


def play_out(playouts: Playouts, kernel: Path, player: Path, threads: int) -> NDArray[np.float32]:
    """Returns the reward of a lane whose rules went wrong, which stops them all, or else 0."""
    design = playouts.design
    starts, seat = column_starts(design), structs.Seat(outputs=playouts.actions)
    if (mask := design.mask_column) is not None:
        seat.mask_bit, seat.mask_stride = 32 * starts[mask], element_bits(design.columns[mask])
    job = structs.Outing(
        **_env(design, kernel),
        seat_count=2 if playouts.has_turns else 1,
        player_word=starts[design.column_named("info.player") or 0],
        horizon=playouts.horizon,
        discount=playouts.discount,
        total=len(playouts.roots),
    ).point(
        settings=np.frombuffer(playouts.settings, np.int32).copy(),
        own=_own(design, playouts.settings),
        seat=seat,
        guide=playouts.guide,
        roots=np.ascontiguousarray(playouts.roots),
    )
    if not _share_out(player, "play_out", job, kernel, threads, lambda: None):
        raise DeviceUnavailableError("there is no memory for the trees")
    return np.array([job.alarm], np.int32).view(np.float32)


def _own(design: Design, settings: bytes | Records) -> Records:
    rows = np.frombuffer(settings, np.uint32)[None] if isinstance(settings, bytes) else settings
    return rows.take(design.own_words, axis=1)


def _env(design: Design, kernel: Path) -> dict[str, int]:
    """What both kinds of job say of the env."""
    return {
        "vectors": ctypes.addressof(ctypes.c_char.in_dll(_load(kernel), "fpga_gym_vectors")),
        "lane_words": design.lane_words,
        "memory_words": design.memory_words,
        "own_words": len(design.own_words),
        "seen_words": column_starts(design)[-1],
        "action_count": design.action_field.offsets.size,
        "players": design.players,
    }


def _share_out(
    player: Path, work: str, job: Any, kernel: Path, threads: int, meanwhile: Callable[[], None]
) -> bool:
    """Whether every thread had the memory. An exception, such as Ctrl-C's, stops them all."""
    from fpga_gym_cpu._native import share_out  # the package's build has no extension to import

    function, address = ctypes.c_size_t.from_buffer(_load(player)[work]), ctypes.addressof(job)
    count = min(threads, -(-job.total // _LANES_PER_THREAD))
    stack = ctypes.c_size_t.in_dll(_load(kernel), "fpga_gym_stack_bytes").value
    stopped = address + type(job).stopped.offset
    return share_out(function.value, address, stopped, count, stack, meanwhile)


@functools.cache
def _load(path: Path) -> ctypes.CDLL:
    return ctypes.CDLL(str(path.absolute()))
