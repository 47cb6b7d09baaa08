"""`search` on envs with state that their players cannot see."""

import numpy as np
import pytest
from support.catalogue import CRAFTAX, IDS
from support.states import set_state

import fpga_gym
from fpga_gym import per_lane
from fpga_gym_core import Batch, Variant, lane_fields
from fpga_gym_core.registry import registry
from fpga_gym_cpu.device import CpuDevice
from fpga_gym_hardware.envs.blackjack import Blackjack
from fpga_gym_search import redrawing

EIGHTEEN = {"player.hard": 18, "player.has_ace": False, "is_natural": False, "shown_card": 10}
GREEN, YELLOW, ABOARD = 1, 2, 4


def lanes_with(env_id, count, state, **keywords):
    envs = fpga_gym.make_vec(env_id, count, seed=0, **keywords)
    envs.reset()
    set_state(envs, **state)
    return envs


def hands(hole, count=8):
    return lanes_with("Blackjack-v1", count, EIGHTEEN | {"hidden_card": hole})


def fares(whim, count=8, **keywords):
    """A passenger has just boarded at the red stand, for the yellow one, four moves south."""
    state = {"position": 0, "passenger": ABOARD, "destination": YELLOW, "whim": whim}
    return lanes_with("Taxi-v4", count, state, **{"fickle_passenger": True} | keywords)


def redrawn(envs, field, count=20_000):
    """A field's value in each lane's simulations."""
    batch, seeds = Batch.of(envs), np.arange(envs.num_envs, dtype=np.uint64)
    roots = redrawing.redrawn_roots(batch.configuration, batch.read(), seeds, count)
    return np.array([lane_fields.from_records(batch.core.design, one)[0][field] for one in roots])


def assert_shares(values, shares):
    """Within five standard deviations, for each value from 0 up."""
    expected = len(values) * np.asarray(shares)
    assert (abs(np.bincount(values, minlength=len(shares)) - expected) <= 5 * expected**0.5).all()


@pytest.mark.parametrize("has_model", [False, True])
@pytest.mark.parametrize(("make", "secrets"), [(hands, (7, 10)), (fares, (0, 3))])
def test_the_visits_do_not_depend_on_hidden_state_unless_it_may_be_seen(make, secrets, has_model):
    def search(secret, **keywords):
        envs = make(secret)
        answer = np.ones((8, envs.single_action_space.n)), np.zeros(8)
        model = (lambda obs: answer) if has_model else None
        visits = fpga_gym.search(envs, 300, model=model, seed=0, horizon=8, **keywords)
        assert (envs.snapshot().state[Batch.of(envs).core.hidden_state()[0]] == secret).all()
        return visits

    assert np.array_equal(*(search(secret) for secret in secrets))
    if make is hands or not has_model:  # a model that knows nothing never finds the fare
        assert not np.array_equal(*(search(secret, see_hidden=True) for secret in secrets))


def test_each_simulation_has_a_hole_card_of_its_own():
    """A search that kept one card for a lane would hit in the 4 lanes of 13 that drew a ten."""
    assert not fpga_gym.search(hands(10, 100), 2000, seed=0).argmax(axis=1).any()
    assert fpga_gym.search(hands(10, 100), 2000, seed=0, see_hidden=True).argmax(axis=1).all()


def test_a_hole_card_is_any_of_the_deck_even_under_the_envs_own_seed():
    assert_shares(redrawn(hands(7, 1), "hidden_card")[0], np.array([0, *[1] * 9, 4]) / 13)
    envs = fpga_gym.make_vec("Blackjack-v1", 300)
    envs.reset(seed=range(300))
    agrees = redrawn(envs, "hidden_card", 1)[:, 0] == envs.snapshot().state["hidden_card"]
    assert_shares(agrees, [144 / 169, 25 / 169])


def test_a_whim_is_drawn_under_each_lanes_options():
    options = {"fickle_passenger": [False, True, True], "fickle_probability": [0.3, 0.3, 0.9]}
    envs = fares(0, 3, **{name: per_lane(values) for name, values in options.items()})
    for whims, chance in zip(redrawn(envs, "whim"), (0, 0.3, 0.9), strict=True):
        assert_shares(whims, [1 - chance, *[chance / 3] * 3])
    visits = fpga_gym.search(envs, seed=0, horizon=8)
    set_state(envs, whim=[0, 3, 3])
    assert np.array_equal(fpga_gym.search(envs, seed=0, horizon=8), visits)


def test_a_passenger_who_has_ridden_has_no_whim_left():
    envs = fares(0, 3)
    set_state(envs, position=[5, 20, 5], passenger=[ABOARD, ABOARD, GREEN])
    assert redrawn(envs, "whim", 100).any(axis=1).tolist() == [False, False, True]


def test_a_lanes_visits_depend_neither_on_the_device_nor_on_the_batch(monkeypatch):
    envs = hands(7, 70)
    visits = fpga_gym.search(envs, 50, seed=9)
    alone = fpga_gym.search(hands(7, 1), 50, seed=fpga_gym.lane_seeds(9, 70)[66])
    assert np.array_equal(alone, visits[66:67])
    monkeypatch.setattr(CpuDevice, "play_out", lambda self, playouts: False)
    monkeypatch.setattr(redrawing, "_WORDS_AT_ONCE", 1000)
    assert np.array_equal(fpga_gym.search(envs, 50, seed=9), visits)


@pytest.mark.parametrize("env_id", ["MiniRTS-v0", "CaptureTheFlag-v0"])
def test_fog_is_searched_only_on_request(env_id):
    envs = lanes_with(env_id, 1, {})
    with pytest.raises(fpga_gym.Error, match=f"what {env_id} hides .* pass see_hidden=True"):
        fpga_gym.search(envs)
    assert fpga_gym.search(envs, 3, horizon=2, see_hidden=True).sum() == 3


def test_the_envs_that_hide_state_by_default():
    entries = {env_id: registry().envs[env_id] for env_id in IDS}
    hiding = {env_id for env_id, (env, _) in entries.items() if env().hidden_state()}
    grids = {env_id for env_id in IDS if env_id.startswith("MiniGrid-")}
    assert hiding - grids == {
        "Blackjack-v1",
        "MiniRTS-v0",
        "CaptureTheFlag-v0",
        "Hanabi-v0",
        CRAFTAX,
    }
    assert hiding > grids


def test_a_redraw_that_leaves_a_hidden_field_is_refused(add_plugin):
    class Careless(Blackjack):
        variants = (Variant("Careless-v0"),)

        def hidden_state(self):
            return "hidden_card", "shown_card"

    add_plugin(envs=[Careless])
    with pytest.raises(fpga_gym.Error, match="redraw must give the fields that hidden_state names"):
        fpga_gym.search(lanes_with("Careless-v0", 1, {}))
