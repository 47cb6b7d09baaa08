"""A step as an operator of torch's, so that `torch.compile` takes it whole."""

import uuid
import weakref
from typing import Any

import torch
from torch import Tensor

_steppers: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()


def name_for(stepper: Any) -> str:
    """A string, since the compiler would make a variable of a number that differs between envs."""
    _steppers[name := uuid.uuid4().hex] = stepper
    return name


# That it changes the tally keeps an env's steps in order, and keeps one whose results go unused.
@torch.library.custom_op("fpga_gym::step", mutates_args=["tally", "out"])
def step(name: str, actions: Tensor, mask: Tensor | None, tally: Tensor, out: list[Tensor]) -> None:
    _steppers[name].run(actions, mask, tally, out)
