"""Each Gymnasium has one Taxi, so the other id meets its reference under the other Gymnasium."""

import itertools

import gymnasium
import numpy as np
import pytest
from support import toy_text
from support.states import set_state

import fpga_gym

TAXI = "Taxi-v4" if "Taxi-v4" in gymnasium.registry else "Taxi-v3"
SOUTH, NORTH, EAST, WEST, PICK_UP, DROP_OFF = range(6)
ABOARD = 4

RAINS = [{}, {"is_rainy": True}]
WHIMS = [{}]
if TAXI == "Taxi-v4":
    RAINS += [{"is_rainy": True, "rainy_probability": chance} for chance in (0, 0.3, 1)]
    WHIMS += [{"fickle_probability": chance} for chance in (0, 0.75, 1)]


def fields_of(states):
    return {"position": states // 20, "passenger": states // 4 % 5, "destination": states % 4}


@pytest.mark.parametrize("keywords", RAINS, ids=str)
def test_every_move_is_gymnasiums(keywords):
    reference = gymnasium.make(TAXI, **keywords).unwrapped
    samples = 200 if keywords == {"is_rainy": True} else 50 if keywords else 2
    toy_text.check_transitions(TAXI, reference, fields_of, samples, **keywords)


def test_starts_are_gymnasiums():
    toy_text.check_starts(TAXI, gymnasium.make(TAXI).unwrapped)


def test_every_action_mask_is_gymnasiums():
    envs = fpga_gym.make_vec(TAXI, 500)
    envs.reset()
    _, info = set_state(envs, **fields_of(np.arange(500)))
    expected = list(map(gymnasium.make(TAXI).unwrapped.action_mask, range(500)))
    np.testing.assert_array_equal(info["action_mask"], expected, strict=True)


@pytest.mark.parametrize("keywords", WHIMS, ids=str)
def test_a_fickle_passenger_picks_any_other_stand_whatever_the_start(keywords):
    chance = keywords.get("fickle_probability", 0.3)
    envs = fpga_gym.make_vec(TAXI, 200_000, fickle_passenger=True, **keywords)
    starts, _ = envs.reset(seed=0)
    set_state(envs, position=12, passenger=ABOARD)
    obs, *_ = envs.step(np.full(envs.num_envs, EAST))
    expected = {
        (start, stand): share * (1 - chance if stand == start % 4 else chance / 3)
        for start, share in enumerate(gymnasium.make(TAXI).unwrapped.initial_state_distrib)
        for stand in range(4)
    }
    toy_text.assert_frequencies(
        list(zip(starts.tolist(), (obs % 4).tolist(), strict=True)), expected
    )


@pytest.mark.parametrize("is_rainy", [False, True])
def test_a_fickle_passenger_speaks_up_when_gymnasiums_does(is_rainy):
    reference = gymnasium.make(TAXI, is_rainy=is_rainy, fickle_passenger=True).unwrapped
    states, actions = np.array(list(itertools.product(range(500), range(6)))).T
    envs = fpga_gym.make_vec(TAXI, len(states), is_rainy=is_rainy, fickle_passenger=True)
    envs.reset(seed=0)
    set_state(envs, whim=2, **fields_of(states))
    obs, *_ = envs.step(actions)
    still_fickle = envs.snapshot().state["whim"] != 0

    for state, action, after, waits in zip(states, actions, obs, still_fickle, strict=True):
        # The reference is left with the one branch that our lane took.
        branches = reference.P[state][action]
        branches[:] = [(1.0, *rest) for _, *rest in branches if rest[0] // 4 == after // 4][:1]
        reference.s, reference.fickle_step = state, True
        expected = reference.step(action)[0]
        assert waits == reference.fickle_step
        assert (after % 4 == state % 4) == (expected % 4 == state % 4)


def test_a_passenger_is_steady_once_the_option_is_off():
    envs = fpga_gym.make_vec(TAXI, 100, fickle_passenger=True)
    starts, _ = envs.reset(seed=0)
    set_state(envs, position=12, passenger=ABOARD)
    envs.configure(fickle_passenger=False)
    np.testing.assert_array_equal(envs.step(np.full(100, EAST))[0] % 4, starts % 4)


def test_has_gymnasiums_interface():
    toy_text.check_interface(TAXI)


@pytest.mark.parametrize("env_id", ["Taxi-v3", "Taxi-v4"])
def test_frames_are_gymnasiums(env_id):
    toy_text.check_frames(env_id, [NORTH, PICK_UP, EAST, DROP_OFF, WEST, SOUTH], TAXI)


@pytest.mark.parametrize("name", ["rainy_probability", "fickle_probability"])
def test_only_v4_takes_probabilities(name):
    with pytest.raises(fpga_gym.Error, match=f"Taxi-v3 has no keyword '{name}'"):
        fpga_gym.make("Taxi-v3", **{name: 0.5})
    with pytest.raises(fpga_gym.Error, match=f"{name} must be a number from 0 to 1, not 1.5"):
        fpga_gym.make("Taxi-v4", **{name: 1.5})


@pytest.mark.parametrize(("field", "most"), [("position", 24), ("passenger", 4)])
def test_restore_refuses_a_state_outside_the_town(field, most):
    with pytest.raises(fpga_gym.Error, match=rf"{field}\[1\] \(lane 1\) must be from 0 to {most}"):
        set_state(fpga_gym.make_vec(TAXI, 2), **{field: [most, most + 1]})
