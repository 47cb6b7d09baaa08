"""`nox` lints and tests. The slow work has sessions of its own: see `nox --list`."""

import os
import shutil
import tempfile
import zipfile
from pathlib import Path

import nox

nox.options.sessions = ["lint", "tests"]
nox.options.reuse_venv = "yes"

PROJECT = nox.project.load_toml("pyproject.toml")
TOOLS = Path(".tools").resolve()
OLDEST_GYMNASIUM = "gymnasium==1.2.2"
GYMNASIUM_TESTS = ["tests/gymnasium_plugin", "tests/envs", "tests/sb3_plugin"]
RLLIB_TESTS = "tests/rllib_plugin"  # only under the oldest Gymnasium, which RLlib pins
TORCH_EXTRAS = {"learners", "rllib", "sb3", "torchrl"}
# Each script in examples/, and the extra that it needs.
EXAMPLES = {
    "cartpole_dqn_sb3": "sb3",
    "cartpole_ppo_sb3": "sb3",
    "cartpole_ppo_torchrl": "torchrl",
    "cliff_walking_dqn_sb3": "sb3",
    "pendulum_ppo_sb3": "sb3",
    "cartpole_ppo_rllib": "rllib",
}


def group(*names: str) -> list[str]:
    return list(nox.project.dependency_groups(PROJECT, *names))


def install_project(session: nox.Session, *extras: str) -> Path:
    """Installs a wheel, so that what runs is what users get. Returns the wheel."""
    folder = Path(session.create_tmp(), "wheel")
    shutil.rmtree(folder, ignore_errors=True)
    session.install("build")
    session.run("python", "-m", "build", "--outdir", folder, silent=True)
    (wheel,) = folder.glob("*.whl")
    if TORCH_EXTRAS & set(extras):  # left to an extra's range, pip takes gigabytes of CUDA
        session.install("--no-compile", *group("torch"))
    session.run("pip", "uninstall", "--yes", "fpga-gym", silent=True)
    session.install(f"{wheel}[{','.join(extras)}]" if extras else wheel)
    return wheel


def install_simulators(session: nox.Session) -> None:
    session.install("py-rattler")
    session.run("python", ".ci/fetch_tools.py", TOOLS)
    path = [TOOLS / "simulators", os.environ["PATH"], TOOLS / "bin"]
    session.env["PATH"] = os.pathsep.join(map(str, [session.bin, *path]))
    session.env["FPGA_GYM_CACHE_DIR"] = str((session.cache_dir / "builds").resolve())
    session.env["FUSE_LIBRARY_PATH"] = str(TOOLS / "lib" / "libfuse3.so")


def check_packages(session: nox.Session, wheel: Path) -> None:
    """Types and layers, on the unpacked wheel, where the folders have their packages' names."""
    config = Path("pyproject.toml").resolve()
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(wheel.parent / "unpacked")
    with session.chdir(wheel.parent / "unpacked"):
        packages = sorted(init.parent.name for init in Path().glob("*/__init__.py"))
        session.run("mypy", "--config-file", config, *packages)
        session.run("lint-imports", config)


@nox.session
def lint(session: nox.Session) -> None:
    """Ruff. Types, layers and Verilator's lint need the project installed, so `tests` has them."""
    session.install(*group("lint"))
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")


@nox.session
def tests(session: nox.Session) -> None:
    """Everything under the newest Gymnasium, then what depends on it under the oldest."""
    install_simulators(session)
    session.install("--no-compile", *group("test", "types"))  # most of it is never imported
    session.run("python", ".ci/fetch_browser.py")
    wheel = install_project(session, "hdl", "learners", "pettingzoo", "render", "sb3", "torchrl")
    session.install("--upgrade", "gymnasium")
    if session.posargs:
        if any(RLLIB_TESTS in argument for argument in session.posargs):
            session.install(f"{wheel}[rllib]")
        session.run("pytest", *session.posargs)
        return
    session.run("pytest", "-n", "auto", "--durations", "10", "--ignore", RLLIB_TESTS)
    session.install(f"{wheel}[rllib]", OLDEST_GYMNASIUM)
    session.run("pytest", "-n", "auto", RLLIB_TESTS, *GYMNASIUM_TESTS)
    session.install("--upgrade", "gymnasium")  # types are checked against the newest, and Ray's
    check_packages(session, wheel)


@nox.session
def benchmarks(session: nox.Session) -> None:
    """The speed and memory targets, each beside its baseline. Run it on a quiet machine."""
    install_simulators(session)
    session.install(*group("benchmarks", "examples"))
    wheel = install_project(session, "hdl", "sb3", "torchrl")
    for script in session.posargs or sorted(Path("benchmarks").glob("*.py")):
        # RLlib pins an old Gymnasium. The other baselines get the newest.
        needs = [f"{wheel}[rllib]"] if "rllib" in Path(script).name else ["--upgrade", "gymnasium"]
        session.install(*needs)
        session.run("python", script)


@nox.session
def route(session: nox.Session) -> None:
    """Places and routes CartPole on an ECP5, and fails below 125 MHz. Logs go in build/route."""
    session.install(*group("route"))
    install_project(session, "hdl")
    options = ["--route", "--keep", "build/route"]
    session.run(
        "fpga-gym", "synth", *(session.posargs or ["CartPole-v1", "--lanes", "1024"]), *options
    )


@nox.session(reuse_venv=False)
def newcomer(session: nox.Session) -> None:
    """In a clean venv, outside the checkout: new, install, check, and PPO learns the env."""
    learn = Path("tests/authoring/learn_new_env.py").resolve()
    install_simulators(session)
    install_project(session, "hdl", "sb3")
    session.install("pytest")
    with tempfile.TemporaryDirectory() as folder, session.chdir(folder):
        session.env["FPGA_GYM_CACHE_DIR"] = str(Path(folder, "cache"))
        session.run("fpga-gym", "new", "Walk")
        session.install("./Walk")
        session.run("fpga-gym", "check", "Walk-v0", "--runs-on", "sim")
        session.run("python", "-m", "pytest", "Walk")
        session.run("python", "-P", learn)


@nox.session
def train(session: nox.Session) -> None:
    """Trains each example, or those named, to its score on three seeds."""
    examples = {name: EXAMPLES[name] for name in session.posargs or EXAMPLES}
    session.install(*group("examples"))
    install_project(session, *sorted(set(examples.values())))
    for name in examples:
        for seed in "012":
            options = ["--check", "--seed", seed, "--curve", f"curves/{name}_{seed}.png"]
            session.run("python", f"examples/{name}.py", *options)


@nox.session
def learners(session: nox.Session) -> None:
    """Trains each learner, or those named, to its CartPole score on three seeds."""
    install_project(session, "learners")
    script = "tests/learners/full_training.py"
    session.run("python", script, *session.posargs, env={"OMP_NUM_THREADS": "1"})
