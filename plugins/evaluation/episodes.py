"""`evaluate`: checks its arguments, makes a trial of them, and finds a device to play it."""

import dataclasses
import functools
import itertools
import reprlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from fpga_gym_core import (
    MAX_LANES,
    NO_LIMIT,
    Configuration,
    InvalidTypeError,
    InvalidValueError,
    Seat,
    Trial,
    checks,
    named_device,
    network,
    place,
    seeds,
)
from fpga_gym_core.registry import EnvName, registry
from fpga_gym_evaluation.policy import Policy
from fpga_gym_evaluation.quantise import random_network
from fpga_gym_evaluation.rehearsal import Play, rehearsal_of_trial, sample_of
from fpga_gym_evaluation.spaces import Actions, Observations, parts_of
from fpga_gym_evaluation.stepping import play_by_steps
from fpga_gym_kit import players
from fpga_gym_kit.progress import Progress

ENDLESS_TICKS = 200_000
"""Without a time limit, an episode this long is taken never to end."""

_WATCHED_EPISODES = 1024
_KEYWORDS = ("episodes", "seed", "runs_on", "threads", "progress")


class Episodes(NamedTuple):
    """The arrays are (episodes,), or (members, episodes) for a population.

    With several players, `returns` has a last axis for them.
    """

    returns: NDArray[np.float64]
    lengths: NDArray[np.int64]  # in steps
    runs_on: str


def evaluate(
    env_id: EnvName,
    policy: Policy | str | Sequence[Policy | str],
    episodes: int = 100,
    *,
    seed: seeds.Seed = None,
    runs_on: str | None = None,
    threads: int | None = None,
    progress: bool = True,
    **options: Any,
) -> Episodes:
    """Plays whole episodes, with the policy running on the device beside the env.

    `policy` is a `Policy` or "random", or a list of those with one for each player. Episode `i` is
    the first of a lane seeded with `lane_seeds(seed, episodes)[i]`, for every member of a
    population. A long run shows its progress, unless `progress` is False. The other keywords are
    those of `make_vec`, and a `per_lane` has a value for each episode.
    """
    (env, variant), address = registry().envs.resolve(env_id)
    known = [*Configuration.option_names(env), *_KEYWORDS]
    checks.keywords(variant.id, "keyword", options, known)
    episodes = checks.integer("episodes", episodes, 1, MAX_LANES)
    threads = checks.threads(threads)
    configuration = Configuration(env, variant, options)
    configuration.require_lanes(episodes)
    if (limits := configuration.per_lane.get("max_episode_steps")) is not None:
        good = limits.values != NO_LIMIT
        checks.elements("max_episode_steps", limits.values, good, "a limit", lanes=True)
    if is_endless := configuration.max_episode_steps == NO_LIMIT:
        configuration = configuration.replaced(options | {"max_episode_steps": ENDLESS_TICKS})
    policies = _policies(policy, configuration)
    seats = tuple(_seat(one, configuration, player) for player, one in enumerate(policies))
    members = _members(policies)

    shape = (members or 1, episodes)
    checks.memory("the results", 8 * shape[0] * episodes * (len(seats) + 1))
    returns, lengths = np.zeros((*shape, len(seats))), np.zeros(shape, np.int64)
    returns_shape = (*shape[not members :], *configuration.core.signature.reward_shape)
    with Progress(f"episodes of {variant.id}", lengths.size) as bar:
        reports = itertools.count(1)

        def report(done: int) -> None:
            # A search takes every episode, so it is made ever more rarely.
            if is_endless and next(reports).bit_count() == 1:
                _refuse_endless(lengths, configuration)
            if progress:
                bar.show(done)

        given = seeds.initial(seed, episodes), returns, lengths, report
        trial = Trial(
            configuration.core.design,
            configuration.settings,
            seats,
            *given,
            threads=threads,
            has_one_seed=not isinstance(seed, Sequence | np.ndarray),
        )
        play = functools.partial(_play, address)
        rehearsal = rehearsal_of_trial(trial, configuration, play)
        played = place(runs_on, variant.id, lambda on: play(trial, configuration, on), rehearsal)
    if is_endless:
        _refuse_endless(lengths, configuration)
    is_guarded = any(seat.network.guarded or seat.network.inputs.guarded for seat in seats)
    if is_guarded and not named_device(played.runs_on, trial.design)[0].heeds_guards:
        _watch_sample(trial, configuration, play)
    return Episodes(
        returns.reshape(returns_shape), lengths if members else lengths[0], played.runs_on
    )


