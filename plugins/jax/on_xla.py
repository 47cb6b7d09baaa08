"""Runs a command in `jax.numpy`: `lane.sv`, one of its modules at a time.

XLA is slower on that module whole, to compile and to run: see benchmarks/whole_lane.py.
"""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from fpga_gym_compiler.jax import run_listing, run_routine
from fpga_gym_compiler.words import Listing, listed
from fpga_gym_core import RNG_WORDS, DeviceUnavailableError, Field, Op, records
from fpga_gym_hardware.programs import element_bits, find_programs
from fpga_gym_jax.command import Command, Given, Outcome, lane_types
from fpga_gym_jax.stirring import stirring

Words = list[Array]

MOST_CPU_OPERATIONS = 8000

_YES = [np.int32(1)]


def run(command: Command, given: Given, *, on_cpu: bool) -> Outcome:
    is_compiled = not jax.config.values["jax_disable_jit"]
    lane = _Lane(command, given, fenced=on_cpu and is_compiled)
    words = _signed(given.lanes)
    if given.keys is not None:
        words = _stirred(words, given.keys) if words else lane.seed(given.keys)

    tally = lane.empty_tally
    if command.op is Op.RESET:
        words = lane.reset(words, np.True_)
    if given.actions is not None:
        # A lane that had ended holds still, and shows only its new episode.
        words, tally = lane.step(words, given.actions, given.mask)
    reward, terminated, truncated = lane.report(tally)
    columns = final_columns = lane.observe(words)
    if command.op is Op.STEP_THEN_RESET:
        words = lane.reset(words, lane.has_ended(words))
        columns = lane.observe(words)
        final_columns = finals(terminated | truncated, final_columns, columns)
    reward = lane.alarmed(words, reward)
    return Outcome(tuple(words), reward, terminated, truncated, columns, final_columns)


def finals(done: Array, ended: Sequence[Array], columns: Sequence[Array]) -> tuple[Array, ...]:
    """Rows from `ended` for the lanes that are done, and from `columns` for the rest."""
    return tuple(
        jnp.where(lax.broadcast_in_dim(done, rows.shape, range(done.ndim)), last, rows)
        for last, rows in zip(ended, columns, strict=True)
    )


def _stirred(lane: Words, keys: Array) -> Words:
    inputs = {"key": _signed([keys[..., 0], keys[..., 1]]), "rng": lane}
    return [*run_listing(listed(stirring()), inputs)["rng"], *lane[RNG_WORDS:]]


