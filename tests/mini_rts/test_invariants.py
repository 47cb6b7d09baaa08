"""What holds on every tick of any game, from crowded states under any mix of actions."""

import copy

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from support.mini_rts import BY_KIND, crowd, units_of

import fpga_gym
from fpga_gym_hardware.envs.mini_rts.layout import Action, Duty, Kind

LANES, TICKS = 24, 120

QUICK = settings(max_examples=6, deadline=None, derandomize=True, database=None)
PLAYS = st.tuples(
    st.integers(0, 2**32),
    st.lists(st.sampled_from(Action), min_size=3, max_size=20),  # to draw the actions from
    st.sampled_from([0, 100]),  # the longest opening
)


def two_players(**keywords):
    return fpga_gym.make_vec("MiniRTS-v0", LANES, players=2, frame_skip=1, **keywords)


def ticks(seed, choices, latest_start):
    """Yields the snapshots before and after each tick, its actions, and what `step` gave."""
    rng, envs = np.random.default_rng(seed), two_players(seed=seed, latest_start=latest_start)
    envs.reset()
    before = crowd(envs.snapshot(), rng)
    envs.restore(before)
    for tick in range(TICKS):
        if tick % 10 == 0:
            actions = rng.choice(choices, (LANES, 2))
        outcome, after = envs.step(actions), envs.snapshot()
        yield before, after, actions, outcome
        before = after


def being_made(saved):
    """The cost of what the base and the barracks' slot have in hand."""
    units = units_of(saved)
    troop = np.where(units["kind"][..., 1], saved.state["sides.training"], Kind.BARRACKS)
    kinds = np.stack([np.full_like(troop, Kind.WORKER), troop], axis=-1)
    return BY_KIND.cost[kinds] * (units["duty"][..., :2] == Duty.BUILD)


def worth(saved):
    alive = BY_KIND.cost[units_of(saved)["kind"]].sum(-1)
    return saved.state["sides.stock"] + alive + being_made(saved).sum(-1)


def in_sight(saved):
    """By lane, side and the foe's slot."""
    units = units_of(saved)
    gaps = sum(abs(units[a][..., None] - (199 - units[a][:, ::-1, None])) for a in "xy")
    sights = np.where(units["kind"], 10 * BY_KIND.sight[units["kind"]], -1)
    return (gaps <= sights[..., None]).any(-2) & (units["kind"][:, ::-1] != Kind.VACANT)


@QUICK
@given(PLAYS)
def test_worth_grows_only_by_loads_and_shrinks_only_by_deaths(play):
    loads = 0
    for before, after, *_ in ticks(*play):
        old, new = units_of(before), units_of(after)
        carried = old["duty"] == Duty.CARRY
        died = (old["kind"] != Kind.VACANT) & (new["kind"] == Kind.VACANT)
        delivered = (carried & (new["duty"] == Duty.GATHER)).sum(-1)
        lost = (BY_KIND.cost[old["kind"]] * died).sum(-1)
        unexplained = worth(after) - worth(before) - 5 * delivered + lost
        # The dying may have delivered a load, and a building takes what it was making with it.
        most, least = 5 * (carried & died).sum(-1), -(died[..., :2] @ [50, 100])
        running = ~before.lanes["ended"]
        assert ((least <= unexplained) & (unexplained <= most))[running].all()
        loads += delivered[running].sum()
    assert loads > 0


@QUICK
@given(PLAYS)
def test_units_never_heal_leave_the_map_or_outrun_their_speed(play):
    for before, after, _, (_, rewards, terminated, *_) in ticks(*play):
        old, new = units_of(before), units_of(after)
        assert ((new["health"] > 0) == (new["kind"] != Kind.VACANT)).all()
        assert (new["health"] <= BY_KIND.health[new["kind"]]).all()
        assert max(new["x"].max(), new["y"].max()) < 200
        same = (old["kind"] * new["kind"] > 0) & ~before.lanes["ended"][:, None, None]
        moved = abs(new["x"] - old["x"]) + abs(new["y"] - old["y"])
        assert (moved <= 10 * BY_KIND.speed[old["kind"]])[same].all()
        assert ((new["health"] <= old["health"]) & (new["kind"] == old["kind"]))[same].all()
        standing = new["kind"][..., 0] == Kind.BASE
        assert (terminated == ~standing.all(-1)).all()
        assert (rewards == standing * 1 - standing[:, ::-1]).all()


@QUICK
@given(PLAYS)
def test_a_table_shows_exactly_the_foes_in_sight(play):
    for _, after, _, (obs, *_) in ticks(*play):
        units, seen = units_of(after), in_sight(after)
        rows = np.stack([units[name] for name in ("kind", "x", "y", "health", "duty")], axis=-1)
        foes = (rows[:, ::-1] * [1, -1, -1, 1, 0] + [0, 199, 199, 0, 0]) * seen[..., None]
        order = np.argsort(~seen & (np.arange(16) >= 2), axis=-1, kind="stable")
        np.testing.assert_array_equal(obs[:, :, :16], rows)
        np.testing.assert_array_equal(obs[:, :, 17:], np.take_along_axis(foes, order[..., None], 2))


@QUICK
@given(PLAYS, st.sampled_from([0, 1]), st.sampled_from(["units", "planes"]))
def test_nothing_that_fog_hides_changes_an_observation(play, us, obs_type):
    envs, them = two_players(obs_type=obs_type), 1 - us
    for _, after, *_ in list(ticks(*play))[::20]:
        after.options["obs_type"] = obs_type
        altered, seen = copy.deepcopy(after), in_sight(after)[:, us]
        # The hidden vanish, and the rest move to the last slots and change their minds.
        order = np.argsort(seen & (np.arange(16) >= 2), axis=-1, kind="stable")
        for name, values in units_of(altered).items():
            kept = values[:, them] * seen * (name not in ("duty", "pause"))
            values[:, them] = np.take_along_axis(kept, order, 1)
        for name, values in altered.state.items():
            if name.startswith("sides.") and not name.startswith("sides.units."):
                values[:, them] = 0
        one, other = (envs.restore(saved)[0] for saved in (after, altered))
        np.testing.assert_array_equal(one[:, us], other[:, us])
        assert not np.array_equal(one[:, them], other[:, them])


@QUICK
@given(PLAYS)
def test_swapping_the_sides_swaps_the_outcome(play):
    envs = two_players()
    for before, after, actions, (obs, rewards, *_) in list(ticks(*play))[::5]:
        swapped, running = copy.deepcopy(before), ~before.lanes["ended"]
        sides = [name for name in before.state if name.startswith("sides.")]
        swapped.state.update({name: before.state[name][:, ::-1] for name in sides})
        envs.restore(swapped)
        their_obs, their_rewards, *_ = envs.step(actions[:, ::-1])
        state = envs.snapshot().state
        pairs = [(obs, their_obs), (rewards, their_rewards)]
        for one, other in pairs + [(after.state[name], state[name]) for name in sides]:
            np.testing.assert_array_equal(one[running], other[running, ::-1])
