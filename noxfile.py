"""`nox` lints and tests. The slow work has sessions of its own: see `nox --list`."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nox

nox.options.sessions = ["lint", "tests"]
nox.options.reuse_venv = "yes"

PROJECT = nox.project.load_toml("pyproject.toml")
ROOT = Path.cwd()
TOOLS = ROOT / ".tools"
DIST = ROOT / "dist"
PYTHONS = nox.project.python_versions(PROJECT)
EXTRAS = list(PROJECT["project"]["optional-dependencies"])
LAST_RELEASE = "19f134b"  # the commit that the benchmarks compare with
MOST_WHEEL_BYTES = 30e6
# Run again under the oldest versions, whose interfaces, number types and pictures differ.
OLDEST_TESTS = [
    "tests/core",
    "tests/cpu/test_results.py",
    "tests/evaluation/test_policy.py",
    "tests/formats",
    "tests/gymnasium_plugin",
    "tests/sb3_plugin",
    "tests/torch_plugin/test_torchrl.py",
    "tests/torchrl_plugin/test_env.py",
    "tests/torchrl_plugin/test_drop_in.py",
    "tests/envs/test_classic_control.py",
    "--ignore=tests/core/test_turns.py",  # it compares with Pgx, whose JAX needs NumPy 2
    # NumPy 1 cannot load NumPy 2's pickle of a generator, which that env's spaces hold.
    "--deselect=tests/formats/test_stored.py::test_a_pickled_env_of_format_1[pettingzoo]",
    # Gymnasium 1.1's DictInfoToList fails on its own RecordEpisodeStatistics.
    "--deselect=tests/gymnasium_plugin/test_interface.py::test_stock_wrappers",
]
# Run again under RLlib's Gymnasium, the oldest that has all of our toy-text rules to compare with.
TOY_TEXT_TESTS = [
    f"tests/envs/test_{name}.py" for name in ("blackjack", "cliff_walking", "frozen_lake", "taxi")
]
# A file stays with one worker, so no fixture is built twice. tests/conftest.py gives the order.
PARALLEL = ["-n", "auto", "--dist", "loadfile", "--no-loadscope-reorder", "--durations", "10"]
GPU_BENCHMARK = Path("benchmarks/gpu.py")
GPU_PEERS = ("jaxmarl", "navix", "pgx", "xminigrid")
RLLIB_TESTS = "tests/rllib_plugin"  # only under the Gymnasium that RLlib pins
RLLIB_BENCHMARKS = {"rllib_sampling": [], "time_to_score": ["--rllib"]}  # likewise, with flags
BESIDE_THE_RELEASE = {"regression": [], "solve": ["--build"]}  # what goes before its folder
# What the C compiler and the processor bear on: each operation, the kernels and the extensions.
OPERATION_TESTS = [
    *(
        f"tests/compiler/test_{name}.py"
        for name in ("halves", "idioms", "random_designs", "wide_words")
    ),
    "tests/hardware_lib",
]
NATIVE_TESTS = [
    "tests/authoring/test_games.py",
    "tests/cpu",
    "tests/evaluation/test_on_cpu.py",
    "tests/jax_plugin/test_episodes.py",
    "tests/search",
]
ARM_COMPILERS = {"gcc": "aarch64-linux-gnu-gcc", "clang": "clang --target=aarch64-linux-gnu"}
JAX_VERSIONS = [
    nox.param(PYTHONS[0], "jax==0.10.2", id="oldest"),
    nox.param("3.13", "jax", id="newest"),  # JAX 0.11 is not made for Python 3.11
]
TORCH_EXTRAS = {"learners", "rllib", "sb3", "torch", "torchrl"}
# Each script in examples/, and the extra that it needs.
EXAMPLES = {
    "cartpole_dqn_sb3": "sb3",
    "cartpole_ppo_sb3": "sb3",
    "cartpole_ppo_torchrl": "torchrl",
    "cartpole_randomised_sb3": "sb3",
    "cliff_walking_dqn_sb3": "sb3",
    "overcooked_mappo_torchrl": "torchrl",
    "pendulum_ppo_sb3": "sb3",
    "cartpole_ppo_rllib": "rllib",
    "mini_rts_self_play_rllib": "rllib",
}

Chore = Callable[[nox.Session], None]


def group(*names: str) -> list[str]:
    return list(nox.project.dependency_groups(PROJECT, *names))


def build_wheel(session: nox.Session, folder: Path, meanwhile: Chore | None = None) -> Path:
    """Builds the sdist, and the wheel from that, so that a file which either lacks is missed."""
    shutil.rmtree(folder, ignore_errors=True)
    session.install("--no-compile", "build")
    with ThreadPoolExecutor() as pool:
        done = pool.submit(session.run, "python", "-m", "build", "--outdir", folder, silent=True)
        if meanwhile:
            meanwhile(session)
    done.result()
    (wheel,) = folder.glob("*.whl")
    return wheel


def install_wheel(session: nox.Session, wheel: Path, *extras: str) -> None:
    if TORCH_EXTRAS & set(extras):  # left to an extra's range, pip takes gigabytes of CUDA
        session.install("--no-compile", *group("torch"))
    tested = group("ray") if "rllib" in extras else []
    session.install("--no-compile", f"{wheel}[{','.join(extras)}]" if extras else wheel, *tested)


def install_project(session: nox.Session, *extras: str, meanwhile: Chore | None = None) -> Path:
    """Installs a new wheel, so that what runs is what users get. Returns the wheel."""
    wheel = build_wheel(session, Path(session.create_tmp(), "wheel"), meanwhile)
    session.run("pip", "uninstall", "--yes", "fpga-gym", silent=True)
    install_wheel(session, wheel, *extras)
    # Nothing is compiled at install, so each process would else compile all that it imports.
    session.env["PYTHONDONTWRITEBYTECODE"] = None
    return wheel


@contextlib.contextmanager
def outside_the_checkout(session: nox.Session) -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder, session.chdir(folder):
        session.env["FPGA_GYM_CACHE_DIR"] = str(Path(folder, "cache"))
        session.env.update(PYTHONPATH=None, MYPYPATH=None, SDL_VIDEODRIVER="dummy")
        yield


def install_simulators(session: nox.Session) -> None:
    session.install("py-rattler")
    session.run_install("python", ".ci/fetch_tools.py", TOOLS)
    path = [TOOLS / "simulators", os.environ["PATH"], TOOLS / "bin"]
    session.env["PATH"] = os.pathsep.join(map(str, [session.bin, *path]))
    session.env["FPGA_GYM_CACHE_DIR"] = str((session.cache_dir / "builds").resolve())
    session.env["FUSE_LIBRARY_PATH"] = str(TOOLS / "lib" / "libfuse3.so")


def install_test_tools(session: nox.Session) -> None:
    install_simulators(session)
    session.install("--no-compile", *group("test", "types"))  # most of it is never imported
    session.run_install("python", ".ci/fetch_browser.py")


def check_source(session: nox.Session) -> None:
    """Types and layers, of the checkout. They need the dependencies, but no build."""
    session.run("mypy")
    session.run("lint-imports", "--no-logo", env={"PYTHONPATH": "src"})


def check_style(session: nox.Session) -> None:
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")


def install_dependencies(session: nox.Session) -> None:
    """Those of every extra, and then the newest Gymnasium, although RLlib pins an older one."""
    project = PROJECT["project"]
    extras = (name for names in project["optional-dependencies"].values() for name in names)
    session.install("--no-compile", *group("torch"))
    session.install("--no-compile", *project["dependencies"], *extras, *group("ray", "types"))
    session.install("--upgrade", "gymnasium")


@nox.session
def lint(session: nox.Session) -> None:
    """Ruff. Types, layers and Verilator's lint need more installed, so `tests` has them."""
    session.install(*group("lint"))
    check_style(session)


