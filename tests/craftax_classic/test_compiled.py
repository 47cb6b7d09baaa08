"""The compiled env does what its rules do in CPython, also where random play never gets."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.craftax_players import at_random, crowded
from support.states import set_state

import fpga_gym
from fpga_gym_hardware.envs.craftax import STATE, compact, floats, rules, sight
from fpga_gym_hardware.envs.craftax.player import ACHIEVEMENTS, Action
from fpga_gym_tools.checking.cpython import Draws, as_fields

ID = "Craftax-Classic-Symbolic-v1"


def fields_of(states):
    each = [as_fields(STATE, state, "") for state in states]
    return {name: np.array([it[name] for it in each], float) for name in each[0]}


@pytest.mark.parametrize(("obs_type", "form"), [("floats", floats), ("compact", compact)])
def test_crowded_places(obs_type, form):
    states = [crowded(seed, 0) for seed in range(100)]
    policy = at_random(0, restless=True)
    envs = fpga_gym.make_vec(ID, len(states), seed=0, obs_type=obs_type)
    envs.reset()
    set_state(envs, **fields_of(states))
    playing = dict(enumerate(states))
    for now in range(40):
        actions, rngs = [int(policy(None)) for _ in states], envs.snapshot().lanes["rng"]
        if now == 0:  # while tables and furnaces are still near
            actions = [Action.MAKE_WOOD_PICKAXE + lane // 2 % 6 for lane in range(len(states))]
        obs, rewards, terminated, _, infos = envs.step(actions)
        light = envs.snapshot().state["light"]
        for lane, state in list(playing.items()):
            reward, ended = rules.tick(state, actions[lane], Draws(rngs[lane].tolist()), now)
            assert abs(state.light - light[lane]) < 1e-5
            state.light = light[lane]
            seen, told = form.observe(state, now + 1, 10_000)
            assert_array_equal(obs[lane], seen)
            assert abs(rewards[lane] - reward) < 1e-6
            assert terminated[lane] == ended
            assert_allclose([infos[name][lane] for name in told], [*told.values()], rtol=1e-6)
            if ended:
                del playing[lane]
    found, expected = envs.snapshot().state, fields_of(playing.values())
    for name in found:
        assert_array_equal(found[name][[*playing]], expected[name], name)
    earned = np.bitwise_or.reduce([state.achievements for state in states])
    assert [name for i, name in enumerate(ACHIEVEMENTS) if not earned >> i & 1] == []


def test_the_compact_form_tells_what_the_floats_do():
    pair = [fpga_gym.make_vec(ID, 64, seed=0, obs_type=form) for form in ("floats", "compact")]
    for envs in pair:
        envs.reset()
    for actions in np.random.default_rng(0).integers(17, size=(200, 64)):
        wide, small = (envs.step(actions)[0] for envs in pair)
        blocks, cells, counts, (facing, light, asleep) = np.split(small.T, [63, 74, 90])
        view = np.zeros((64, sight.CELLS + 1, 21))
        view[:, :-1, :17] = np.eye(17)[blocks.T + 1]
        view[np.arange(64), cells, 17 + np.repeat(range(4), [3, 3, 2, 3])[:, None]] = 1
        rest = [counts.T / 10, np.eye(4)[facing], light / 255, asleep]
        assert_allclose(np.column_stack([view[:, :-1].reshape(64, -1), *rest]), wide, atol=0.004)


def test_a_map_without_its_border_is_refused():
    envs = fpga_gym.make_vec(ID, 1, seed=0, obs_type="compact")
    envs.reset()
    with pytest.raises(ValueError, match="border"):
        set_state(envs, map=1)
