"""`evaluate` and `search` where Python's own threads would fail them."""

import subprocess
import sys

import pytest

PRELUDE = """
import atexit, threading, fpga_gym

def play(env_id="ConnectFour-v0"):
    envs = fpga_gym.make_vec(env_id, 2, runs_on="cpu")
    envs.reset()
    visits = fpga_gym.search(envs, 3, horizon=3)
    played = fpga_gym.evaluate(env_id, "random", 3, max_episode_steps=200, runs_on="cpu")
    print(visits.sum(), played.lengths.all())
"""
PROGRAMS = {
    "at exit": "atexit.register(play)",
    "after the main thread": """
threading.Thread(target=lambda: (threading.main_thread().join(), play())).start()
""",
    "on a small stack": """
threading.stack_size(128 << 10)
threading.Thread(target=play, args=["TowerDefense-v0"]).start()
""",
    "beside a daemon that would never finish": """
from fpga_gym_kit.progress import Progress

under_way = threading.Event()
Progress.show = lambda *_: under_way.set()
endless = {"episodes": 10**4, "max_episode_steps": 2**31 - 1, "runs_on": "cpu", "threads": 1}
job = {"args": ["Pendulum-v1", "random"], "kwargs": endless}
threading.Thread(target=fpga_gym.evaluate, daemon=True, **job).start()
under_way.wait()
play()
""",
}


@pytest.mark.parametrize("when", PROGRAMS)
def test_they_work_and_the_program_ends(when):
    command = [sys.executable, "-c", PRELUDE + PROGRAMS[when]]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (0, "6 True\n", "")
