"""Rows without their zeros, against the same arithmetic on plain tensors."""

import numpy as np
import pytest
import torch
from gymnasium import spaces

from fpga_gym_learners import Learner
from fpga_gym_learners.inputs import inputs_of
from fpga_gym_learners.networks import ActorAndCritic, Centre, Trunk
from fpga_gym_learners.neural import Scaler
from fpga_gym_learners.sparse import Sparse


def rows_of(dtype, *shape):
    rng = np.random.default_rng(0)
    values = rng.integers(1, 6, shape) * (rng.random(shape) < 0.2)
    values[1], values[2] = 0, 3
    return torch.tensor(values.astype(dtype))


def dense(rows):
    return rows.times(torch.eye(rows.width))


@pytest.mark.parametrize("width", [64, 65, 127, 128, 400])
@pytest.mark.parametrize("dtype", [bool, np.uint8, np.float32])
def test_nothing_but_zeros_is_lost(dtype, width):
    plain, chosen = rows_of(dtype, 9, width), torch.tensor([8, 1, 1, 10, 2])
    rows = Sparse.of(plain)
    assert len(rows.values) == plain.count_nonzero()
    assert dense(rows).equal(plain.float())
    assert dense(rows.transposed()).equal(plain.T.float())
    both = Sparse.joined([rows, Sparse.of(plain.flip(0))]).index_select(0, chosen)
    assert dense(both).equal(torch.cat([plain, plain.flip(0)])[chosen].float())


def test_planes_are_rolled_alike():
    planes, centre = rows_of(np.uint8, 30, 5, 6, 3), Centre((5, 6, 3), 1)
    assert dense(centre(Sparse.of(planes))).equal(centre(planes).flatten(1).float())


@pytest.mark.parametrize(("high", "follows"), [(1, False), (5, False), (5, True)])
def test_a_network_gives_the_same_outputs_and_gradients(high, follows):
    plain, inputs = rows_of(np.uint8, 40, 10, 9), inputs_of(spaces.Box(0, high, (10, 9), np.uint8))
    network, found = ActorAndCritic(inputs.shape, 3, Trunk(8, 2)), []
    for rows in plain, Sparse.of(plain):
        scaler = Scaler(inputs, follows)
        if follows:
            scaler.follow(rows, torch.tensor(0.7))
        outputs = torch.cat(network(scaler(rows)), 1)
        found.append((outputs, torch.autograd.grad(outputs.sin().sum(), network.parameters())))
    torch.testing.assert_close(*found, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    ("env_id", "settings", "expected"),
    [
        ("Breakout-v1", {"channels": 0}, True),
        ("Breakout-v1", {}, False),
        ("CartPole-v1", {}, False),
        ("MiniGrid-Empty-8x8-v0", {}, False),
    ],
)
def test_zeros_are_skipped_where_a_dense_layer_meets_many(env_id, settings, expected):
    assert Learner(env_id, "ppo", **settings)._algorithm._agent.skips_zeros == expected