class _Lane:
    """The template's lane modules, on words in the lanes' shape. A lane's memory follows its words.

    XLA's CPU compiler fuses without bound, and the fused code computes a shared value anew for each
    use. `fenced` puts each module in a branch that is always taken, which fusion cannot cross.
    """

    def __init__(self, command: Command, given: Given, fenced: bool) -> None:
        self._fenced = fenced
        self._command, self._design, self._shape = command, command.design, given.shape
        self._programs = find_programs(command.design)
        size = sum(max(len(it.steps) for it in each.segments) for each in self._programs.values())
        if fenced and size > MOST_CPU_OPERATIONS:
            raise DeviceUnavailableError(
                f"{command.design.name} has {size:,} operations, and XLA takes too long to compile "
                f"over {MOST_CPU_OPERATIONS:,} for a CPU. Leave out kernel=False."
            )
        self._settings = list(np.frombuffer(command.settings, "<i4"))
        for place, word in zip(command.design.own_words, _signed(given.options), strict=True):
            self._settings[place] = word
        tally_words = len(self._programs["lane_tick"].outputs["tally_next"])
        self.empty_tally = [jnp.zeros(self._shape, np.int32)] * tally_words

    def seed(self, keys: Array) -> Words:
        seed, blank = _signed([keys[..., 1], keys[..., 0]]), [np.int32(0)]
        _, *memory = lane_types(self._design, self._shape)[self._design.register_words - 1 :]
        lane = blank * self._design.register_words + [
            jnp.zeros(it.shape, np.int32) for it in memory
        ]
        return self._run("lane_seed", enable=_YES, seed=seed, lane=lane)["lane_next"]

    def reset(self, lane: Words, chosen: Any) -> Words:
        return self._run("lane_reset", enable=_signed([chosen]), lane=lane)["lane_next"]

    def step(self, lane: Words, actions: Array, mask: Array | None) -> tuple[Words, Words]:
        action, enable = self._packed(actions), _YES if mask is None else _signed([mask])

        def tick(_: Any, carry: tuple[Words, Words]) -> tuple[Words, Words]:
            after = self._run(
                "lane_tick", enable=enable, action=action, lane=carry[0], tally=carry[1]
            )
            return after["lane_next"], after["tally_next"]

        ticks, start = self._command.frame_skip, (lane, self.empty_tally)
        return lax.fori_loop(0, ticks, tick, start, unroll=ticks == 1)  # type: ignore[no-any-return]

    def has_ended(self, lane: Words) -> Array:
        word, bit = divmod(self._design.lane.starts()["ended"], 32)
        return lane[word] >> bit & 1

    def report(self, tally: Words) -> tuple[Array, Array, Array]:
        report = self._run("lane_report", tally=tally)
        rewards = lax.bitcast_convert_type(jnp.stack(report["reward"], -1), np.float32)
        reward = rewards.reshape(*self._shape, *self._design.reward_shape)
        return reward, report["terminated"][0] != 0, report["truncated"][0] != 0

    def alarmed(self, lane: Words, reward: Array) -> Array:
        (alarm,) = self._run("lane_fault", lane=lane)["alarm"]
        alarm = lax.broadcast_in_dim(alarm, reward.shape, range(alarm.ndim))
        return jnp.where(alarm != 0, lax.bitcast_convert_type(alarm, np.float32), reward)

    def observe(self, lane: Words) -> tuple[Array, ...]:
        seen = self._run("lane_observe", lane=lane)
        return tuple(self._unpacked(column, seen[column.name]) for column in self._design.columns)

    def _run(self, module: str, **inputs: Any) -> dict[str, Words]:
        memory = inputs.get("lane", [])[self._design.register_words :]
        inputs |= {"settings": self._settings, "memory": memory[0] if memory else None}
        outputs, after = run_routine(self._programs[module], inputs, self._computed)
        if memory and "lane_next" in outputs:
            outputs["lane_next"].append(after)
        return outputs

    def _computed(self, listing: Listing, inputs: dict[str, Any]) -> dict[str, Words]:
        def compute() -> Any:
            outputs = run_listing(listing, inputs)
            return jax.tree.map(lambda word: jnp.broadcast_to(word, self._shape), outputs)

        if not self._fenced:
            return compute()  # type: ignore[no-any-return]
        zeros = {k: [jnp.zeros(self._shape, np.int32)] * len(v) for k, v in listing.outputs.items()}
        return lax.cond(lax.optimization_barrier(np.True_), compute, lambda: zeros)  # type: ignore[no-any-return]

    def _packed(self, actions: Array) -> Words:
        field = self._design.action_field
        if field.scalar.is_float:
            actions = lax.bitcast_convert_type(actions, np.uint32)
        elements = actions.reshape(*self._shape, field.offsets.size).astype(np.uint64)
        elements &= np.uint64(2**field.scalar.bits - 1)
        words = [jnp.zeros(self._shape, np.uint64)] * (
            records.word_count(self._design.action.bits) + 1
        )
        for number, offset in enumerate(field.offsets.ravel().tolist()):
            word, bit = divmod(offset, 32)
            placed = elements[..., number] << bit
            words[word], words[word + 1] = words[word] | placed, words[word + 1] | placed >> 32
        return _signed(words[:-1])

    def _unpacked(self, column: Field, words: Words) -> Array:
        width, stacked = element_bits(column), jnp.stack(words, -1)
        if width == 64:
            low = stacked[..., ::2].astype(np.uint32).astype(np.int64)
            elements = stacked[..., 1::2].astype(np.int64) << 32 | low
        else:
            at_top = stacked[..., None] << np.arange(32 - width, -1, -width, dtype=np.int32)
            elements = (at_top if column.scalar.signed else at_top.astype(np.uint32)) >> 32 - width
        elements = elements.reshape(*self._shape, -1)[..., : column.offsets.size]
        if column.scalar.is_float:
            elements = lax.bitcast_convert_type(elements, column.dtype)
        return elements.astype(column.dtype).reshape(*self._shape, *column.shape)


def _signed(words: Sequence[Any]) -> Words:
    return [lax.convert_element_type(word, np.int32) for word in words]