def _play(address: str, trial: Trial, configuration: Configuration, runs_on: str) -> Episodes:
    device, index = named_device(runs_on, trial.design)
    view, space = configuration.core.view(), configuration.core.action_space()
    needs_host = bool((view and not view.is_selection) or np.any(getattr(space, "start", 0)))
    if configuration.per_lane:
        rows = configuration.lane_settings()
        trial = dataclasses.replace(trial, lane_settings=rows)
        needs_host |= not (device.evaluates_per_lane and configuration.fits_own_words(rows))
    played_on = None if needs_host else device.evaluate(dataclasses.replace(trial, index=index))
    played_on = played_on or play_by_steps(trial, address, configuration, runs_on)
    return Episodes(trial.returns, trial.lengths, played_on)


def _watch_sample(trial: Trial, configuration: Configuration, play: Play) -> None:
    """A card cannot tell that a guarded value left its range, so the CPU plays some again."""
    members = len(trial.lengths)
    episodes = -(-_WATCHED_EPISODES // members)
    fewer = configuration.part(slice(episodes))
    play(sample_of(trial, fewer.settings, members, episodes), fewer, "cpu")


def _policies(policy: Any, configuration: Configuration) -> list[Policy | None]:
    """One for each player, with None for random play."""
    count = configuration.core.signature.players
    if count > 1:
        players.require_several("evaluate", configuration)
    given = policy if isinstance(policy, list | tuple) else [policy] * count
    for one in given:
        if not isinstance(one, Policy) and not (isinstance(one, str) and one == "random"):
            raise InvalidTypeError(f'a policy is a Policy or "random", not {reprlib.repr(one)}')
    if len(given) != count:
        raise InvalidValueError(
            f"policy lists {len(given)}, but {configuration.variant.id} has players={count}"
        )
    return [one if isinstance(one, Policy) else None for one in given]


def _members(policies: Sequence[Policy | None]) -> int | None:
    sizes = {policy.members for policy in policies if policy and policy.members}
    if len(sizes) > 1:
        raise InvalidValueError(f"the players' populations differ in size: {sorted(sizes)}")
    return max(sizes, default=None)


def _seat(policy: Policy | None, configuration: Configuration, player: int) -> Seat:
    core, signature = configuration.core, configuration.core.signature
    seen, acted = players.spaces_of(core, player)
    rows = [player % signature.sharers(it) for it in signature.columns]  # along any axis of players
    actions, names = Actions.of(acted), [column.name for column in signature.columns]
    sizes = [column.offsets.size // signature.sharers(column) for column in signature.columns]

    mask = None
    if (column := signature.mask_column) is not None and actions.lows is None:
        mask = (column, rows[column] * actions.size) if sizes[column] == actions.size else None
    if policy is None:
        return Seat(random_network(actions), np.zeros((0, 2), np.int64), mask)

    columns: Sequence[int] = range(len(parts_of(seen)))
    if isinstance(seen, spaces.Dict):
        columns = [names.index(f"obs.{key}") for key in seen]
    places = [(c, rows[c] * sizes[c] + i) for c in columns for i in range(sizes[c])]
    integers = policy.network(Observations.of(seen, bounds=False), actions)
    if integers.inputs.guarded:
        integers = integers._replace(inputs=_guarding_less(integers.inputs, Observations.of(seen)))
    return Seat(integers, np.array(places), mask)


def _guarding_less(inputs: network.Inputs, seen: Observations) -> network.Inputs:
    """An element needs no guard if the env's own bounds keep it in range."""
    least, most = inputs.limits
    may_stray = seen.is_guarded | (seen.lows < least) | (seen.highs > most)
    return inputs._replace(guarded=tuple(i for i in inputs.guarded if may_stray[i]))


def _refuse_endless(lengths: NDArray[np.int64], configuration: Configuration) -> None:
    ticks = lengths.max(axis=0) * np.asarray(configuration.options["frame_skip"])
    if ticks.max() >= ENDLESS_TICKS:
        episode = ticks.argmax()
        member = lengths[:, episode].argmax()
        whose = f" of member {member}" if len(lengths) > 1 else ""
        raise InvalidValueError(
            f"{configuration.variant.id} has no time limit, and episode {episode}{whose} had not "
            f"ended after {ENDLESS_TICKS:,} ticks. Give max_episode_steps."
        )
