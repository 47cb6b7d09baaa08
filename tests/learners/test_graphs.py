"""PPO on a GPU's envs. Without a GPU, a stand-in for the graph replays what it saw being done."""

import contextlib

import numpy as np
import pytest
import torch
from support import gpu
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from fpga_gym_cuda.launcher import CudaLauncher
from fpga_gym_learners import Learner, checkpoint, neural
from fpga_gym_learners.on_policy import graphs

SMALL = {"envs": 5, "rollout_steps": 4, "width": 8, "channels": 2, "minibatch": 10, "seed": 0}
SMALL |= {"eval_episodes": 1, "eval_ticks": 9, "decay_steps": 300, "standardise": 1}


class Graph(TorchDispatchMode):
    """Like a real one, it repeats each operation on the same tensors and numbers, and no Python."""

    replays = 0

    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
        results = function(*arguments, **keywords or {})
        if function.namespace == "aten" and "empty" not in str(function):
            self.calls.append((function, arguments, keywords or {}, results))
        self.kept = results, getattr(self, "kept", None)  # a launch knows only their addresses
        return results

    @torch.no_grad()
    def replay(self):
        Graph.replays += 1
        if self.has_just_run:  # which a real capture would not have
            self.has_just_run = False
            return
        for function, arguments, keywords, results in self.calls:
            anew = function(*arguments, **keywords)
            for to, made in zip(tree_leaves(results), tree_leaves(anew), strict=False):
                if torch.is_tensor(to) and to.data_ptr() != made.data_ptr():
                    to.copy_(made)


@contextlib.contextmanager
def emulated_graphs(state, patch):
    launch = CudaLauncher.launch

    @contextlib.contextmanager
    def capturing(graph):
        def noted(*arguments):
            graph.calls.append((launch, arguments, {}, ()))
            return launch(*arguments)

        with patch.context() as inner, gpu.no_waiting(state), graph:
            inner.setattr(CudaLauncher, "launch", noted)
            inner.setattr(neural, "require_finite", lambda _: None)  # a real capture skips it
            yield
        graph.has_just_run = True

    if state:
        patch.setattr(torch.cuda, "CUDAGraph", Graph)
        patch.setattr(torch.cuda, "graph", capturing)
    yield


@pytest.mark.parametrize(
    ("env_id", "keywords"),
    [
        ("Pendulum-v1", {"options": {"max_episode_steps": 7}}),
        ("ConnectFour-v0", {"options": {"players": 2}, "version_interval": 40, "recurrent": 1}),
        ("Overcooked-v0", {"shaping_steps": 300, "central_critic": 1}),
    ],
)
def test_a_replayed_iteration_equals_one_that_python_runs(env_id, keywords, monkeypatch, tmp_path):
    def trained():
        device = "cuda" if gpu.IS_REAL else "cpu"
        learner = Learner(env_id, "ppo", runs_on="cuda", device=device, **SMALL | keywords)
        learner.train(320, threads=1)
        learner.save(tmp_path / "a")
        return checkpoint.load(tmp_path / "a").state

    with gpu.with_torch() as state, monkeypatch.context() as patch, emulated_graphs(state, patch):
        before, found = Graph.replays, trained()
        assert gpu.IS_REAL or Graph.replays - before >= 12
        patch.setattr(graphs, "_WARM_UPS", 100)
        expected = trained()
    for name in expected.arrays.keys() - {"play.envs"}:
        np.testing.assert_allclose(
            found.arrays[name], expected.arrays[name], 1e-3, 1e-5, err_msg=name
        )
    Learner.load(tmp_path / "a").train(340, threads=1)
