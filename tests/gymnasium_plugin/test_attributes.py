"""What courses read and set on an env, held against Gymnasium's env of the same id."""

import copy
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import fpga_gym

TAXI = "Taxi-v4" if "Taxi-v4" in gymnasium.registry else "Taxi-v3"
CLIFF = "CliffWalking-v1" if "CliffWalking-v1" in gymnasium.registry else "CliffWalking-v0"
GRIDS = ["FrozenLake-v1", CLIFF, TAXI]
STATES = [
    ("CartPole-v1", "state", np.array([1.0, -0.5, 0.1, 0.3]), 1),
    ("Pendulum-v1", "state", np.array([7.0, -2.0]), np.ones(1, np.float32)),
    ("Pendulum-v1", "state", np.array([np.pi, 0]), np.ones(1, np.float32)),
    ("MountainCar-v0", "state", (-1.0, 0.03), 2),
    ("MountainCarContinuous-v0", "state", np.array([0.2, -0.01]), np.ones(1, np.float32)),
    ("Acrobot-v1", "state", np.array([3.0, -2.0, 1.0, -1.0]), 0),
    (CLIFF, "s", 14, 1),
    (TAXI, "s", 264, 1),
]


def both(env_id, **keywords):
    envs = [gymnasium.make(name, **keywords) for name in (f"FPGA/{env_id}", env_id)]
    for env in envs:
        env.reset(seed=0)
    return [env.unwrapped for env in envs]


@pytest.mark.parametrize(("env_id", "name", "value", "action"), STATES)
def test_a_state_that_is_set_steps_as_gymnasiums(env_id, name, value, action):
    ours, reference = both(env_id)
    for env in (ours, reference):
        setattr(env, name, value)
    np.testing.assert_allclose(ours.step(action)[0], reference.step(action)[0], atol=1e-4)
    difference = np.subtract(getattr(ours, name), getattr(reference, name))
    np.testing.assert_allclose(np.sin(difference / 2), 0, atol=1e-4)  # but for whole turns


def test_setting_the_state_resumes_an_episode_that_has_ended():
    env = fpga_gym.make("FrozenLake-v1", is_slippery=False)
    env.reset()
    for _ in range(2):
        env.s = 14
        assert env.step(2)[:3] == (15, 1, True)


def test_blackjacks_hands_can_be_dealt():
    env = gymnasium.make("FPGA/Blackjack-v1", sab=False, natural=True)
    env.reset()
    env.set_wrapper_attr("player", [1, 10])
    env.set_wrapper_attr("dealer", [10, 9])
    assert env.unwrapped.dealer.tolist() == [10, 9]
    assert env.step(0)[:3] == ((21, 10, 1), 1.5, True)
    with pytest.raises(AttributeError, match="player can be set but not read"):
        _ = env.unwrapped.player


@pytest.mark.parametrize(
    ("env_id", "name", "value", "message"),
    [
        ("CartPole-v1", "state", [0, 0, 3, 0], r"state cannot take that value: state.theta"),
        ("CartPole-v1", "state", [0, 0], r"state must have shape \(4,\)"),
        ("Pendulum-v1", "state", [np.inf, 0], "not nan"),
        ("Pendulum-v1", "g", "low", "g must be a number"),
        ("FrozenLake-v1", "s", 16, "from 0 to 15"),
        (CLIFF, "s", -1, "s cannot take that value"),
        (TAXI, "s", 1.5, "s cannot take that value"),
        ("Blackjack-v1", "player", [11, 2], "from 1 to 10"),
        ("FrozenLake-v1", "P", {}, "P cannot be changed"),
        ("CartPole-v1", "render_mode", "ansi", "render_mode must be one of"),
        ("CartPole-v1", "np_random", 5, "must be a numpy.random.Generator"),
    ],
)
def test_a_bad_value_is_refused_and_changes_nothing(env_id, name, value, message):
    env = fpga_gym.make(env_id)
    env.reset()
    before = env.snapshot()
    with pytest.raises(fpga_gym.Error, match=message):
        setattr(env, name, value)
    assert data_equivalence(vars(env.snapshot()), vars(before), exact=True)


