import pytest
from f2.instance import Instance

from fpga_gym_core import Batch


@pytest.fixture
def instance(tmp_path, monkeypatch):
    """With nothing on its bus."""
    instance = Instance(tmp_path / "devices")
    monkeypatch.setenv("FPGA_GYM_F2_DIR", str(instance.bus))
    monkeypatch.setattr("fpga_gym_fpga.f2.link.Bar", instance.bar)
    return instance


@pytest.fixture
def card(instance):
    """The folder of a card that holds CartPole, with a linear policy."""
    return instance.load("0000:34:00.0")


@pytest.fixture
def batch(instance):
    """Makes started batches of CartPole, and closes them afterwards."""
    made = []

    def make(lanes=70, runs_on="f2"):
        made.append(Batch("CartPole-v1", lanes, runs_on=runs_on, seed=0))
        made[-1].reset()
        return made[-1]

    yield make
    for each in made:
        each.close()
