"""An input is clipped to the bounds that it was given. Any other value out of range is refused."""

import numpy as np
import pytest
import torch
from gymnasium import spaces
from support.policies import DUEL, assert_same, policy_for, stepped

import fpga_gym
from fpga_gym import Policy
from fpga_gym_core import Archive
from fpga_gym_cpu.device import CpuDevice, supported_isas

POLE = "CartPole-v1"
OVER_20 = [([[0], [1]], [0, -20])]
COUNTER = [(np.ones((1, 400)), [0]), ([[1]], [0])]


@pytest.mark.parametrize(
    ("space", "dtype", "most"),
    [
        (spaces.Box(-np.inf, np.inf, (1,)), float, 16),
        (spaces.Box(0, np.finfo(np.float32).max, (1,)), float, 16),
        (None, float, 32),
        (None, int, 1024),
    ],
)
def test_act_refuses_what_is_past_a_guessed_range(space, dtype, most, tmp_path):
    Policy(OVER_20, observation_space=space).save(tmp_path / "policy")
    policy = Policy.load(tmp_path / "policy")
    assert policy.act(np.array([[0], [most]], dtype)).tolist() == [0, most > 20]
    for value in (most + 1, -most - 1):
        with pytest.raises(fpga_gym.Error, match=f"element 0 of an observation is {value}, "):
            policy.act(np.array([[0], [value]], dtype))


def test_given_bounds_are_clipped_to():
    for most, action in ((19, 0), (30, 1)):
        assert Policy(OVER_20, observation_space=spaces.Box(0, most, (1,))).act([99.0]) == action


@pytest.fixture(params=[*supported_isas(), "host", "sim"])
def runs_on(request, monkeypatch):
    if request.param == "host":
        monkeypatch.delattr(CpuDevice, "evaluate")
    elif request.param != "sim":
        monkeypatch.setenv("FPGA_GYM_ISA", request.param)
    return "sim" if request.param == "sim" else "cpu"


def rightwards(most):
    """Each push adds 0.2 to the cart's speed, and 0.3 to the pole's."""
    module = torch.nn.Linear(4, 2)
    module.load_state_dict({"weight": torch.zeros(2, 4), "bias": torch.arange(2)})
    return Policy.from_torch(module, observation_space=spaces.Box(-most, most, (4,)))


def test_evaluate_refuses_it_on_every_device(runs_on):
    with pytest.raises(fpga_gym.Error, match=r"element 3 of an observation is -1\.\d+, .* -1 to 1"):
        fpga_gym.evaluate(POLE, rightwards(1), 3, seed=0, runs_on=runs_on)
    found = fpga_gym.evaluate(POLE, rightwards(4), 3, seed=0, runs_on=runs_on)
    assert_same(found, stepped(POLE, rightwards(4), 3, 0))


def test_one_episode_among_many_is_enough_but_not_its_last_observation(runs_on):
    def play(steps):
        is_pushed = np.arange(300) == 234
        options = {
            "force_mag": fpga_gym.per_lane(10.0 * is_pushed),
            "max_episode_steps": fpga_gym.per_lane(np.where(is_pushed, steps, 8)),
        }
        return fpga_gym.evaluate(POLE, rightwards(1), 300, seed=0, runs_on=runs_on, **options)

    assert play(4).lengths[234] == 4
    with pytest.raises(fpga_gym.Error, match="16 bits cover"):
        play(5)


@pytest.mark.parametrize("runs_on", ["host", supported_isas()[-1]], indirect=True)
def test_each_players_inputs_are_watched(runs_on):
    torch.manual_seed(0)
    clips = policy_for(DUEL, ())
    space = spaces.Dict(
        counts=spaces.Box(-100, 100, (2,), np.int16),
        flags=spaces.MultiBinary(19),
        kind=spaces.Discrete(8),
        real_=spaces.Box(-256, 256, (2,)),
    )
    guards = Policy.from_torch(torch.nn.Linear(clips.inputs, 5), observation_space=space)
    with pytest.raises(fpga_gym.Error, match=r"element [01] of an observation is -?\d+, "):
        fpga_gym.evaluate(DUEL, [clips, guards], seed=0, runs_on=runs_on)


def test_act_refuses_a_relu_that_saturates_until_the_bounds_are_wider():
    flags = np.arange(400) < np.array([[50], [400]])
    policy = Policy(COUNTER, observation_space=spaces.MultiBinary(400))
    assert policy.act(flags[0]) == 50
    with pytest.raises(fpga_gym.Error, match="a ReLU of the policy"):
        policy.act(flags)
    policy = Policy(COUNTER, observation_space=spaces.Box(0, 8, (400,)))
    assert policy.act(flags).tolist() == [[50], [400]]


def test_a_file_of_format_1_still_clips_and_saturates(tmp_path):
    path, flags = tmp_path / "policy.npz", np.zeros(400, bool)
    Policy(COUNTER).save(path)
    ranges = {"one_hot": flags, "flags": flags, "lows": flags - 16.0, "highs": flags + 16.0}
    with np.load(path) as saved:
        arrays = {name: saved[name] for name in saved if name != "header"}
    arrays |= {f"observations.{name}": values for name, values in ranges.items()}
    seen = {"keys": None, "shapes": [[400]]}
    with path.open("wb") as file:
        header = {"activations": ["relu"], "observations": seen, "actions": {}}
        Archive("policy", 1).write(file, header, arrays)
    Policy.load(path).save(path)
    found = Policy.load(path).act(99.0 * (np.arange(400) < np.array([[1], [400]])))
    np.testing.assert_allclose(found, [[16], [1024]], rtol=1e-3)


def test_from_torch_makes_room_for_what_its_relus_reach(tmp_path):
    module = torch.nn.Sequential(torch.nn.Linear(400, 1), torch.nn.ReLU())
    module[0].load_state_dict({"weight": torch.ones(1, 400), "bias": torch.zeros(1)})
    Policy.from_torch(module, observation_space=spaces.MultiBinary(400)).save(tmp_path / "policy")
    assert Policy.load(tmp_path / "policy").act(np.ones(400, bool)) == 400


@pytest.mark.parametrize("unit", [0, 1])
@pytest.mark.parametrize("runs_on", ["host", *supported_isas()], indirect=True)
def test_evaluate_refuses_a_relu_that_saturates(runs_on, unit):
    """Each of 100 units is 1, and a unit of the next layer adds them up."""
    adder = np.outer(np.arange(2) == unit, np.ones(100)), np.zeros(2)
    policy = Policy([(np.zeros((100, 4)), np.ones(100)), adder, (np.eye(2), np.zeros(2))])
    with pytest.raises(fpga_gym.Error, match="a ReLU of the policy"):
        fpga_gym.evaluate(POLE, policy, runs_on=runs_on)
