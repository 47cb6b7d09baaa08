"""Opens the envs that earlier releases pickled, whose modules have moved and whose state grew."""

import importlib
import sys
from functools import partial
from types import ModuleType
from typing import Any

_MOVED = {
    "fpga_gym_core.fields": "fpga_gym_core.env.fields",
    "fpga_gym_core.screen": "fpga_gym_kit.window",
    "fpga_gym_core.snapshot": "fpga_gym_core.batch.snapshot",
    "fpga_gym_gymnasium.callers": "gymnasium",
    "fpga_gym_pettingzoo.env": "fpga_gym_pettingzoo.parallel",
    "fpga_gym_sb3.infos": "builtins",
}
_RETIRED = {"UnderGymEnv": "Wrapper", "Recycler": "object"}  # classes whose work is not needed now


def install() -> None:
    """The stand-ins are plain modules, since cloudpickle may meet them and takes no subclass."""
    for old, new in _MOVED.items():
        sys.modules[old] = ModuleType(old)
        vars(sys.modules[old])["__getattr__"] = partial(_find, new)


def _find(module: str, name: str) -> Any:
    if name.startswith("__"):  # tools ask these of every module
        raise AttributeError(name)
    return getattr(importlib.import_module(module), _RETIRED.get(name, name))


def upgraded(state: dict[str, Any]) -> dict[str, Any]:
    """A pickled env's attributes, with those that its release lacked."""
    screen: Any = state.get("_screen")
    if type(screen).__module__ != "fpga_gym_kit.window":  # another plugin's env
        return state
    if not hasattr(screen, "env_metadata"):  # the first release
        vars(screen).update(env_metadata=state.get("metadata", {}), _actions=None, _films=None)
        state.setdefault("_unbatched", False)
        if "_monitor" in state:
            state["_monitor"]._logs = ()
    if "_step" in state and "single_action_space" in state:  # Gymnasium's vector env
        kind = importlib.import_module("fpga_gym_gymnasium.stepper").Stepper
        stepper = kind(state["_batch"], screen, state.pop("_step"))
        state.update(_stepper=stepper, step=stepper.step)
    return state
