"""Every id beside the `minigrid` package: step for step, and its levels in distribution."""

import numpy as np
import pytest
from minigrid import wrappers
from scipy import stats
from support import catalogue
from support.minigrid_levels import IDS, Search, dodge, inject, reference, solve_levels

import fpga_gym
from fpga_gym_hardware.envs.minigrid.things import Action, Kind, Where

pytestmark = pytest.mark.filterwarnings("ignore:.*out of date")

OTHER_KEYWORDS = [
    ("MiniGrid-Empty-8x8-v0", {"size": 15, "agent_start_pos": (13, 3), "agent_start_dir": 2}),
    ("MiniGrid-DistShift1-v0", {"width": 12, "height": 9, "agent_start_pos": None}),
    ("MiniGrid-DoorKey-8x8-v0", {"size": 15}),
    ("MiniGrid-LavaCrossingS9N1-v0", {"size": 15, "num_crossings": 5}),
    ("MiniGrid-RedBlueDoors-8x8-v0", {"size": 7}),
    ("MiniGrid-MemoryS7-v0", {"size": 19, "random_length": True}),
    ("MiniGrid-KeyCorridorS3R1-v0", {"room_size": 5, "num_rows": 2, "obj_type": "box"}),
    ("MiniGrid-MultiRoom-N6-v0", {"minNumRooms": 2, "maxNumRooms": 5, "maxRoomSize": 7}),
]
CASES = [*((env_id, {}) for env_id in IDS), *OTHER_KEYWORDS]
each_case = pytest.mark.parametrize(
    ("env_id", "keywords"), CASES, ids=[f"{a}{'-other' * bool(b)}" for a, b in CASES]
)
FORMS = {
    "partial": lambda env: env.gen_obs(),
    "one_hot": lambda env: wrappers.OneHotPartialObsWrapper(env).observation(env.gen_obs()),
    "full": lambda env: wrappers.FullyObsWrapper(env).observation(env.gen_obs()),
}


def whole(env):
    return FORMS["full"](env)["image"]


def follow_our_balls(env, state, lane):
    """The reference's next draws become the places that ours took, which it must accept."""
    places = zip(state["things.x"][lane, 1:], state["things.y"][lane, 1:], strict=True)
    targets, refused, place_obj = (
        dict(zip(env.obstacles, places, strict=False)),
        [],
        type(env).place_obj,
    )

    def place(ball, top, size, max_tries):
        x, y = targets[ball]
        around = [(top[0] + i, top[1] + j) for i, j in np.ndindex(size)]
        free = [it for it in around if env.grid.get(*it) is None and it != tuple(env.agent_pos)]
        if (x, y) not in (free or [tuple(ball.cur_pos)]):
            refused.append((x, y))
        return place_obj(env, ball, (x, y), (1, 1), max_tries=0)

    env.place_obj = place
    return refused


def play_beside(env_id, keywords, obs_type, lanes, steps):
    """A third of the lanes play at random, a third well, and a third well with slips."""
    theirs = [reference(env_id, seed, **keywords) for seed in range(lanes)]
    limit = {"max_episode_steps": theirs[0].max_steps}
    envs = fpga_gym.make_vec(env_id, lanes, seed=0, obs_type=obs_type, **keywords, **limit)
    obs, _ = inject(envs, theirs)
    assert [*envs.mission] == [env.mission for env in theirs]
    has_balls, rng = "Obstacles" in env_id, np.random.default_rng(0)
    unskilled = has_balls or "obj_type" in keywords
    plans = [[] if unskilled else Search(whole(env), env_id).solution() for env in theirs]
    running, wins = np.ones(lanes, bool), 0
    for _ in range(steps):
        actions = rng.integers(envs.single_action_space.n, size=lanes)
        for lane in np.flatnonzero(running):
            expected = FORMS[obs_type](theirs[lane])
            np.testing.assert_array_equal(obs["image"][lane], expected["image"])
            assert obs["direction"][lane] == expected["direction"]
            if lane % 3 and (plans[lane] or has_balls):
                slips = lane % 3 == 2 and actions[lane] > Action.FORWARD and rng.random() < 0.2
                if not slips:
                    actions[lane] = dodge(whole(theirs[lane])) if has_balls else plans[lane].pop(0)
        obs, *outcome, _ = envs.step(actions)
        state = envs.snapshot().state if has_balls else None
        for lane in np.flatnonzero(running):
            refused = follow_our_balls(theirs[lane], state, lane) if has_balls else []
            _, reward, terminated, truncated, _ = theirs[lane].step(actions[lane])
            assert not refused
            assert [it[lane] for it in outcome] == [
                pytest.approx(reward, abs=2e-7),
                terminated,
                truncated,
            ]
            np.testing.assert_array_equal(
                obs["image"][lane], FORMS[obs_type](theirs[lane])["image"]
            )
            running[lane], wins = not (terminated or truncated), wins + (reward > 0)
        if not running.any():
            break
    assert wins or "obj_type" in keywords


