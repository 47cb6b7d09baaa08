"""Launches each kernel of each design a few times, for compute-sanitizer to watch."""

import sys
from pathlib import Path

import fpga_gym

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import awkward
from support.catalogue import FORMS, PLANES
from support.policies import policy_for

LANES = 101  # so that the last warp is part empty


def launch(env_id, options):
    keywords = {"runs_on": "cuda", "max_episode_steps": 3, **options}
    with fpga_gym.make_vec(env_id, LANES, autoreset_mode="SameStep", **keywords) as envs:
        envs.reset(seed=0)
        for step in range(5):
            envs.step(envs.action_space.sample(), [lane % 5 != step for lane in range(LANES)])
        envs.copy_lanes([0, LANES - 1], [LANES - 1, 3])
    if not options and env_id != awkward.FOLDER:
        for policy in "random", policy_for(env_id, (9,), members=3):
            fpga_gym.evaluate(env_id, policy, LANES, **keywords)


if __name__ == "__main__":
    for form in [*FORMS, *PLANES, (awkward.FOLDER, {})]:
        launch(*form)