@pytest.mark.parametrize(
    ("env_id", "names"),
    [
        ("CartPole-v1", "total_mass polemass_length x_threshold"),
        ("Pendulum-v1", "max_speed max_torque"),
        ("MountainCar-v0", "max_speed goal_position"),
        ("MountainCarContinuous-v0", "max_action goal_position"),
        ("Acrobot-v1", "MAX_VEL_1 book_or_nips torque_noise_max"),
        ("FrozenLake8x8-v1", "nrow ncol initial_state_distrib"),
        (CLIFF, "nS nA shape"),
        (TAXI, "desc locs"),
    ],
)
def test_constants_can_be_read_but_not_set(env_id, names):
    ours, reference = both(env_id)
    wrapped, envs = gymnasium.make(f"FPGA/{env_id}"), fpga_gym.make_vec(env_id, 2)
    for name in names.split():
        value = getattr(reference, name)
        np.testing.assert_array_equal(getattr(ours, name), value)
        for assign in (ours.__setattr__, wrapped.set_wrapper_attr, envs.__setattr__, envs.set_attr):
            with pytest.raises(AttributeError, match=f"{name} cannot be changed in {env_id}"):
                assign(name, np.array(value))


def test_edits_in_place_are_refused_but_not_those_of_copies():
    lake, cart = fpga_gym.make("FrozenLake-v1"), fpga_gym.make("CartPole-v1")
    cart.reset()
    for target in (cart.state, lake.desc, lake.P, lake.P[0], lake.P[0][0]):
        with pytest.raises((TypeError, ValueError), match=r"read-only|only describes"):
            target[0] = 0
        copy.deepcopy(target)[0] = 0


def test_the_state_needs_a_reset_first():
    env = gymnasium.make("FPGA/CartPole-v1")
    assert not hasattr(env.unwrapped, "state")
    with pytest.raises(RuntimeError, match="call reset before you set state"):
        env.set_wrapper_attr("state", np.zeros(4))


def test_an_option_is_an_attribute_and_other_names_are_the_users():
    ours, reference = both("Pendulum-v1")
    for env in (ours, reference):
        env.g, env.state, env.notes = 2.0, np.array([1.0, 0]), "mine"
    assert (ours.g, ours.snapshot().options["g"], ours.notes) == (2, 2, "mine")
    np.testing.assert_allclose(ours.step([0.0])[0], reference.step([0.0])[0], atol=1e-6)
    cart = fpga_gym.make("CartPole-v1")
    assert not hasattr(cart, "g")
    cart.g = "mine"
    assert cart.g == "mine"
    assert not hasattr(type(ours), "g")
    ours._max_episode_steps = 2
    assert ours.step([0.0])[3]


@pytest.mark.parametrize(
    ("env_id", "keywords"),
    [
        *((env_id, {}) for env_id in GRIDS),
        ("FrozenLake8x8-v1", {"is_slippery": False}),
        (CLIFF, {"is_slippery": True}),
        ("FrozenLake-v1", {"success_rate": 1, "reward_schedule": (5, -2, -0.5)}),
        (TAXI, {"is_rainy": True, "fickle_passenger": True}),
    ],
)
def test_p_is_gymnasiums(env_id, keywords):
    try:
        ours, reference = both(env_id, **keywords)
    except TypeError:
        pytest.skip("this Gymnasium lacks the keyword")
    order = sorted if env_id == "Taxi-v3" else list  # its slips are listed as in v4
    assert ours.P.keys() == reference.P.keys()
    for state, row in reference.P.items():
        assert ours.P[state].keys() == row.keys()
        for action, outcomes in row.items():
            found = np.array(order(ours.P[state][action]))
            assert abs(found - order(outcomes)).max() < 1e-12, (state, action)


def test_an_env_unpickled_in_a_new_process_has_its_attributes():
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).g)"
    data = pickle.dumps(fpga_gym.make("Pendulum-v1", g=2.5))
    assert subprocess.check_output([sys.executable, "-P", "-c", script], input=data) == b"2.5\n"


def test_p_and_desc_follow_the_options():
    env = fpga_gym.make("FrozenLake-v1")
    assert len(env.P[0][2]) == 3
    env.is_slippery, env.desc = False, ["SGFFFFFF", "FFFFFFFF"]
    assert (env.P[0][2], env.desc[0, 1], env.nrow, env.ncol) == ([(1, 1, 1, True)], b"G", 2, 8)
    assert pickle.loads(pickle.dumps(env)).P[0] == env.P[0]


def test_taxis_helpers():
    ours, reference = both(TAXI)
    for state in range(500):
        assert ours.encode(*ours.decode(state)) == state
        assert data_equivalence(ours.action_mask(state), reference.action_mask(state))


