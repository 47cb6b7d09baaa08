"""`runs_on="f2"`, against the Verilated wrapper behind a stand-in for sysfs."""

import errno
import json
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from f2.instance import LiveBar
from fpga.odd import assert_same
from support import manual, policies

import fpga_gym
from fpga_gym import conformance
from fpga_gym.cli import main
from fpga_gym_core import Batch, Bid, DeviceError, DeviceUnavailableError, OutdatedBuildError
from fpga_gym_fpga import slot
from fpga_gym_fpga.f2.device import F2Device
from fpga_gym_fpga.f2.window import CONTROL, RECEIPT
from fpga_gym_tools.doctor import selftest

ONES = np.ones(70, np.int64)
STRANGERS = {
    "0000:00:04.0": "1d0f:8061 1d0f:0000",  # a disk
    "0000:10:00.0": "1d0f:9048 fedd:1d51",  # an F2 with no image
    "0000:11:00.0": "1d0f:f010 fedc:4647",
    "0000:12:00.0": "1d0f:f0f6 fedc:1d51",
    "0000:13:00.0": "10ee:f0f6 fedc:4647",
}


@pytest.fixture
def doctor(monkeypatch, capsys):
    monkeypatch.setattr(selftest, "_SECONDS", 0.02)
    monkeypatch.setattr("fpga_gym_cuda.driver.is_installed", lambda: False)
    monkeypatch.setattr("fpga_gym_fpga.xdma.sysfs.ROOT", manual.ROOT / "tests")

    def run():
        status, report = main(["doctor", "--json"]), json.loads(capsys.readouterr().out)
        return status, {each["check"]: each for each in report["checks"]}, report["pci"]

    return run


def same_steps(card, cpu):
    for _ in range(12):
        assert_same(card.step_then_reset(ONES), cpu.step_then_reset(ONES))


@pytest.mark.parametrize("name", conformance.CHECKS)
def test_conforms(card, name):
    conformance.check(name, "CartPole-v1", runs_on="f2", steps=1000)


@pytest.mark.large
@pytest.mark.parametrize(
    ("env_id", "network"),
    [("CartPole-v1", (2,)), ("Taxi-v4", ()), ("ConnectFour-v0", ()), ("MinAtar/Breakout-v1", ())],
)
def test_conforms_at_length(instance, env_id, network):
    instance.load("0000:34:00.0", env_id, network)
    for name in conformance.CHECKS:
        conformance.check(name, env_id, runs_on="f2")


def test_a_population_plays_on_the_card(card):
    """The stand-in's shell gives all ones from the first access that takes 8 µs."""
    policy = policies.policy_for("CartPole-v1", (), members=9)
    ours, cpus = (
        fpga_gym.evaluate("CartPole-v1", policy, 40, seed=0, runs_on=on) for on in ("f2", "cpu")
    )
    assert ours.runs_on == "f2:0"
    assert_same((ours.returns, ours.lengths), (cpus.returns, cpus.lengths))


def test_the_manuals_first_evaluation(card, capsys):
    (script,) = manual.scripts("f2").values()
    manual.run(script)
    assert capsys.readouterr().out.startswith("f2:0 ")


def test_only_our_images_are_touched(instance, batch):
    for address, ids in STRANGERS.items():
        instance.plug(address, ids)
    with pytest.raises(DeviceUnavailableError, match=r"no AWS F2 card .* holds an image"):
        batch()
    assert batch(runs_on="auto").runs_on == "cpu"
    assert "no AWS F2 card" in F2Device().status()[0].detail
    assert instance.mapped == []
    ours = instance.load("0000:34:00.0")
    assert batch().runs_on == "f2:0"
    assert instance.mapped == [ours / "resource0", ours / "resource4"]


def test_leases_fill_one_card_and_then_the_next(instance, card, batch):
    instance.load("0000:35:00.0")
    first = batch(4096 - 64)
    assert (first.runs_on, batch().runs_on, batch(64).runs_on) == ("f2:0", "f2:1", "f2:0")
    assert "0 of 4,096 lanes free" in F2Device().status()[0].detail
    with pytest.raises(DeviceUnavailableError, match="there is no f2:2"):
        batch(runs_on="f2:2")
    first.close()
    assert batch().runs_on == "f2:0"


