"""A batch's results as tensors, by a launch where the batch has a launcher, and else from NumPy."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor
from torch.compiler import is_compiling

from fpga_gym_core import Batch, Columns, InvalidTypeError, InvalidValueError, Op, Results, checks
from fpga_gym_gymnasium.stepper import Infos, Stepper
from fpga_gym_kit.window import Screen
from fpga_gym_torch import operator
from fpga_gym_torch.on_gpu import OnGpu, completed, device_of, on_host, result_types
from fpga_gym_torch.tally import Tally, count_step

Given = Sequence[Tensor | None]

_FINALS = ("final_obs", "final_info", "_final_obs")
_SAME_STEP, _DISABLED = Batch.step_then_reset, Batch.step
_STEP, _STEP_THEN_RESET = Op.STEP, Op.STEP_THEN_RESET


class TensorStepper(Stepper):
    """Inside it, a step's results are a list, in the order of `Launcher.launch`'s."""

    def __init__(self, batch: Batch, screen: Screen, advance: Callable[..., Results]) -> None:
        super().__init__(batch, screen, advance)
        self.device = device = device_of(batch)
        self.on_gpu = OnGpu(batch, device) if batch.launcher else None
        self.tally = Tally(batch, device if self.on_gpu else torch.device("cpu"))
        self.ended = np.zeros(batch.num_envs, bool)  # for a tally on the host
        self._types = result_types(batch, device)
        self._end = 3 + len(batch.core.signature.columns)  # of the columns, among the results
        self._forms = [(like.shape, like.dtype, like.device, True, False) for like in self._types]
        self._name = operator.name_for(self)
        self._has_parts = isinstance(batch.core.observation_space(), spaces.Tuple | spaces.Dict)
        # It has one element, so it costs no launch, and torch refuses most writes to it.
        everyone = torch.tensor(True, device=device).expand(batch.num_envs)
        self._marks = {f"_{name}": everyone for name in batch.reader.info_names}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _name=operator.name_for(self))

    def step(self, actions: Any, mask: Any = None, *, out: Any = None) -> Any:
        """Lanes outside `mask` hold still. `out` is like the result, with tensors to write into."""
        given = None if out is None else self._listed(out)
        if is_compiling():
            results = self._traced(actions, mask, given)
        else:
            results = self.run(actions, mask, self.tally.rows, given)
        reader, columns = self._batch.reader, results[3 : self._end]
        infos = reader.info(columns) | self._marks if self._marks else {}
        if len(results) > self._end:
            done, *finals = results[self._end :]
            final_info = reader.info(finals) | dict.fromkeys(self._marks, done)
            infos["final_obs"], infos["_final_obs"] = self._observation(finals), done
            infos["final_info"], infos["_final_info"] = final_info, done
        return self._observation(columns), results[0], results[1], results[2], infos

    def run(self, actions: Any, mask: Any, tally: Tensor, out: Given | None) -> list[Tensor]:
        if self.on_gpu:
            op = _STEP_THEN_RESET if self.advance is _SAME_STEP else _STEP
            results = self.on_gpu.run(op, actions, mask, tally, out, self.advance is _DISABLED)
        else:
            results = _written(self._from_numpy(on_host(actions), on_host(mask), tally), out)
        if self._batch.render_mode not in (None, "rgb_array"):
            self._screen.refresh(on_host(actions), on_host(mask))
        return results

    def seen(self, columns: Columns, mask: Any = None) -> tuple[Any, Infos]:
        """Every lane has its infos, whatever the mask."""
        tensors = [torch.as_tensor(column, device=self.device) for column in columns]
        reader = self._batch.reader
        return reader.observation(tensors), reader.info(tensors) | self._marks

    def _observation(self, columns: Sequence[Tensor]) -> Any:
        """`torch.compile` cannot follow the `itemgetter` by which the reader takes a whole one."""
        return self._batch.reader.observation(columns) if self._has_parts else columns[0]

    def _from_numpy(self, actions: Any, mask: Any, tally: Tensor) -> list[Tensor]:
        results = self.advance(self._batch, actions, mask)
        done = results.terminated | results.truncated
        arrays = [results.reward, results.terminated, results.truncated, *results.columns]
        stepped = ~self.ended if mask is None else np.asarray(mask) > self.ended
        count_step(tally.numpy(), results.reward, stepped, done)
        if self.advance is _SAME_STEP:
            arrays += [done, *results.before_reset()]
        else:
            self.ended = done if mask is None else np.where(mask, done, self.ended)
        tensors = [*map(torch.from_numpy, arrays)]
        return tensors if self._batch.gpu is None else [one.to(self.device) for one in tensors]

    def _traced(self, actions: Tensor, mask: Tensor | None, out: Given | None) -> list[Tensor]:
        types = self._types if self.advance is _SAME_STEP else self._types[: self._end]
        results = completed(out, types)
        operator.step(self._name, actions.detach(), mask, self.tally.rows, results)
        return results

    def _listed(self, out: Any) -> Given:
        if not isinstance(out, (tuple, list)) or len(out) not in (4, 5):
            raise InvalidTypeError(
                "out must be (obs, rewards, terminated, truncated), and perhaps a dict of infos. "
                "Any of them may be None."
            )
        infos, has_finals = (len(out) > 4 and out[4]) or {}, self.advance is _SAME_STEP
        given = [out[1], out[2], out[3], *self._columns(out[0], infos, _FINALS * has_finals)]
        if has_finals:
            finals = self._columns(infos.get("final_obs"), infos.get("final_info", {}), ())
            given += [infos.get("_final_obs"), *finals]
        for place, to in enumerate(given):
            if to is not None and _form_of(to) != self._forms[place]:
                shape, dtype, device, *_ = self._forms[place]
                raise InvalidValueError(
                    f"in out, {self._result_name(place)} must be a contiguous {dtype} tensor of "
                    f"shape {tuple(shape)} on {device}, with no gradient"
                )
        return given

    def _columns(self, obs: Any, infos: Mapping[str, Any], others: Sequence[str]) -> Given:
        names = self._batch.reader.info_names
        if infos:
            checks.keywords("out", "info", infos, [*names, *others])
        if not self._has_parts:
            return [obs, *map(infos.get, names)]
        fields = self._batch.core.signature.columns[: self._end - 3 - len(names)]
        if obs is None or isinstance(obs, Mapping):
            obs = [(obs or {}).get(field.name.removeprefix("obs.")) for field in fields]
        if not isinstance(obs, (tuple, list)) or len(obs) != len(fields):
            raise InvalidValueError(f"in out, an observation must have its {len(fields)} parts")
        return [*obs, *map(infos.get, names)]

    def _result_name(self, place: int) -> str:
        columns = [column.name for column in self._batch.core.signature.columns]
        finals = (f"the final {name}" for name in columns)
        return ["rewards", "terminated", "truncated", *columns, "_final_obs", *finals][place]


def _form_of(to: Any) -> tuple[Any, ...] | None:
    if not isinstance(to, Tensor):
        return None
    return to.shape, to.dtype, to.device, to.is_contiguous(), to.requires_grad


def _written(results: list[Tensor], out: Given | None) -> list[Tensor]:
    if out is None:
        return results
    return [made if to is None else to.copy_(made) for made, to in zip(results, out, strict=True)]
