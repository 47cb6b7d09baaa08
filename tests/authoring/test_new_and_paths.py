"""`fpga-gym new`, and using what it wrote without installing it."""

import pickle
import runpy
import shutil
import subprocess
import sys

import gymnasium
import numpy as np
import pytest

import fpga_gym
from fpga_gym.cli import main
from fpga_gym_core import Batch, DesignError, UnknownNameError
from fpga_gym_cpu.generate import kernel_source

SECOND_ID = ("variants = (", 'variants = (core.Variant("Run-v0", keywords={"speed": 0.5}), ')


def stride(name):
    env = fpga_gym.make(name)
    env.reset(seed=0)
    return round(float(env.step(1)[0][0]), 3)


def test_the_new_projects_own_test_passes(project):
    tests = runpy.run_path(project.folder / "tests" / "test_walk.py")
    tests["test_walking_towards_the_goal_reaches_it"]()


@pytest.mark.parametrize("flags", [[], ["--python"]])
def test_the_rules_are_in_python_by_default(tmp_path, flags):
    assert main(["new", str(tmp_path / "Walk"), *flags]) == 0
    (module,) = (tmp_path / "Walk/src/walk").iterdir()
    assert "def tick(" in module.read_text()


def test_two_languages_are_refused(tmp_path, capsys):
    with pytest.raises(SystemExit):
        main(["new", str(tmp_path / "Walk"), "--python", "--verilog"])
    assert "--verilog: not allowed with argument --python" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("language", ["--python", "--verilog"])
def test_a_name_with_hyphens_in_another_folder(tmp_path, language):
    assert main(["new", str(tmp_path / "my envs" / "deep-sea2"), language]) == 0
    env = fpga_gym.make(tmp_path / "my envs" / "deep-sea2")
    assert env.snapshot().env_id == "deep-sea2-v0"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("Walk", "exists already"),
        ("CartPole", "CartPole-v0 is installed already"),
        ("Numpy", "numpy is taken"),
        ("class", "class is taken"),
        ("lane", "lane is taken"),
        ("2048", "a letter first"),
        ("a b", "a letter first"),
        ("a" * 33, "up to 32"),
    ],
)
def test_a_name_that_cannot_work_is_refused(project, capsys, name, message):
    project.edit("walk.sv", ("walk along", "mine:"))
    assert main(["new", name]) == 1
    assert message in capsys.readouterr().err
    assert [path.name for path in project.folder.parent.iterdir()] == ["Walk"]
    assert "mine:" in (project.package / "walk.sv").read_text()


def test_every_form_of_path(project):
    names = ["./Walk", "Walk/", "./Walk:Walk-v0", project.folder, project.package]
    assert {stride(name) for name in [*names, project.package / "__init__.py"]} == {0.1}
    assert "Walk-v0" not in fpga_gym.list_envs()


def test_edits_are_picked_up_in_the_same_process(project):
    assert stride("./Walk") == 0.1
    project.edit("__init__.py", ("= 0.1", "= 0.2"))
    assert stride("./Walk") == 0.2
    project.edit("walk.sv", ("action ? options.speed", "action ? 2 * options.speed"))
    assert stride("./Walk") == 0.4


def test_an_edit_during_the_build_is_not_cached_as_the_older_source(project, monkeypatch, tmp_path):
    def saved_again(design):
        project.edit("walk.sv", ("action ? options.speed", "action ? 2 * options.speed"))
        return kernel_source(design)

    monkeypatch.setenv("FPGA_GYM_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr("fpga_gym_cpu.generate.kernel_source", saved_again)
    with pytest.raises(DesignError, match="changed while they were compiled"):
        fpga_gym.make("./Walk")
    assert not list(tmp_path.glob("cache/*.so"))


def test_a_lone_file_without_a_hook(project):
    project.edit("__init__.py", ("from . import reference", "reference = None"))
    project.edit("__init__.py", ("@core.hookimpl\ndef fpga_gym_envs", "def unused"))
    assert stride((project.package / "__init__.py").rename(project.package / "my env.py")) == 0.1


def test_a_package_may_import_itself_by_name(project):
    project.edit("__init__.py", ("from . import reference", "from walk.size import SPEED"))
    project.edit("__init__.py", ("= 0.1", "= SPEED"), ("reference = reference", ""))
    for speed in (0.3, 0.4):
        (project.package / "size.py").write_text(f"SPEED = {speed}")
        assert stride("./Walk") == speed
    assert "walk" not in sys.modules


def test_choosing_among_ids(project):
    project.edit("__init__.py", SECOND_ID)
    assert stride("./Walk:Run-v0") == 0.5
    with pytest.raises(UnknownNameError, match=r"2 envs\. Choose one of Run-v0, Walk-v0"):
        fpga_gym.make("./Walk")
    with pytest.raises(UnknownNameError, match="Did you mean 'Run-v0'"):
        fpga_gym.make("./Walk:Run-v1")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("Walk", r"For the folder, write './Walk'"),
        ("./Wlak", "no such file or folder"),
        ("./Walk/tests", "there is no env at .*Name a .py file"),
        ("./Walk/src/walk/reference.py", "defines 0 envs"),
    ],
)
def test_a_path_with_no_env(project, name, message):
    with pytest.raises(UnknownNameError, match=message):
        fpga_gym.make(name)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (("frac=16)", "frac=16"), r"__init__.py:12: '\(' was never closed"),
        (("Fixed(32", "Fixed(64"), "__init__.py:12: Fixed takes 1 to 53 bits"),
        (("core.Fixed", "Fixed"), "__init__.py:12: NameError"),
        (("variants = ", "variant = "), "WalkEnv must define variants"),
        (("@dataclass(frozen=True)", ""), r"put @dataclass\(frozen=True\) above"),
        (("(speed=NUMBER)", "(pace=NUMBER)"), "options has 'pace', which is no keyword"),
    ],
)
def test_a_mistake_in_the_class(project, edit, message):
    project.edit("__init__.py", edit)
    with pytest.raises(DesignError, match=message):
        fpga_gym.make("./Walk")


def test_pickles_and_specs_hold_in_another_process_and_folder(project):
    envs = fpga_gym.make_vec("./Walk", 5, seed=0, speed=0.05)
    envs.reset()
    assert gymnasium.make_vec(envs.spec).snapshot().options["speed"] == 0.05
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).step([1] * 5)[0].tolist())"
    printed = subprocess.check_output(
        [sys.executable, "-c", script], input=pickle.dumps(envs), cwd=project.package.parent
    )
    assert printed.decode().strip() == str(envs.step([1] * 5)[0].tolist())


def test_snapshots_and_pickles_outlive_the_path(project, add_plugin):
    batch = Batch("./Walk", 5)
    obs, saved, pickled = batch.reset().columns[0], batch.snapshot(), pickle.dumps(batch)
    moved = shutil.move(project.folder, "installed")
    add_plugin(envs=[type(Batch(f"./{moved}", 1).core)])
    assert np.array_equal(Batch("Walk-v0", 5).restore(saved).columns[0], obs)
    assert np.array_equal(pickle.loads(pickled).observe().columns[0], obs)