@nox.session
def types(session: nox.Session) -> None:
    """mypy and import-linter, with nothing built."""
    install_dependencies(session)
    check_source(session)


@nox.session
def dev(session: nox.Session) -> None:
    """Lint, types and the tests named, on an editable install. After the first run, add -R."""
    install_dependencies(session)
    install_test_tools(session)
    session.install(*group("lint"))
    session.install("--no-deps", "--editable", ".", env={"FPGA_GYM_PREBUILD": "0"})
    check_style(session)
    check_source(session)
    session.run("pytest", *(session.posargs or ["tests/core"]))


@nox.session
def tests(session: nox.Session) -> None:
    """Everything under the newest libraries, what depends on them under the oldest, and RLlib."""
    session.env.update(MKL_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # a worker has one core
    extras = [extra for extra in EXTRAS if extra != "rllib"]
    wheel = install_project(session, *extras, meanwhile=install_test_tools)
    session.install("--upgrade", "gymnasium")
    if session.posargs:
        if any(RLLIB_TESTS in argument for argument in session.posargs):
            install_wheel(session, wheel, "rllib")
        session.run("pytest", *session.posargs)
        return
    session.run("pytest", *PARALLEL, "--ignore", RLLIB_TESTS, "-m", "not large")
    try_oldest(session)
    install_wheel(session, wheel, "rllib")
    session.run("pytest", *PARALLEL, RLLIB_TESTS, *TOY_TEXT_TESTS)
    session.install("--upgrade", "gymnasium")  # types are checked against the newest, and Ray's
    check_source(session)


def try_oldest(session: nox.Session) -> None:
    """They go in a folder ahead of the venv, so that its next use finds the newest again."""
    folder = Path(session.create_tmp(), "oldest").resolve()
    shutil.rmtree(folder, ignore_errors=True)
    session.install("--no-compile", "--no-deps", "--target", folder, *group("oldest"))
    session.run("pytest", *PARALLEL, *OLDEST_TESTS, env={"PYTHONPATH": str(folder)})


@nox.session
def simulations(session: nox.Session) -> None:
    """The largest envs on the simulated card, and the full comparisons with their references."""
    install_project(session, "hdl", "jax", meanwhile=install_test_tools)
    names = ["conformance", "f2", "mini_rts", "strategy_games", "teams", "xdma"]
    folders = [f"tests/{name}" for name in names]
    session.run("pytest", *PARALLEL, "-m", "large", *folders)
    full = ["envs/full_minatar.py", "craftax_classic/full_reference.py", "fpga/full_segments.py"]
    full += ["evaluation/full_on_card.py"]
    session.run("pytest", *PARALLEL, *(f"tests/{name}" for name in full))
    session.run("python", "tests/board_games/full_checks.py")


@nox.session
def grids_and_teams(session: nox.Session) -> None:
    """MiniGrid's full comparisons, and with a clone of JaxMARL, its recorded games of Hanabi."""
    install_project(session, "jax", meanwhile=install_test_tools)
    session.run("pytest", "-n", "auto", "tests/minigrid_envs/full_levels.py")
    for clone in session.posargs:
        session.run("python", "tests/teams/recorded_games.py", clone)


def compare_every_id(session: nox.Session, python: str | Path = "python", **variables: str) -> None:
    """The session's first comparison is what its later ones must equal."""
    results = Path(session.env["FPGA_GYM_CACHE_DIR"], "every_id.json")
    session.run(python, "tests/ports/every_id.py", results, env=variables, external=True)


def compare_every_isa(session: nox.Session) -> None:
    script = "from fpga_gym_cpu.device import supported_isas; print(*supported_isas())"
    for isa in reversed(session.run("python", "-c", script, silent=True).split()):
        compare_every_id(session, FPGA_GYM_ISA=isa)


def empty_cache(session: nox.Session) -> Path:
    """A kernel's name does not say which C compiler built it, so none may be left from before."""
    folder = Path(session.create_tmp(), "cache").resolve()
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    session.env["FPGA_GYM_CACHE_DIR"] = str(folder)
    return folder


@nox.session
def isas(session: nox.Session) -> None:
    """Every id on every instruction set that this processor has."""
    install_project(session)
    empty_cache(session)
    compare_every_isa(session)


@nox.session
def clang(session: nox.Session) -> None:
    """Builds with the clang on PATH, and tests all that it compiles."""
    session.env.update(CC="clang", CXX="clang++")
    install_project(session, "hdl", "jax", meanwhile=install_test_tools)
    empty_cache(session)
    compare_every_isa(session)
    session.run("pytest", *PARALLEL, *(session.posargs or [*OPERATION_TESTS, *NATIVE_TESTS]))


@nox.session
@nox.parametrize("cc", [nox.param(cc, id=name) for name, cc in ARM_COMPILERS.items()])
def arm(session: nox.Session, cc: str) -> None:
    """The package on an emulated aarch64: every id, the operations, and instructions counted.

    It needs Debian on x86-64, with gcc-aarch64-linux-gnu, libc6-dev-arm64-cross and qemu-user.
    """
    install_simulators(session)
    session.install("pytest")
    wheel = install_project(session, "hdl")
    empty_cache(session)
    python = install_on_arm(session, wheel, cc)
    compare_every_id(session)
    compare_every_id(session, python, CC=cc)
    tests = session.posargs or OPERATION_TESTS
    # Yosys is started through `sys.executable`, and would be most of the time if emulated.
    pytest = (
        f"import sys, pytest; sys.executable = {session.bin + '/python'!r}; exit(pytest.main())"
    )
    session.run(python, "-c", pytest, *tests, env={"CC": cc}, external=True)
    session.run("python", "tests/ports/instructions.py", python, cc)


def install_on_arm(session: nox.Session, wheel: Path, cc: str) -> Path:
    """Returns that Python. The extensions are built anew, and kernels on their first use."""
    root = TOOLS / "arm"
    session.run_install("python", ".ci/fetch_arm.py", root)
    python, site = root / "usr/bin/python", root / "usr/lib/python3/dist-packages"
    version = python.with_name("python3").resolve().name.removeprefix("python")
    project = PROJECT["project"]
    needed = [*project["dependencies"], *project["optional-dependencies"]["hdl"]]
    platforms = [f"--platform=manylinux{age}_aarch64" for age in ("2014", "_2_28")]
    options = [*platforms, f"--python-version={version}", "--only-binary=:all:", "--target", site]
    shutil.rmtree(site, ignore_errors=True)
    for_the_build = ["apache-tvm-ffi", "setuptools"]
    session.install(*options, *needed, *for_the_build, "hypothesis", "pytest", "scipy")
    session.install("--no-deps", "--target", site, wheel)
    variables = {"CC": cc, "CPPFLAGS": f"-idirafter {root}/usr/include", "FPGA_GYM_PREBUILD": "0"}
    build = ["build_ext", "--force", "--build-lib", site, "--build-temp", session.create_tmp()]
    session.run(python, "setup.py", *build, env=variables, external=True, silent=True)
    return python


@nox.session
@nox.parametrize("python,jax", JAX_VERSIONS)
def in_jax(session: nox.Session, jax: str) -> None:
    """All of JAX's tests: with every id, by both of its ways to run, and with the examples."""
    session.install("--upgrade", jax, "gymnax", "hypothesis", "mctx", "optax", "pytest")
    install_project(session, "hdl", "pgx")
    files = "python_files=test_*.py full_*.py"
    session.run("pytest", "tests/jax_plugin", "-o", files)
    session.install("--no-deps", "gymnax==0.0.9")  # the other convention
    session.run("pytest", "tests/jax_plugin", "-o", "python_files=*_gymnax.py")


@nox.session
def benchmarks(session: nox.Session) -> None:
    """The speed and memory targets, each beside its baseline. Run it on a quiet machine."""
    install_simulators(session)
    session.install(*group("benchmarks", "examples"))
    session.run_install("python", ".ci/fetch_browser.py")
    wheel = install_project(session, "atari", "hdl", "learners", "render", "sb3", "torchrl")
    for script in session.posargs or sorted({*Path("benchmarks").glob("*.py")} - {GPU_BENCHMARK}):
        name = Path(script).stem
        if name != "rllib_sampling":
            session.install("--upgrade", "gymnasium")
            flags = BESIDE_THE_RELEASE.get(name)
            session.run(
                "python", script, *([] if flags is None else [*flags, last_release(session)])
            )
        if name in RLLIB_BENCHMARKS:
            install_wheel(session, wheel, "rllib")
            session.run("python", script, *RLLIB_BENCHMARKS[name])


def last_release(session: nox.Session) -> Path:
    """A folder with its build, which takes minutes and so is kept."""
    folder = session.cache_dir / f"release-{LAST_RELEASE}"
    if not folder.exists():
        session.install("--no-deps", "--target", folder, f"git+{ROOT.as_uri()}@{LAST_RELEASE}")
    return folder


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
    install_simulators(session)
    install_project(session, "hdl", "sb3")
    session.install("pytest")
    with outside_the_checkout(session):
        session.run("fpga-gym", "new", "Walk")
        session.install("./Walk")
        session.run("fpga-gym", "check", "Walk-v0", "--runs-on", "sim")
        session.run("python", "-m", "pytest", "Walk")
        session.run("python", "-P", ROOT / "tests/authoring/learn_new_env.py")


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
def solve(session: nox.Session) -> None:
    """Runs `fpga-gym solve` on each env, or those named, and checks the agents' scores."""
    install_project(session, "learners")
    session.run("python", "tests/learners/full_solving.py", *session.posargs)


@nox.session
def learners(session: nox.Session) -> None:
    """Trains each asynchronous learner, or those named, to its CartPole score on three seeds."""
    install_project(session, "learners")
    script = "tests/learners/full_training.py"
    session.run("python", script, *session.posargs, env={"OMP_NUM_THREADS": "1"})


@nox.session
def cuda(session: nox.Session) -> None:
    """Every check and benchmark that needs a GPU. It takes torch and JAX with CUDA 13."""
    wheel = build_wheel(session, Path(session.create_tmp(), "wheel"))
    session.run("pip", "uninstall", "--yes", "fpga-gym", silent=True)
    extras = f"{wheel}[cuda,hdl,jax,learners,sb3,torchrl]"
    peers = [name for name in group("benchmarks") if name.startswith(GPU_PEERS)]
    session.install(
        extras, "jax[cuda13]", "nvidia-cuda-sanitizer-api", "hypothesis", "pytest", *peers
    )
    session.env.update(FPGA_GYM_TEST_GPU="real", XLA_PYTHON_CLIENT_PREALLOCATE="false")
    session.run("fpga-gym", "doctor")
    files = "python_files=test_*.py full_*.py"
    session.run("pytest", "tests/cuda_device", "tests/torch_plugin", "-o", files)
    session.run("pytest", "tests/learners/test_graphs.py")
    (sanitizer,) = Path(session.bin).parent.glob(
        "lib/*/site-packages/nvidia/*/bin/compute-sanitizer"
    )
    for tool in ("memcheck", "racecheck", "initcheck", "synccheck"):
        options = ["--tool", tool, "--error-exitcode", "1"]
        session.run(
            sanitizer, *options, "python", "tests/cuda_device/every_kernel.py", external=True
        )
    session.run("python", GPU_BENCHMARK)


@nox.session
def mini_rts(session: nox.Session) -> None:
    """Plays the baselines, the mirror matches and search against the scripts of MiniRTS."""
    install_project(session)
    session.run("python", "tests/mini_rts/full_baselines.py")
    session.run("python", "tests/mini_rts/full_search.py")


RELEASE_PARTS = [
    nox.param(PYTHONS[0], "build", id="build"),
    *(nox.param(v, part, id=f"{part}-{v}") for part in ("wheel", "git") for v in PYTHONS),
    *(nox.param(PYTHONS[0], part, id=part) for part in ("abi3", "types", *EXTRAS)),
]


@nox.session(reuse_venv=False)
@nox.parametrize("python,part", RELEASE_PARTS)
def release(session: nox.Session, part: str) -> None:
    """Each way to install, in a clean venv. `build` leaves the wheel in dist/ for the others."""
    if part == "build":
        session.env["FPGA_GYM_PREBUILD"] = "all"
        if (size := build_wheel(session, DIST).stat().st_size) > MOST_WHEEL_BYTES:
            session.error(f"the wheel has {size:,} bytes, and may have {MOST_WHEEL_BYTES:,.0f}")
        return
    wheel = next(DIST.glob("*.whl"), None) or session.error("first: nox -s 'release(build)'")
    with outside_the_checkout(session):
        if part in EXTRAS:
            install_wheel(session, wheel, part)
        elif part == "wheel":
            install_wheel(session, wheel)
        elif part == "types":
            session.install("--no-compile", wheel, *group("types"))
        session.run("python", ROOT / "tests/release/trials.py", part)
