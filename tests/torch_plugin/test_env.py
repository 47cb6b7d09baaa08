"""`library="torch"` on both devices, against the NumPy env and Gymnasium's own statistics."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.wrappers.vector import RecordEpisodeStatistics
from support import awkward, gpu
from support.catalogue import ALL_IDS, PLANES, each
from support.views import Inverted
from torch.utils._pytree import tree_leaves, tree_leaves_with_path, tree_map

import fpga_gym
from fpga_gym_core import CallOrderError, InvalidTypeError, InvalidValueError
from fpga_gym_kit.sampling import RandomPlay

LANES, POLE = 37, "CartPole-v1"
MODES = ["NextStep", "SameStep", "Disabled"]
FEW = [POLE, "Pendulum-v1", "Blackjack-v1", "Taxi-v4", "ConnectFour-v0", awkward.FOLDER]
CASES = [(env_id, {}) for env_id in (ALL_IDS if gpu.IS_REAL else FEW)]
CASES += [("ConnectFour-v0", {"players": 2}), *(PLANES if gpu.IS_REAL else PLANES[-1:])]


def make(runs_on, env_id=POLE, **keywords):
    keywords = {"seed": 0, "max_episode_steps": 12} | keywords
    return fpga_gym.make_vec(env_id, LANES, library="torch", runs_on=runs_on, **keywords)


def started(*arguments, **keywords):
    (envs := make(*arguments, **keywords)).reset()
    return envs


def pushes(envs, dtype=torch.int64):
    return torch.ones(LANES, dtype=dtype, device=envs.device)


def assert_same(found, expected, lanes=...):
    ours, theirs = (dict(tree_leaves_with_path(tree)) for tree in (found, expected))
    assert ours.keys() == theirs.keys()
    for one, other in ((ours[path], theirs[path]) for path in ours):
        other = other.cpu().numpy() if isinstance(other, torch.Tensor) else other
        np.testing.assert_array_equal(one.cpu().numpy()[lanes], other[lanes], strict=True)


def assert_plays_as_numpy(envs, twin, masked):
    rng, play = np.random.default_rng(0), RandomPlay(twin.action_space, 0)
    obs, infos = twin.reset()
    assert_same(envs.reset(), (obs, infos))
    names, ends = list(infos), 0
    for _ in range(25):
        actions, mask = play(infos.get("action_mask")), rng.random(LANES) < 0.7 if masked else None
        given = tree_map(
            lambda a: a if a is None else torch.tensor(a, device=envs.device), [actions, mask]
        )
        *found, our_infos = envs.step(*given)
        obs, reward, terminated, truncated, infos = twin.step(actions, mask)
        assert_same(found, (obs, reward.astype(np.float32), terminated, truncated))
        assert_same([our_infos[name] for name in names], [infos[name] for name in names])
        done = terminated | truncated
        ends += done.sum()
        if twin.autoreset_mode.value == "SameStep":
            assert_same([our_infos["_final_obs"], our_infos["_final_info"]], [done, done])
            assert_same(our_infos["final_obs"], obs, ~done)
            for lane in np.flatnonzero(done):
                row = tree_map(lambda rows, lane=lane: rows[lane], our_infos["final_obs"])
                assert_same(row, tree_map(np.asarray, infos["final_obs"][lane]))
                assert_same(our_infos["final_info"], infos["final_info"], lane)
        elif twin.autoreset_mode.value == "Disabled":
            found = envs.reset(options={"reset_mask": found[2] | found[3]})
            assert_same(found[0], twin.reset(options={"reset_mask": done})[0])
            infos = tree_map(lambda tensor: tensor.cpu().numpy(), found[1])
    assert ends


@each(CASES)
def test_it_gives_what_the_numpy_env_does(runs_on, env_id, options):
    for mode, masked in zip([*MODES, "SameStep"], [True, False, True, True], strict=True):
        keywords = {"seed": 0, "max_episode_steps": 12, "autoreset_mode": mode, **options}
        twin = fpga_gym.make_vec(env_id, LANES, runs_on="cpu", **keywords)
        assert_plays_as_numpy(make(runs_on, env_id, **keywords), twin, masked)


def test_a_view_in_numpy_still_gives_tensors_on_the_device(runs_on, add_plugin):
    add_plugin(envs=[Inverted])
    envs = make(runs_on, "TicTacToe-v0")
    assert_plays_as_numpy(envs, fpga_gym.make_vec("TicTacToe-v0", LANES, seed=0), False)
    assert envs.finished().returns.device == envs.reset()[0].device == envs.device


def test_it_is_a_gymnasium_vector_env(runs_on):
    envs = make(runs_on)
    assert isinstance(envs, gymnasium.vector.VectorEnv)
    assert envs.metadata["torch"]
    assert envs.device.type == ("cuda" if gpu.IS_REAL and runs_on == "cuda" else "cpu")
    with pytest.raises(gymnasium.error.ResetNeeded):
        envs.step(pushes(envs))
    envs.reset()
    envs.close()
    with pytest.raises(CallOrderError, match="closed"):
        envs.step(pushes(envs))
    envs.reset()
    assert envs.step(pushes(envs))[1].sum() == LANES


@pytest.mark.parametrize("mode", MODES)
def test_finished_sums_what_gymnasiums_wrapper_reports(runs_on, mode):
    limits = fpga_gym.per_lane(np.arange(LANES) + 5)
    keywords = {"seed": 0, "max_episode_steps": limits, "frame_skip": 2}
    envs = started(runs_on, "Pendulum-v1", autoreset_mode=mode, **keywords)
    twin = fpga_gym.make_vec("Pendulum-v1", LANES, runs_on="cpu", **keywords)
    twin, episodes = RecordEpisodeStatistics(twin), [[] for _ in range(LANES)]
    twin.reset()
    for _ in range(60):
        infos = twin.step(np.ones((LANES, 1)))[-1]
        for lane in np.flatnonzero(infos.get("_episode", [])):
            episodes[lane].append([1, infos["episode"]["r"][lane], infos["episode"]["l"][lane]])
    for _ in range(40):
        _, _, terminated, truncated, _ = envs.step(pushes(envs)[:, None])
        if mode == "Disabled":
            envs.reset(options={"reset_mask": terminated | truncated})
    found = np.transpose([column.tolist() for column in envs.finished()])
    assert found[:, 0].min() >= 1
    for row, of_lane in zip(found, episodes, strict=True):
        np.testing.assert_allclose(row, np.sum(of_lane[: int(row[0])], axis=0), rtol=1e-12)
    assert not any(column.any() for column in envs.finished())


def test_each_player_has_its_returns(runs_on):
    envs = started(runs_on, "ConnectFour-v0", players=2)
    for move in 0, 1, 0, 1, 0, 1, 0:
        envs.step(move * pushes(envs))
    assert [column[0].tolist() for column in envs.finished()] == [1, [1, -1], 7]


def lengths_of_next_episodes(envs):
    envs.finished()
    for _ in range(4):
        envs.step(pushes(envs))
    episodes, returns, lengths = envs.finished()
    assert returns.equal(lengths.double())
    return (lengths * (episodes == 1)).tolist()


def test_an_episodes_start_goes_with_its_lane(runs_on):
    envs = started(runs_on, max_episode_steps=5)
    for _ in range(2):
        envs.step(pushes(envs))
    envs.reset(options={"reset_mask": np.arange(LANES) == 1})
    envs.step(pushes(envs))
    envs.copy_lanes(torch.tensor([1]), [2, 3])
    saved = envs.snapshot()
    for same in copy.deepcopy(envs), pickle.loads(pickle.dumps(envs)), envs:
        assert lengths_of_next_episodes(same) == [5] * LANES
    envs.restore(saved)
    assert lengths_of_next_episodes(envs) == [5] * LANES
    saved.episodes.clear()
    envs.restore(saved)
    assert lengths_of_next_episodes(envs) == [0] * LANES


@pytest.mark.parametrize("env_id", ["Taxi-v4", awkward.FOLDER])
def test_out_takes_the_results_wherever_a_rollouts_rows_lie(runs_on, env_id):
    envs, twin = (started(runs_on, env_id, autoreset_mode="SameStep") for _ in range(2))
    actions = torch.tensor(envs.action_space.sample(), device=envs.device)
    expected = [twin.step(actions) for _ in range(3)]
    *first, infos = expected[0]
    kept = {name: infos[name] for name in ("action_mask", "final_obs") if name in infos}
    rollout = tree_map(lambda one: one.new_zeros((4, *one.shape)), (*first, kept))
    for step in range(3):
        out = tree_map(lambda rows, step=step: rows[step], rollout)
        found = envs.step(actions, out=out)
        assert found[1] is out[1]
        assert found[4]["final_obs"] is out[4]["final_obs"] or env_id == awkward.FOLDER
        assert_same(found, expected[step])
    for step, (*results, infos) in enumerate(expected):
        wanted = *results, {name: infos[name] for name in kept}
        assert_same(tree_map(lambda rows, step=step: rows[step], rollout), wanted)
    assert not any(rows[3].cpu().numpy().any() for rows in tree_leaves(rollout))


def test_a_wrong_out_or_action_is_refused_before_anything_changes(runs_on):
    envs = started(runs_on)
    before, zeros = envs.snapshot().to_bytes(), torch.zeros(LANES, 2, device=envs.device)
    for out, message in [
        ((None, zeros[:, 0], None, None), "rewards must be a contiguous torch.float32 tensor"),
        ((zeros, None, None, None), r"obs must be .* of shape \(37, 4\)"),
        ((None, None, pushes(envs), None), "terminated must be a contiguous torch.bool"),
        ((None, None, None, None, {"final_obs": zeros}), "final_obs"),
        (zeros, r"out must be \(obs, rewards"),
    ]:
        with pytest.raises(fpga_gym.Error, match=message):
            envs.step(pushes(envs), out=out)
    with pytest.raises(InvalidValueError, match=r"actions must have shape \(37,\)"):
        envs.step(zeros)
    with pytest.raises(InvalidTypeError, match="mask must hold booleans"):
        envs.step(pushes(envs), pushes(envs))
    with pytest.raises(InvalidValueError, match=r"lane 0\) must be an integer from 0 to 1"):
        envs.step([2] * LANES)
    assert envs.snapshot().to_bytes() == before


def test_actions_of_any_real_kind(runs_on):
    envs, names = started(runs_on), "bool uint8 int8 int32 float16 bfloat16 float32 float64"
    saved, odd = envs.snapshot(), torch.arange(LANES, device=envs.device) % 2
    expected = envs.step(odd)
    kinds = [odd.to(getattr(torch, name)) for name in names.split()]
    kinds += [odd.repeat_interleave(2)[::2], odd.float().requires_grad_(), odd.tolist(), odd.cpu()]
    for actions in kinds:
        envs.restore(saved)
        assert_same(envs.step(actions), expected)


@pytest.mark.parametrize("backend", ["aot_eager", *["inductor"] * gpu.IS_REAL])
def test_it_compiles_as_one_graph(runs_on, backend):
    def rollout(envs, rewards):
        actions, seen = torch.zeros(LANES, dtype=torch.int64, device=rewards.device), []
        envs.step(actions)  # its results go unused
        for step in range(3):
            obs, *_, infos = envs.step(actions, out=(None, rewards[step], None, None))
            actions = infos["action_mask"].long().argmax(1)
            seen += [obs, infos["final_obs"]]
        return seen

    torch.compiler.reset()
    compiled = torch.compile(rollout, fullgraph=True, backend=backend)
    for _ in range(2):  # a second env must not be taken for the first
        envs, twin = (
            started(runs_on, "ConnectFour-v0", autoreset_mode="SameStep") for _ in range(2)
        )
        for _ in range(3):
            found, expected = torch.zeros(2, 3, LANES, device=envs.device)
            assert_same(compiled(envs, found), rollout(twin, expected))
            assert found.equal(expected)
        assert_same(finished := envs.finished(), twin.finished())
        assert finished.episodes.any()
