"""Tic-tac-toe in the libraries and tools. Only an illegal move can end it within two moves."""

import itertools
import json

import numpy as np
import pytest
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from support.tic_tac_toe import FOLDER
from torchrl.collectors import Collector
from torchrl.envs import ActionMask, check_env_specs

import fpga_gym
from fpga_gym import cli, conformance
from fpga_gym_core import Batch
from fpga_gym_kit.sampling import RandomPlay
from fpga_gym_learners import Learner
from fpga_gym_learners.asynchronous.workers import WORKERS, Worker
from fpga_gym_tools.checking.play import play
from fpga_gym_tools.commands import record
from fpga_gym_tools.timing import LegalPlay


def empty_cells(obs):
    return ~np.asarray(obs, bool).any(axis=-1).reshape(*obs.shape[:-3], 9)


def are_legal(obs, actions):
    return np.take_along_axis(empty_cells(obs), np.asarray(actions)[..., None], -1)[..., 0]


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_two_players_in_gymnasium_are_a_single_env_for_each_lane(mode):
    envs = fpga_gym.make_vec(FOLDER, 5, players=2, autoreset_mode=mode)
    singles, sample = (
        [fpga_gym.make(FOLDER, players=2) for _ in range(5)],
        RandomPlay(envs.action_space, 0),
    )
    _, infos = envs.reset()
    ended = [not one.reset() for one in singles]
    for _ in range(30):
        actions = sample(infos["action_mask"])
        obs, rewards, terminated, _, infos = envs.step(actions)
        for lane, one in enumerate(singles):
            if ended[lane]:
                (seen, info), reward, done = one.reset(), [0, 0], False
            else:
                seen, reward, done, _, info = one.step(actions[lane])
            if done and mode == "SameStep":
                np.testing.assert_equal(infos["final_obs"][lane], seen)
                seen, info = one.reset()
            ended[lane] = done and mode == "NextStep"
            found = obs[lane], rewards[lane], terminated[lane], infos["player"][lane]
            np.testing.assert_equal(found, (seen, reward, done, info["player"]))


def test_two_players_in_a_pool():
    rng, wins = np.random.default_rng(0), np.zeros(2)
    with fpga_gym.make_pool(FOLDER, 64, 32, players=2, history=3) as pool:
        for _ in range(60):
            arrival = pool.recv()
            assert np.array_equal(arrival.info["player"], (~empty_cells(arrival.obs)).sum(-1) % 2)
            wins += (arrival.reward == 1).sum(axis=0)
            masks = arrival.info["action_mask"]
            pool.send((rng.random(masks.shape) * masks).argmax(-1), arrival.env_ids)
    assert arrival.history.reward.shape == (3, 32, 2)
    assert wins[0] > wins[1] > 0


def test_a_library_for_one_player_says_so():
    with pytest.raises(fpga_gym.Error, match=r"2 players, .* Give players=1, or use TorchRL"):
        fpga_gym.make_vec(FOLDER, 2, library="sb3", players=2)


def test_maskable_ppo_learns_and_plays_only_legal_moves():
    envs = fpga_gym.make_vec(FOLDER, 64, library="sb3")
    settings = {"n_steps": 8, "batch_size": 256, "n_epochs": 3, "learning_rate": 3e-3}
    model = MaskablePPO("MlpPolicy", envs, seed=0, device="cpu", **settings).learn(8000)
    buffer = model.rollout_buffer
    assert are_legal(buffer.observations, buffer.actions.ravel().astype(int)).all()
    returns, _ = evaluate_policy(model, envs, 256, return_episode_rewards=True)
    assert np.mean(returns) > 0.6  # random legal moves get 0.3
    on_device = fpga_gym.evaluate(FOLDER, fpga_gym.Policy.from_torch(model), 2000, seed=0)
    assert on_device.returns.mean() == pytest.approx(np.mean(returns), abs=0.12)


@pytest.mark.parametrize("categorical", [False, True])
def test_torchrls_action_mask(categorical):
    torch.manual_seed(0)
    env = fpga_gym.make_vec(FOLDER, 8, library="torchrl", categorical_action_encoding=categorical)
    masked = env.append_transform(ActionMask())
    check_env_specs(masked)
    collector = Collector(masked, masked.rand_action, frames_per_batch=160, total_frames=160)
    for steps in masked.rollout(20, break_when_any_done=False), *collector:
        actions = steps["action"] if categorical else steps["action"].long().argmax(-1)
        assert are_legal(steps["observation"].numpy(), actions).all()
        assert steps["next", "done"].sum() >= 8 * 4
    collector.shutdown()