def test_batches_in_threads_take_turns_at_the_window(card, batch):
    pairs = [(batch(), batch(runs_on="cpu")) for _ in range(3)]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda pair: same_steps(*pair), pairs))


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning", "ignore:os.fork")
def test_a_forked_child_cannot_reach_its_parents_lanes(card, batch):
    ours = batch()
    if not (child := os.fork()):
        try:
            ours.step_then_reset(ONES)
        except DeviceError as error:
            os._exit(0 if "after a fork" in str(error) else 2)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    assert "3,968 of 4,096 lanes free" in F2Device().status()[0].detail
    same_steps(ours, batch(runs_on="cpu"))


def test_auto_takes_the_card_only_if_it_wins(card, batch, monkeypatch):
    assert batch(runs_on="auto").runs_on == "cpu"  # a simulated card loses by far
    monkeypatch.setattr("fpga_gym_fpga.pcie.device.faster_than_cpu", lambda on, *_: Bid(on))
    assert batch(runs_on="auto").runs_on == "f2:0"


def test_an_outdated_image_names_the_command_that_rebuilds_it(card, batch, monkeypatch):
    monkeypatch.setattr("fpga_gym_fpga.card.fingerprint", lambda design: bytes(32))
    with pytest.raises(OutdatedBuildError, match="fpga-gym build CartPole-v1 --board f2"):
        batch()


def test_another_env_is_refused(card):
    with pytest.raises(DeviceUnavailableError, match="f2:0 holds cartpole, not taxi"):
        Batch("Taxi-v4", 1, runs_on="f2")


def test_a_card_that_stops_answering(instance, card, batch):
    ours = batch()
    instance.cards.clear()
    with pytest.raises(DeviceError, match=r"f2:0 has stopped answering.*-F"):
        ours.step_then_reset(ONES)


def test_a_card_that_was_reset(instance, card, batch):
    ours = batch()
    instance.cards[card.name].reset()
    with pytest.raises(DeviceError, match="f2:0 was reset or reprogrammed"):
        ours.step_then_reset(ONES)


@pytest.mark.parametrize(
    ("receipt", "message"),
    [(RECEIPT.pack(pending=1), "is stuck: a transfer is pending"), (0, "does not take transfers")],
)
def test_a_transfer_that_never_ends(card, batch, monkeypatch, receipt, message):
    ours, load = batch(), LiveBar.load
    monkeypatch.setattr(slot, "STALL_SECONDS", 0)
    monkeypatch.setattr(
        LiveBar, "load", lambda bar, at: receipt if at == CONTROL else load(bar, at)
    )
    with pytest.raises(DeviceError, match=message):
        ours.step_then_reset(ONES)


def test_bars_that_cannot_be_used_say_why(card, batch, monkeypatch):
    os.truncate(card / "resource4", 4096)
    with pytest.raises(DeviceUnavailableError, match=r"cannot map 32,768 bytes of .*resource4"):
        batch()

    def forbidden(path, *arguments, real=os.open, **keywords):
        if "resource" in str(path):
            raise OSError(errno.EACCES, "Permission denied")
        return real(path, *arguments, **keywords)

    monkeypatch.setattr(os, "open", forbidden)
    with pytest.raises(DeviceUnavailableError, match=r"no permission .* `sudo chown \$USER "):
        batch()


def test_doctor_on_a_healthy_card_in_use(card, batch, doctor):
    batch(4096 - 128)
    status, checks, pci = doctor()
    assert (status, {each["verdict"] for each in checks.values()}) == (0, {"ok"})
    assert checks["link"]["detail"] == f"16.0 GT/s x8 at {card.name}"
    assert checks["self-test"]["detail"] == "30 steps of 128 lanes equal cpu's, bit for bit"
    assert checks["transfers"]["of"] == "f2:0"
    assert pci[card.name]["device"] == "0xf0f6"


def test_doctor_on_cards_with_no_image_of_ours(instance, doctor):
    for address, ids in STRANGERS.items():
        instance.plug(address, ids)
    status, checks, pci = doctor()
    assert (status, list(checks), instance.mapped) == (1, ["image"], [])
    assert "fpga-load-local-image" in checks["image"]["detail"]
    assert list(pci) == list(STRANGERS)[1:4]
