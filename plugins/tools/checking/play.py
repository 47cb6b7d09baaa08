"""Random play, step by step, and how a step that went wrong is shown."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from fpga_gym.conformance import ConformanceError
from fpga_gym_core import Batch, DesignError, Snapshot
from fpga_gym_kit.sampling import RandomPlay, masks_of

Fields = dict[str, Any]


class Step(NamedTuple):
    """One call on a batch. A lane that had ended before it is reset, as all are in step 0."""

    number: int
    before: Snapshot
    actions: NDArray[Any]
    after: Snapshot
    outcome: Fields  # the new state, the columns, the reward and the flags, by name

    @property
    def resets(self) -> NDArray[np.bool_]:
        return self.before.lanes["ended"]

    def clock(self, lane: int) -> Fields:
        """The ports that tell a tick the time."""
        limit = max(self.before.options["max_episode_steps"], 0)
        return {"elapsed": int(self.before.lanes["elapsed"][lane]), "time_limit": limit}


def play(batch: Batch, calls: int) -> Iterator[Step]:
    """From a fresh batch. The actions depend only on the space, the batch's size and the masks."""
    sample = RandomPlay(batch_space(batch.core.action_space(), batch.num_envs), 0, strays=True)
    before = batch.snapshot()
    for number in range(calls):
        actions = sample(masks_of(batch) if number else None)
        try:
            results = batch.step_or_reset(actions) if number else batch.reset()
        except DesignError as error:
            after = batch.snapshot()
            lane = int(after.lanes["elapsed"].argmax())  # which a lane that has stopped has most of
            where = situation(Step(number, before, actions, after, {}), lane)
            raise DesignError(f"{error}\nSuch a fault came at {where}") from None
        after = batch.snapshot()
        outcome = {f"next.{name}": values for name, values in after.state.items()}
        outcome |= {name: getattr(results, name) for name in ("reward", "terminated", "truncated")}
        for column, values in zip(batch.core.signature.columns, results.columns, strict=True):
            outcome[column.name] = values
        yield Step(number, before, actions, after, outcome)
        before = after


def mismatch(
    step: Step, lane: int, names: tuple[str, str], differing: Mapping[str, tuple[Any, Any]]
) -> ConformanceError:
    """`differing` has, for each field, the values that the two `names` gave this lane."""
    lines = [f"{names[0]} and {names[1]} first differ at {situation(step, lane)}"]
    for name, pair in differing.items():
        one, other = map(np.asarray, pair)
        if one.shape == other.shape and one.size > 8:  # too long to read: the first that differs
            index = np.unravel_index(np.argmax(one != other), one.shape)
            name, one, other = f"{name}{[int(i) for i in index]}", one[index], other[index]
        lines.append(f"  {name}: {shown(one)} from {names[0]}, {shown(other)} from {names[1]}")
    return ConformanceError("\n".join(lines))


def situation(step: Step, lane: int) -> str:
    state = ", ".join(
        f"{name} = {shown(values[lane])}" for name, values in step.before.state.items()
    )
    cause = "a reset" if step.resets[lane] else f"action {shown(step.actions[lane])}"
    return f"step {step.number}, in lane {lane}, on {cause} from the state {state}"


def shown(value: Any) -> str:
    numbers: Any = {"float_kind": "{:.9g}".format}
    text = np.array2string(np.asarray(value), separator=", ", threshold=16, formatter=numbers)
    return " ".join(text.split())


def compare_devices(batch: Batch, other: Batch, calls: int) -> None:
    """Bit for bit, in the state as well, so that a fault shows before any observation has it."""
    for ours, theirs in zip(play(batch, calls), play(other, calls), strict=True):
        one, two = (step.outcome | step.after.lanes for step in (ours, theirs))
        if all(one[name].tobytes() == two[name].tobytes() for name in one):
            continue
        for lane in range(batch.num_envs):
            pairs = {name: (one[name][lane], two[name][lane]) for name in one}
            if wrong := {n: (a, b) for n, (a, b) in pairs.items() if a.tobytes() != b.tobytes()}:
                raise mismatch(ours, lane, (batch.runs_on, other.runs_on), wrong)


def check_observations(batch: Batch, calls: int) -> None:
    """Gymnasium's checker sees only a few steps, and a space is usually left late in an episode."""
    space = batch_space(batch.core.observation_space(), batch.num_envs)
    one_space = batch.core.observation_space()
    for step in play(batch, calls):
        columns = [step.outcome[column.name] for column in batch.core.signature.columns]
        if batch.reader.observation(columns) in space:
            continue
        for lane in range(batch.num_envs):
            seen = batch.reader.observation([column[lane] for column in columns])
            if seen not in one_space:
                raise ConformanceError(
                    f"the observation {seen} is outside {one_space} at {situation(step, lane)}"
                )