@pytest.mark.parametrize("env_id", GRIDS)
def test_text_is_gymnasiums(env_id):
    keywords = {} if env_id == TAXI else {"is_slippery": False}
    ours, reference = both(env_id, render_mode="ansi", **keywords)
    reference.s = ours.s
    assert ours.render() == reference.render()
    for action in (2, ours.action_space.n - 1, 0):
        ours.step(action), reference.step(action)
        assert ours.render() == reference.render()


def test_a_list_mode_keeps_each_lanes_frames_since_its_reset():
    keywords = {"render_mode": "ansi_list", "max_episode_steps": 3}
    envs = fpga_gym.make_vec(CLIFF, 2, **keywords)
    envs.reset()
    envs.step([0, 0])
    envs.reset(options={"reset_mask": np.array([True, False])})
    envs.step([0, 0])
    assert [len(film) for film in envs.render()] == [2, 3]
    assert envs.render() == ([], [])


def test_rgb_array_list_and_a_change_of_mode():
    env = gymnasium.make("FPGA/CartPole-v1", render_mode="rgb_array_list")
    env.reset()
    env.step(0)
    film = env.render()
    env.unwrapped.render_mode = "rgb_array"
    assert len(film) == 2
    np.testing.assert_array_equal(film[1], env.render())


def test_get_attr_set_attr_and_call_are_those_of_a_sync_vector_env():
    def use(envs):
        envs.reset(seed=[1, 2])
        envs.set_attr("s", [264, 17])
        envs.set_attr("is_rainy", True)
        names = ("s", "is_rainy", "action_space", "render_mode", "locs")
        found = [envs.get_attr(name) for name in names]
        return found, envs.call("encode", 1, 2, 3, 0), envs.step([1, 4])[:2], envs.call("render")

    modes = (None, "sync")
    made = (gymnasium.make_vec(f"FPGA/{TAXI}", 2, mode, render_mode="ansi") for mode in modes)
    assert data_equivalence(*map(use, made), exact=True)


def test_a_vector_env_has_the_state_of_gymnasiums_vector_cartpole():
    envs = fpga_gym.make_vec("CartPole-v1", 3)
    obs, _ = envs.reset()
    np.testing.assert_allclose(envs.state, obs.T, atol=1e-7)
    envs.state = np.full((4, 3), 0.125)
    assert np.array(envs.get_attr("state")).tolist() == [[0.125] * 4] * 3
    envs.set_attr("state", np.array([2.5, 0, 0, 0]))
    assert envs.step([0, 0, 0])[2].all()
    assert envs.prev_done.all()


def test_what_a_vector_env_refuses():
    envs = fpga_gym.make_vec("Pendulum-v1", 2)
    with pytest.raises(ValueError, match=r"same for a whole batch, but values\[1\]"):
        envs.set_attr("render_mode", [None, "rgb_array"])
    with pytest.raises(ValueError, match="one g for each of 2 lanes, not 3"):
        envs.set_attr("g", [1.0] * 3)
    with pytest.raises(AttributeError, match=r"no attribute 'stat'\. Did you mean 'state'"):
        envs.set_attr("stat", 0)
    with pytest.raises(AttributeError, match="num_envs"):
        envs.num_envs = 3


def test_the_autoreset_mode_can_be_set():
    envs = fpga_gym.make_vec("CartPole-v1", 2, max_episode_steps=1)
    envs.reset()
    envs.autoreset_mode = "SameStep"
    assert "final_obs" in envs.step([0, 0])[4]
    assert gymnasium.make_vec(envs.spec).metadata["autoreset_mode"] is envs.autoreset_mode


@pytest.mark.parametrize("env_id", ["CartPole-v1", "Acrobot-v1", "Blackjack-v1", *GRIDS])
def test_a_bad_action_raises_what_gymnasium_does(env_id):
    ours, reference = both(env_id)
    with pytest.raises((AssertionError, LookupError)) as expected:
        reference.step(9)
    with pytest.raises(expected.type, match=r"^actions\[0\] \(lane 0\) must be"):
        ours.step(9)


def test_other_errors_are_also_gymnasiums():
    env = fpga_gym.make("CartPole-v1")
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)
    for error in (ValueError, TypeError):
        with pytest.raises(error, match="low must be a number"):
            env.reset(options={"low": "a"})
