"""How `solve` learns each family."""

from fpga_gym_core import Preset

# Most inputs never change, and drown the few that matter unless they are standardised.
LEARNING: dict[str, float] = {
    "channels": 0,
    "width": 64,
    "standardise": 1,
    "envs": 256,
    "epochs": 1,
}
LEARNING |= {
    "discount": 0.97,
    "entropy_bonus": 0.03,
    "decay_steps": 6_000_000,
    "eval_episodes": 100,
}
REMEMBERING = {"recurrent": 1, "discount": 0.99, "gae_lambda": 0.95}
# By the start of an id, the first that fits. A reward falls with the share of the limit used.
GOALS = {"DoorKey": 0.95, "FourRooms": 0.5, "RedBlueDoors": 0.8, "MultiRoom-N2": 0.8}
GOALS |= {"MultiRoom": 0.5, "": 0.9}


def preset_for(name: str) -> Preset:
    goal = next(goal for start, goal in GOALS.items() if name.startswith(start))
    settings = LEARNING | (REMEMBERING if name.startswith("Memory") else {})
    return Preset("ppo", goal, settings=settings, options={"obs_type": "one_hot"})