@each_case
def test_steps_equal_minigrids(env_id, keywords):
    play_beside(env_id, keywords, "partial", lanes=6, steps=150)


@pytest.mark.parametrize("obs_type", ["one_hot", "full"])
@pytest.mark.parametrize(
    "name",
    [
        "LavaCrossingS11N5",
        "BlockedUnlockPickup",
        "Dynamic-Obstacles-6x6",
        "KeyCorridorS3R3",
        "MultiRoom-N6",
    ],
)
def test_the_other_forms_equal_the_wrappers(name, obs_type):
    play_beside(f"MiniGrid-{name}-v0", {}, obs_type, lanes=3, steps=100)


@pytest.mark.parametrize("env_id", IDS)
def test_the_spaces_and_the_limit_are_minigrids(env_id):
    ours, theirs = fpga_gym.make(env_id), reference(env_id, 0)
    assert ours.action_space == theirs.action_space
    assert dict(ours.observation_space) == {
        k: theirs.observation_space[k] for k in ("image", "direction")
    }
    assert (ours.max_episode_steps, ours.width, ours.height) == (
        theirs.max_steps,
        theirs.width,
        theirs.height,
    )


def traits(grids):
    """Numbers for each level: where each kind lies, how much of it, and how kinds lie together."""
    kinds, (x, y) = grids[..., 0], np.indices(grids.shape[1:3])
    found = {}
    for kind in set(Kind) - {Kind.UNSEEN, Kind.FLOOR}:
        has = kinds == kind
        for name, values in {
            "count": 1,
            "x": x,
            "y": y,
            "xy": x * y,
            "colour": grids[..., 1],
            "status": grids[..., 2],
        }.items():
            found[kind.name, name] = (has * values).sum(axis=(1, 2))
        found[kind.name, "colours"] = sum(
            (has & (grids[..., 1] == c)).any(axis=(1, 2)).astype(int) for c in range(6)
        )
    for kind in ("DOOR", "KEY", "GOAL", "BALL"):
        found[kind, "from agent"] = sum(abs(found[kind, it] - found["AGENT", it]) for it in "xy")
    found["AGENT", "pose"] = (found["AGENT", "x"] * 32 + found["AGENT", "y"]) * 4 + found[
        "AGENT", "status"
    ]
    return found


def chance_of_agreeing(ours, theirs):
    """By chi-squared, over bins that each have a fair share of both."""
    edges = np.unique(np.quantile(np.r_[ours, theirs], np.linspace(0, 1, 21)[1:-1], method="lower"))
    table = np.array(
        [np.bincount(np.searchsorted(edges, it), minlength=len(edges) + 1) for it in (ours, theirs)]
    )
    table = table[:, table.sum(axis=0) > 0]
    return stats.chi2_contingency(table).pvalue if table.shape[1] > 1 else 1


def compare_levels(env_id, keywords, count):
    env = reference(env_id, 0, **keywords)
    wrapped = wrappers.FullyObsWrapper(env)
    theirs = np.array([wrapped.reset()[0]["image"] for _ in range(count)])
    ours = fpga_gym.make_vec(env_id, 4 * count, seed=0, obs_type="full", **keywords).reset()[0][
        "image"
    ]
    found, expected = traits(ours), traits(theirs)
    chances = {name: chance_of_agreeing(found[name], expected[name]) for name in found}
    assert {name: chance for name, chance in chances.items() if chance < 1e-5} == {}
    # Nothing is ever in a cell where it is common in the other.
    for kind in Kind:
        shares = [(grids[..., 0] == kind).mean(axis=0) for grids in (ours, theirs)]
        assert not ((np.minimum(*shares) == 0) & (np.maximum(*shares) > 20 / count)).any(), kind


@pytest.mark.parametrize("env_id", [it for it in IDS if it in catalogue.IDS])
def test_levels_agree_in_distribution(env_id):
    compare_levels(env_id, {}, 1000)


def test_a_ball_takes_each_free_neighbour_as_often():
    envs = fpga_gym.make_vec("MiniGrid-Dynamic-Obstacles-8x8-v0", 6000, seed=0, n_obstacles=1)
    envs.reset()
    saved = envs.snapshot()
    saved.state["things.x"][:, 1], saved.state["things.y"][:, 1] = 2, 1
    envs.restore(saved)
    envs.step(np.zeros(6000, int))
    state = envs.snapshot().state
    assert (state["things.where"][:, 2:] == Where.NOWHERE).all()
    places, counts = np.unique(
        np.c_[state["things.x"][:, 1], state["things.y"][:, 1]], axis=0, return_counts=True
    )
    assert places.tolist() == [[1, 2], [2, 2], [3, 1], [3, 2]]
    assert stats.chisquare(counts).pvalue > 1e-3


@pytest.mark.parametrize("env_id", IDS)
def test_levels_can_be_solved(env_id):
    solve_levels(env_id, 8)
