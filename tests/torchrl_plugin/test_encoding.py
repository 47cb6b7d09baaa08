"""Spaces that a user's env may have, though no built-in one does."""

import numpy as np
import pytest
import torch
from gymnasium import spaces

from fpga_gym_torchrl.encoding import encoding_of

SPACES = [
    spaces.Discrete(3, start=-1),
    spaces.MultiDiscrete([2, 2]),
    spaces.MultiDiscrete([2, 5, 3], start=[1, -2, 0]),
    spaces.MultiDiscrete([[2, 3], [4, 5]]),
    spaces.MultiBinary([2, 3]),
    spaces.Box(-3, 9, (2,), np.int16),
    spaces.Box(-np.inf, np.inf, (2,)),
]


@pytest.mark.parametrize("categorical", [False, True])
@pytest.mark.parametrize("space", SPACES, ids=str)
def test_values_fit_the_spec_and_come_back(space, categorical):
    space.seed(0)
    values = np.array([space.sample() for _ in range(20)])
    encoding = encoding_of(space, categorical)
    spec, tensor = encoding.spec(20), torch.from_numpy(encoding.encode(values))
    assert (tensor.shape, tensor.dtype) == (spec.shape, spec.dtype)
    assert spec.is_in(tensor)
    assert np.array_equal(encoding.decode(tensor, 20), values)
    assert all(action in space for action in np.asarray(encoding.decode(spec.rand(), 20)))


def test_two_ones_in_a_row_do_not_make_up_for_none_in_another():
    with pytest.raises(ValueError, match="lane 1"):
        encoding_of(spaces.Discrete(2), False).decode(torch.tensor([[0, 1], [1, 1], [0, 0]]), 3)