@pytest.mark.parametrize("algo", WORKERS)
def test_the_learners_keep_to_the_masks(algo, monkeypatch):
    rollouts, learn = [], Worker.learn
    monkeypatch.setattr(Worker, "learn", lambda w, r: rollouts.append(r) or learn(w, r))
    learner = Learner(FOLDER, algo, seed=0, workers=2, envs_per_worker=8, update_interval=3)
    learner.train(400, threads=1)
    assert rollouts
    for one in rollouts:
        going_on = ~one.terminated.numpy()
        assert are_legal(one.obs.numpy(), one.action).all()
        assert np.array_equal(one.legal, empty_cells(one.obs.numpy()))
        assert np.array_equal(
            one.final_legal[going_on], empty_cells(one.final_obs.numpy())[going_on]
        )
    assert learner.evaluate(200, seed=0).wins > 50  # it would repeat one cell, and never win
    assert learner.act(np.zeros((9, 3, 3, 2)), np.eye(9)).tolist() == list(range(9))
    with pytest.raises(fpga_gym.Error, match=r"need one player .* has 2 players"):
        Learner(FOLDER, algo, options={"players": 2})


@pytest.mark.parametrize("name", conformance.CHECKS)
def test_the_conformance_suite(name):
    conformance.check(name, FOLDER, runs_on="cpu", steps=1000)


def test_checks_play_mostly_legal_moves_and_some_others():
    steps, legal = list(play(Batch(FOLDER, 500, seed=0, players=2), 30)), []
    for before, step in itertools.pairwise(steps):
        legal += are_legal(before.outcome["obs"], step.actions)[~step.resets].tolist()
    assert 0.99 < np.mean(legal) < 1


@pytest.mark.parametrize("players", [1, 2])
def test_record_plays_whole_games(players, tmp_path):
    env = fpga_gym.make(FOLDER, players=players, seed=0)
    ends = "".join(
        "." if frame.step else " " for frame in record.play(env, record.random_policy(env, 0), 30)
    )
    assert min(map(len, ends.split())) == (3, 5)[players - 1]
    page = tmp_path / "game.html"
    assert cli.main(["record", FOLDER, f"--set=players={players}", "-o", str(page)]) == 0
    assert "TicTacToe-v0" in page.read_text()


def test_bench_times_legal_moves_however_often_it_replays_them(monkeypatch, capsys):
    envs = fpga_gym.make_vec(FOLDER, 4, seed=0)
    timer, step, legal = LegalPlay(envs, envs.reset()[1]["action_mask"]), envs.step, []

    def watched(actions):
        saved = envs.snapshot()
        taken = saved.state["marks"].any(axis=1)[range(4), actions]
        legal.append(not (taken & ~saved.lanes["ended"]).any())
        return step(actions)

    monkeypatch.setattr(envs, "step", watched)
    assert min(timer(7), timer(300)) > 0
    assert legal == [True] * 307
    assert cli.main(["bench", FOLDER, "--num-envs=8", "--seconds=0.01", "--json", "--peers"]) == 0
    assert json.loads(capsys.readouterr().out)["measured"][0]["steps_per_second"] > 0


def test_random_play_is_uniform_over_what_each_mask_allows():
    sample = RandomPlay(spaces.MultiDiscrete([[4, 4]] * 3000, start=[[1, 1]] * 3000), 0)
    actions = sample(np.broadcast_to([[1, 0, 1, 0], [0, 0, 0, 0]], (3000, 2, 4)))
    shares = [np.bincount(column - 1, minlength=4) / 3000 for column in actions.T]
    np.testing.assert_allclose(shares, [[0.5, 0, 0.5, 0], [0.25] * 4], atol=0.03)
    one = RandomPlay(spaces.Discrete(3), 0)
    assert {one([0, 0, 1]) for _ in range(20)} == {2}
    assert {one([0, 1]) for _ in range(20)} == {0, 1, 2}  # a mask of something else
