"""Plugins, installed as a stranger's would be."""

import dataclasses
import logging
import os
import subprocess
import sys

import pytest
from gymnasium import spaces

import fpga_gym
from fpga_gym_core import DesignError, Device, DeviceUnavailableError, Variant
from fpga_gym_hardware.envs.cartpole import CartPole

PLUGIN = """
{first}
from fpga_gym_core import Command, Variant, hookimpl
from fpga_gym_hardware.envs.cartpole import CartPole

class Mine(CartPole):
    variants = [Variant("{env_id}", max_episode_steps=3)]

class Hello(Command):
    "Say hello."
    name = "hello-" + __name__
    def run(self, arguments):
        print("hello")
        return 0

@hookimpl
def fpga_gym_envs():
    return [Mine]

@hookimpl
def fpga_gym_commands():
    return {commands}
"""


def install(folder, name, env_id="Mine-v0", first="", commands="[Hello()]"):
    (folder / f"{name}.py").write_text(PLUGIN.format(env_id=env_id, first=first, commands=commands))
    info = folder / f"{name}_dist-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Name: {name}-dist\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[fpga_gym]\n{name} = {name}\n")


def python(folder, *arguments):
    path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": path}
    command = [sys.executable, "-P", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def test_a_strangers_env_and_command_are_found(tmp_path):
    install(tmp_path, "mine", first="import fpga_gym")
    script = "import gymnasium; print(gymnasium.make_vec('fpga_gym:FPGA/Mine-v0', 2).runs_on)"
    assert python(tmp_path, "-c", script).stdout == "cpu\n"
    assert python(tmp_path, "-m", "fpga_gym", "hello-mine").stdout == "hello\n"


def test_a_plugin_may_be_imported_first_and_import_fpga_gym(tmp_path):
    install(tmp_path, "mine", first="import fpga_gym")
    done = python(tmp_path, "-c", "import mine, fpga_gym; fpga_gym.make('Mine-v0')")
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"first": "import absent"}, "No module named 'absent'"),
        ({"first": "raise SystemExit(3)"}, "SystemExit"),
        ({"commands": "1 / 0"}, "ZeroDivisionError"),
        ({"commands": "[]\n@hookimpl\ndef fpga_gym_env(): pass"}, "unknown hook 'fpga_gym_env'"),
    ],
)
def test_a_broken_plugin_is_skipped_whole_and_named(tmp_path, fault, cause):
    install(tmp_path, "bad", env_id="Bad-v0", **fault)
    install(tmp_path, "good")
    done = python(tmp_path, "-c", "import fpga_gym; print(*fpga_gym.list_envs())")
    assert {"Bad-v0", "Mine-v0", "CartPole-v1"} - set(done.stdout.split()) == {"Bad-v0"}
    assert "skipping the broken plugin 'bad' (bad-dist)" in done.stderr
    assert cause in done.stderr


def test_two_claims_to_one_id_are_reported_with_both_names(tmp_path):
    install(tmp_path, "one")
    install(tmp_path, "two")
    script = (
        "import fpga_gym; fpga_gym.make('CartPole-v1'); print('fine'); fpga_gym.make('Mine-v0')"
    )
    done = python(tmp_path, "-c", script)
    assert done.stdout == "fine\n"
    error = done.stderr.splitlines()[-1]
    assert all(word in error for word in ("PluginError", "'Mine-v0'", "one-dist", "two-dist"))


class FullCard(Device):
    name = "card"
    auto_rank = 0

    def open(self, request):
        raise DeviceUnavailableError("it has no room")

    def status(self):
        return []


def test_auto_falls_back_and_says_why_but_a_named_device_does_not(add_plugin, caplog, monkeypatch):
    add_plugin(devices=[FullCard()])
    with caplog.at_level(logging.INFO, "fpga_gym"):
        assert fpga_gym.make("CartPole-v1").runs_on == "cpu"
    assert "runs on cpu" in caplog.text
    assert "card: it has no room" in caplog.text

    monkeypatch.setenv("FPGA_GYM_RUNS_ON", "card")
    with pytest.raises(DeviceUnavailableError, match="no room"):
        fpga_gym.make("CartPole-v1")
    assert fpga_gym.make("CartPole-v1", runs_on="cpu").runs_on == "cpu"


@pytest.mark.parametrize(
    ("method", "space", "message"),
    [
        ("action_space", spaces.Discrete(3), r"Discrete\(3\) does not fit"),
        ("action_space", spaces.Box(0, 1, ()), "does not fit"),
        ("observation_space", spaces.Box(0, 1, (5,)), "does not match"),
    ],
)
def test_a_space_that_disagrees_with_the_design(add_plugin, method, space, message):
    members = {"variants": [Variant("Wrong-v0")], method: lambda self: space}
    add_plugin(envs=[type("Wrong", (CartPole,), members)])
    with pytest.raises(DesignError, match=message):
        fpga_gym.make("Wrong-v0")


def test_a_designs_name_cannot_become_code():
    with pytest.raises(DesignError, match="letters, digits or underscores"):
        dataclasses.replace(CartPole.design, name="a; shell")


@pytest.mark.parametrize("env_id", ["</script>", "My Env-v0", "../Up-v0", "a/b/C-v0", "", 3])
def test_an_id_that_gymnasium_or_a_file_could_not_have_is_refused(env_id):
    with pytest.raises(DesignError, match="an env's id is letters"):
        Variant(env_id)
