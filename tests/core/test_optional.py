"""How a device's optional methods decline work, or refuse it."""

import pytest

import fpga_gym
from fpga_gym_core import DeviceUnavailableError
from fpga_gym_cpu.device import CpuDevice, CpuLanes, chosen_isa


class PickyLanes(CpuLanes):
    """They take no frame skip but 1, and keep no settings of their own."""

    runs_on, is_closed = "picky", False

    def require(self, settings):
        if (settings[:, 1] != 1).any():
            raise DeviceUnavailableError("it skips no frames")

    def vary(self, lanes, settings):
        return None

    def close(self):
        self.is_closed = True
        super().close()


class Picky(CpuDevice):
    name, auto_rank = "picky", 0

    def open(self, request):
        self.lanes = PickyLanes(request, chosen_isa())
        return self.lanes


@pytest.fixture
def picky(add_plugin):
    add_plugin(devices=[device := Picky()])
    return device


def test_auto_closes_lanes_that_refuse_the_options_and_moves_on(picky):
    assert fpga_gym.make_vec("CartPole-v1", 2, runs_on="auto").runs_on == "picky"
    assert fpga_gym.make_vec("CartPole-v1", 2, runs_on="auto", frame_skip=2).runs_on == "cpu"
    assert picky.lanes.is_closed


@pytest.mark.parametrize("skip", [2, fpga_gym.per_lane(2, [1])])
def test_options_that_a_device_refuses_change_nothing(picky, skip):
    envs = fpga_gym.make_vec("CartPole-v1", 2, runs_on="picky", length=fpga_gym.per_lane([1, 2]))
    envs.reset(seed=0)
    with pytest.raises(DeviceUnavailableError, match="it skips no frames"):
        envs.configure(frame_skip=skip)
    envs.step([0, 0])
    assert envs.snapshot().lanes["elapsed"].tolist() == [1, 1]
