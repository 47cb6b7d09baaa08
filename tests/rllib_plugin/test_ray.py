"""All that starts Ray runs in another process, which has only the loopback interface."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "examples"

IMPORTS = [EXAMPLES, *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
ENVIRONMENT = os.environ | {
    "PYTHONPATH": os.pathsep.join(str(path) for path in IMPORTS if path),
    "OMP_NUM_THREADS": "1",
    "RAY_worker_niceness": "0",  # or tests that run beside these starve Ray's workers
}


def python(*arguments, **keywords):
    return subprocess.run([sys.executable, *arguments], env=ENVIRONMENT, **keywords)


def test_on_ray():
    # Ray only counts these CPUs, so they need not exist.
    code = "import sys, loopback, pytest; loopback.start_ray(num_cpus=2); sys.exit(pytest.main())"
    assert python("-c", code, HERE / "on_ray.py", "-v").returncode == 0


def test_the_example_runs(tmp_path):
    curve = tmp_path / "curve.png"
    python(EXAMPLES / "cartpole_ppo_rllib.py", "--steps", "1", "--curve", curve, check=True)
    assert curve.stat().st_size > 0


def test_ray_is_not_started_without_a_namespace():
    code = (
        "import ctypes, runpy, sys, unittest.mock as mock\n"
        "ctypes.CDLL = lambda *_, **__: mock.Mock(unshare=lambda flags: -1)\n"
        "sys.argv[1:] = ['echo', 'unconfined']\n"
        "runpy.run_module('loopback', run_name='__main__')"
    )
    result = python("-c", code, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (1, "")
    assert "cannot make a network namespace" in result.stderr
