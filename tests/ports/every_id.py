"""Every id's results, which no processor, instruction set or C compiler may change.

python every_id.py RESULTS: this run must agree with the one that wrote that file, or else is the
one to write it. The seeded episodes must also be the released ones.
"""

import hashlib
import json
import platform
import sys
from pathlib import Path

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space

import fpga_gym
from fpga_gym.conformance import episodes
from fpga_gym.conformance.policies import policy_for
from fpga_gym.conformance.rig import fields, outputs
from fpga_gym_core import Batch
from fpga_gym_cpu.device import chosen_isa
from fpga_gym_kit.sampling import RandomPlay, masks_of

LANES, STEPS = 333, 150  # past one block, and no multiple of any vector
NETWORKS = [((16,), "relu", 3), ((19, 7), "tanh", None)]


def stepping(env_id):
    batch = Batch(env_id, LANES, runs_on="cpu", seed=0, max_episode_steps=120)
    sample = RandomPlay(batch_space(batch.core.action_space(), LANES), 0, strays=True)
    yield from outputs(batch, batch.reset()).values()
    for _ in range(STEPS):
        yield from outputs(batch, batch.step_then_reset(sample(masks_of(batch)))).values()
    yield from fields(batch).values()


def evaluation(env_id):
    for policy in ("random", *(policy_for(env_id, *network) for network in NETWORKS)):
        found = fpga_gym.evaluate(env_id, policy, 70, seed=0, runs_on="cpu", max_episode_steps=150)
        yield from (found.returns, found.lengths)


def search(env_id):
    with fpga_gym.make_vec(env_id, 21, runs_on="cpu", seed=0) as envs:
        envs.reset()
        if isinstance(envs.single_action_space, spaces.Discrete):
            yield fpga_gym.search(envs, 30, seed=0, discount=0.97, horizon=15, see_hidden=True)


def digest(arrays):
    whole = hashlib.sha256()
    for array in arrays:
        whole.update(np.ascontiguousarray(array))
    return whole.hexdigest()


def main(results):
    ids, parts = fpga_gym.list_envs(), (stepping, evaluation, search)
    found = {f"{part.__name__} of {i}": digest(part(i)) for i in ids for part in parts}
    if not results.exists():
        results.write_text(json.dumps(found, indent=2))
    differing = sorted(dict(found.items() ^ json.loads(results.read_text()).items()))
    released = episodes.stored()
    differing += [f"episodes of {i}" for i in released if episodes.play(i, "cpu") != released[i]]
    if differing:
        sys.exit(f"These differ: {', '.join(differing)}")
    print(f"All {len(ids)} ids agree on {platform.machine()} with {chosen_isa()}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
