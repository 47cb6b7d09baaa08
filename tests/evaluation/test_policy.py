"""`Policy` against the same network in floats, its file, and bad input."""

import pickle

import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st
from support.policies import DUEL, assert_same, policy_for, random_layers, stepped

import fpga_gym
from fpga_gym import Policy
from fpga_gym_core import network

POLE = "CartPole-v1"
LAYERS = random_layers([4, 8, 2])


def in_floats(layers, activation, values):
    for weights, biases in layers[:-1]:
        values = values @ weights.T + biases
        values = np.tanh(values) if activation == "tanh" else values.clip(0)
    return values @ layers[-1][0].T + layers[-1][1]


@pytest.mark.parametrize("activation", ["relu", "tanh"])
@pytest.mark.parametrize("hidden", [(), (16,), (64, 64), (32, 32, 32)])
def test_sixteen_bits_stay_close_to_floats(hidden, activation):
    layers = [(w / w.shape[1] ** 0.25, b) for w, b in random_layers([6, *hidden, 3])]
    seen, acted = spaces.Box(-2, 2, (6,)), spaces.Box(-np.inf, np.inf, (3,))
    policy = Policy(layers, activation, observation_space=seen, action_space=acted)
    obs = np.random.default_rng(0).uniform(-2, 2, (2000, 6)).astype(np.float32)
    expected = in_floats(layers, activation, obs)
    assert abs(policy.act(obs) - expected).max() < 0.02 * expected.std()


def test_tanh_is_within_its_stated_error():
    layer = network.Layer(None, None, np.zeros(1, int), network.Activation.TANH)
    arguments = np.arange(-40_000, 40_000)
    found = layer.activated(arguments[None, None])[0, 0]
    assert abs(found / 2**15 - np.tanh(arguments / 2**12)).max() < 9e-4


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.integers(-30, 8), min_size=6, max_size=6), st.sampled_from(["relu", "tanh"]))
def test_no_sum_overflows_whatever_the_sizes_of_the_weights(powers, activation):
    """`act` computes in 64 bits, and the device in 32."""
    arrays = [array for layer in random_layers([3, 40, 9, 1], members=4) for array in layer]
    scaled = [abs(array) * 10.0**power for array, power in zip(arrays, powers, strict=True)]
    policy = Policy(list(zip(scaled[::2], scaled[1::2], strict=True)), activation)
    policy._headroom = None  # its ReLUs may then saturate, which makes the greatest sums
    found = fpga_gym.evaluate("Pendulum-v1", policy, 3, seed=0, max_episode_steps=20)
    assert_same(found, stepped("Pendulum-v1", policy, 3, 0, max_episode_steps=20))
    (integers,) = policy._networks.values()
    for weights, biases, shifts, _ in integers.layers:
        assert (abs(weights.astype(int)).sum(2) * network.MOST + abs(biases) < 2**31).all()
        assert ((shifts >= 0) & (shifts < 32)).all()


@pytest.mark.parametrize(
    ("env_id", "widths"),
    [
        (POLE, [4, 5, 2]),
        ("Pendulum-v1", [3, 5, 1]),
        ("FrozenLake-v1", [16, 4]),
        ("Taxi-v4", [500, 6]),
        ("Seaquest-v0", [1000, 3, 6]),
    ],
)
@pytest.mark.parametrize("members", [None, 2])
def test_a_policy_needs_no_spaces(env_id, widths, members):
    policy = Policy(random_layers(widths, members))
    found = fpga_gym.evaluate(env_id, policy, 16, seed=0, max_episode_steps=50)
    assert_same(found, stepped(env_id, policy, 16, 0, max_episode_steps=50))


def test_inputs_are_in_the_order_of_gymnasiums_flatten():
    space = spaces.Dict(b=spaces.Discrete(3, start=5), a=spaces.Box(-1, 1, (2, 2)), seed=0)
    wide = spaces.Box(-9, 9, (7,))
    policy = Policy([(np.eye(7), np.zeros(7))], observation_space=space, action_space=wide)
    obs = space.sample()
    np.testing.assert_allclose(policy.act(obs), spaces.flatten(space, obs), atol=1e-3)


def test_the_best_legal_action_wins_and_continuous_ones_are_clipped():
    assert Policy([(np.zeros((3, 2)), [1, 3, 2])]).act([0.0, 0.0]) == 1
    assert Policy([(np.zeros((3, 2)), [1, 3, 2])]).act([0.0, 0.0], [1, 0, 1]) == 2
    steep = [([[10.0]], [0])]
    assert Policy(steep).act([[0.5]]).tolist() == [[5]]
    assert Policy(steep, action_space=spaces.Box(-1, 2, (1,))).act([[0.5]]).tolist() == [[2]]


