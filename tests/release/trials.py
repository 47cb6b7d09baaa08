"""Tries one way to install. `nox -s release` runs this in a clean venv, outside the checkout.

The argument is that session's part. Nox has installed the wheel, with the part's extra, except for
`git` and `abi3`, where installing is the trial.
"""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
DIST = ROOT / "dist"
MOST_INSTALL_SECONDS = 120
# What each extra is tried on. A library's extra is tried on its snippet in the README.
EXTRA_COMMANDS = {
    "cuda": ["devices"],
    "hdl": [
        "new Walk",
        "check ./Walk --runs-on cpu",
        "new Stroll --verilog",
        "check ./Stroll --runs-on cpu",
    ],
    "learners": ["train CartPole-v1 --steps 2000 -o pole.npz", "eval pole.npz"],
    "render": ["record CartPole-v1", "record Taxi-v4 --max-frames 9"],
    "tensorboard": ["solve CartPole-v1 --tensorboard log"],
}
# A page, and a word in it.
EXTRA_SNIPPETS = {
    "pgx": ("docs/train/gymnax.md", "import pgx"),
    "atari": ("docs/envs/atari.md", "ALE/Pong-v5"),
    "torch": ("docs/run/gpu.md", "finished"),
}


def run(*command, env=None):
    print("$", *command, flush=True)
    subprocess.run(command, env=env, check=True)


def run_main_job(*flags):
    """With only the venv on PATH, so with no compiler. Every install must give the same results."""
    variables = os.environ | {"PATH": str(Path(sys.executable).parent)}
    variables.pop("CC", None)
    run("python", HERE / "main_job.py", DIST / ".results.json", *flags, env=variables)


def try_git():
    """The README's first command, on the last commit and with pip's defaults."""
    start = os.times()
    run("pip", "install", "--quiet", f"git+{ROOT.as_uri()}")
    run("fpga-gym", "solve", "CartPole-v1")
    end = os.times()
    seconds, busy = end.elapsed - start.elapsed, sum(end[:4]) - sum(start[:4])
    print(f"the install from source took {seconds:.0f} s, and {busy:.0f} s of processor time")
    run_main_job("--one-isa")
    # As on another processor: with a C compiler, but no Yosys.
    run("fpga-gym", "solve", "Acrobot-v1", env=os.environ | {"FPGA_GYM_ISA": "baseline"})
    if seconds > MOST_INSTALL_SECONDS:
        sys.exit(f"an install from source must take under {MOST_INSTALL_SECONDS} s")


def try_newer_build():
    """One wheel serves every Python, so one that 3.12 built must run on 3.11."""
    (sdist,) = DIST.glob("*.tar.gz")
    run("python3.12", "-m", "venv", "builder")
    run("builder/bin/pip", "wheel", "--quiet", "--no-deps", sdist)
    run("pip", "install", "--quiet", "--no-compile", *Path.cwd().glob("*.whl"))
    run_main_job("--one-isa")
    run("python", HERE / "none_references.py")


def try_types():
    (wheel,) = DIST.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        packages = [path for path in zipfile.Path(archive).iterdir() if "." not in path.name]
        if untyped := [path.name for path in packages if not (path / "py.typed").exists()]:
            sys.exit(f"no py.typed in {', '.join(untyped)}")
    program = shutil.copy(HERE / "typed_program.py", ".")
    run("python", program)
    run("mypy", "--strict", program)


def try_extra(extra):
    run("pip", "check")
    if extra in EXTRA_COMMANDS:
        for command in EXTRA_COMMANDS[extra]:
            run("fpga-gym", *command.split())
        return
    page, word = EXTRA_SNIPPETS.get(extra, ("README.md", extra))
    snippets = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    (snippet,) = (snippet for snippet in snippets if word in snippet)
    if extra == "rllib":
        shutil.copy(ROOT / "examples/loopback.py", ".")
        snippet = f"import loopback\nloopback.start_ray()\n{snippet}"
    Path("snippet.py").write_text(snippet)
    run("python", "snippet.py")


TRIALS = {"wheel": run_main_job, "git": try_git, "abi3": try_newer_build, "types": try_types}

if __name__ == "__main__":
    _, part = sys.argv
    if part in TRIALS:
        TRIALS[part]()
    else:
        try_extra(part)