def test_members_meet_the_same_luck_and_are_scaled_apart():
    layers = [(np.stack([w, w, 1e4 * w]), np.stack([b, b, b])) for w, b in LAYERS]
    returns = fpga_gym.evaluate(POLE, Policy(layers), 50, seed=1).returns
    assert (returns[:2] == fpga_gym.evaluate(POLE, Policy(LAYERS), 50, seed=1).returns).all()


@pytest.mark.parametrize("env_id", ["Pendulum-v1", "Blackjack-v1", DUEL])
def test_a_saved_or_pickled_policy_plays_the_same(env_id, tmp_path):
    policy = policy_for(env_id, (5, 4), ["tanh", "relu"], members=2)
    policy.save(tmp_path / "policy")
    expected = fpga_gym.evaluate(env_id, policy, 20, seed=0)
    for again in (Policy.load(tmp_path / "policy"), pickle.loads(pickle.dumps(policy))):
        assert_same(fpga_gym.evaluate(env_id, again, 20, seed=0), expected)


def test_a_damaged_file_loads_whole_or_is_refused(tmp_path):
    policy, path = policy_for(POLE, (3,)), tmp_path / "policy.npz"
    policy.save(path)
    data, rng = path.read_bytes(), np.random.default_rng(0)
    obs, refused = rng.normal(size=(50, 4)), 0
    for place in rng.integers(len(data), size=300):
        flipped = data[:place] + bytes([data[place] ^ 1 << place % 8]) + data[place + 1 :]
        path.write_bytes(flipped if place % 5 else data[:place])
        try:
            assert (Policy.load(path).act(obs) == policy.act(obs)).all()
        except fpga_gym.Error:
            refused += 1
    assert refused > 100


def changed(layer, part, value):
    layers = [list(pair) for pair in LAYERS]
    layers[layer][part] = value
    return layers


HUGE = [tuple(np.broadcast_to(array, (10**10, *array.shape)) for array in pair) for pair in LAYERS]
MANY = Policy(random_layers([4, 2], members=100_000))
MISTAKES = {
    r"list of \(weights, biases\)": lambda: Policy(np.zeros((2, 2))),
    "number of layers must be an integer from 1 to 4": lambda: Policy(random_layers([2] * 6)),
    r"layers\[1\]\[0\] must be .* \(8, 2\), after \(8,\)": lambda: Policy(
        changed(1, 0, np.ones((8, 2)))
    ),
    r"layers\[0\]\[1\] must have shape \(8,\)": lambda: Policy(changed(0, 1, np.ones(7))),
    r"layers\[1\]\[1\]\[1\] must be a number .* nan": lambda: Policy(changed(1, 1, [0, np.nan])),
    "activation must be one of": lambda: Policy(LAYERS, "gelu"),
    "one for each of 1 hidden": lambda: Policy(LAYERS, ["relu"] * 2),
    "the policy would take": lambda: Policy(HUGE),
    "makes 5 inputs": lambda: Policy(LAYERS, observation_space=spaces.Discrete(5)),
    "a Discrete or a Box": lambda: Policy(LAYERS, action_space=spaces.MultiBinary(2)),
    r"obs has shape \(3, 5\)": lambda: Policy(LAYERS).act(np.ones((3, 5))),
    r"obs\[0, 2\] must be a number": lambda: Policy(LAYERS).act([[0, 0, np.nan, 0]]),
    r"obs\[1, 0\] must be a value of its Discrete": lambda: Policy(LAYERS).act([3, 4]),
    "with observation_space=": lambda: Policy(LAYERS).act(([1], [2])),
    "first axis of 100000 members": lambda: MANY.act(np.ones((3, 4))),
    "takes 4 inputs, and the observations make 6": lambda: fpga_gym.evaluate(
        "Acrobot-v1", Policy(LAYERS)
    ),
    "2 discrete actions": lambda: fpga_gym.evaluate(POLE, Policy(random_layers([4, 3]))),
    'a Policy or "random", not': lambda: fpga_gym.evaluate(POLE, "best"),
    "lists 2, but CartPole-v1 has players=1": lambda: fpga_gym.evaluate(POLE, ["random"] * 2),
    r"differ in size: \[2, 3\]": lambda: fpga_gym.evaluate(
        DUEL, [policy_for(DUEL, (), members=n) for n in (2, 3)]
    ),
    "episodes must be an integer": lambda: fpga_gym.evaluate(POLE, "random", 0),
    "Did you mean 'episodes'": lambda: fpga_gym.evaluate(POLE, "random", episode=3),
    "the results would take 16,000.0 GB": lambda: fpga_gym.evaluate(POLE, MANY, 10**7),
    "no time limit, and episode .* Give max_episode_steps": lambda: fpga_gym.evaluate(
        "CliffWalking-v1", Policy([(np.zeros((4, 48)), np.zeros(4))]), 10**6
    ),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named(message):
    with pytest.raises(fpga_gym.Error, match=message):
        MISTAKES[message]()
