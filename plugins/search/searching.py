"""`search`: checks its arguments, and has the lanes' device make the simulations if it can."""

import reprlib
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from fpga_gym_core import (
    Batch,
    BatchOwner,
    InvalidTypeError,
    InvalidValueError,
    Playouts,
    Records,
    checks,
    lane_fields,
    named_device,
    records,
    seeds,
)
from fpga_gym_search.judging import Judge, Model
from fpga_gym_search.redrawing import redrawn_roots
from fpga_gym_search.stepping import are_rivals, search_by_steps
from fpga_gym_search.trees import Forest

MAX_SIMULATIONS = 10_000_000
MAX_ACTIONS = 2**16
MAX_HORIZON = 2**31 - 1


def search(
    envs: BatchOwner | Batch,
    simulations: int = 200,
    *,
    model: Model | None = None,
    root_priors: Any = None,
    seed: seeds.Seed = None,
    exploration: float = 1.4,
    discount: float = 1.0,
    horizon: int = 1000,
    see_hidden: bool = False,
) -> NDArray[np.int64]:
    """Searches a tree from each lane, and returns how often each first move was tried.

    The result is (lanes, actions), and the most visited move is the best. A row adds up to
    `simulations`, or to 0 if that lane's episode has ended. `envs` is left as it was. Each
    simulation draws its own luck, so the search cannot know what the lanes will really meet.

    Args:
        model: Without one, this is UCT with random playouts. With one it is PUCT: `model(obs)` is
            given an observation for each lane, and returns priors, (lanes, actions), and the
            values to the players to move, (lanes,).
        root_priors: They replace the model's at the roots, such as to add noise there.
        seed: An integer, or a list with one for each lane. The default is a random one.
        exploration: The constant of either rule, for returns that span -1 to 1. Others are scaled.
        discount: The weight of a step's reward, against that of the step before.
        horizon: The most steps of one simulation. Later rewards count for nothing.
        see_hidden: Whether to search the true state, with all that the env hides from its players.
            Otherwise each simulation draws that anew, and an env that cannot is refused.
    """
    batch = _batch_of(envs)
    if model is None and root_priors is not None:
        raise InvalidValueError("root_priors needs a model: UCT has no priors")
    exploration = checks.number("exploration", exploration, 0, 1e6)
    actions, redraws = _action_count(batch), _must_redraw(batch, see_hidden)
    forest = Forest(
        actions=actions,
        simulations=checks.integer("simulations", simulations, 1, MAX_SIMULATIONS),
        horizon=checks.integer("horizon", horizon, 1, MAX_HORIZON),
        discount=checks.number("discount", discount, 0, 1),
        has_model=model is not None,
        has_winner=batch.core.has_winner,
        record_bytes=4 * batch.core.design.lane_words if redraws else 0,
    )
    forest.check_memory(batch.num_envs)
    judge = None if model is None else Judge(model, root_priors, (batch.num_envs, forest.actions))
    roots = batch.read()
    flags = [field for field in batch.core.design.lane.fields() if field.name == "ended"]
    ended = records.unpack(flags, roots)["ended"]
    lane_seeds = seeds.initial(seed, batch.num_envs)
    if redraws:
        redrawn = redrawn_roots(batch.configuration, roots, lane_seeds, forest.simulations)
        roots = forest.vary_roots(redrawn)
    visits = forest.plant(lane_seeds, ended, exploration)
    if judge or not _search_on_device(batch, roots, forest):
        search_by_steps(batch, roots, forest, judge)
    return visits


def _batch_of(envs: Any) -> Batch:
    if isinstance(envs, BatchOwner):
        return Batch.of(envs)
    if isinstance(envs, Batch):
        return envs
    is_wrapped = isinstance(getattr(envs, "unwrapped", None), BatchOwner)
    advice = " Give it envs.unwrapped: a search cannot run wrappers." * is_wrapped
    raise InvalidTypeError(
        f"envs must come from fpga_gym.make_vec or make, not be {reprlib.repr(envs)}.{advice}"
    )


def _action_count(batch: Batch) -> int:
    signature, space = batch.core.signature, batch.core.action_space()
    if signature.movers > 1 or (signature.players > 2 and not signature.shared_reward):
        how = "take turns" if signature.turns else "act at once"
        raise InvalidValueError(
            f"search is for one player, two who take turns, or more who also share a reward, and "
            f"{batch.env_id} has {signature.players} who {how}"
        )
    if not isinstance(space, spaces.Discrete) or space.n > MAX_ACTIONS:
        raise InvalidValueError(
            f"search needs a Discrete of at most {MAX_ACTIONS:,} actions, and {batch.env_id} has "
            f"{space}"
        )
    mask = signature.mask_column
    if mask is not None and (shape := signature.columns[mask].shape) != (space.n,):
        raise InvalidValueError(
            f"{batch.env_id} has {space.n} actions, but its action_mask has shape {shape}"
        )
    return int(space.n)


def _must_redraw(batch: Batch, see_hidden: Any) -> bool:
    if checks.flag("see_hidden", see_hidden):
        return False
    lanes = np.arange(batch.num_envs)
    lane_fields.require_redraw(batch.configuration, lanes, "a search")
    return any(lane_fields.hiding(batch.configuration, lanes))


def _search_on_device(batch: Batch, roots: Records, forest: Forest) -> bool:
    core, signature, view = batch.core, batch.core.signature, batch.core.view()
    first_action = getattr(core.action_space(), "start", 0)
    if first_action or batch.configuration.per_lane or (view and not view.compiled_form):
        return False
    device, index = named_device(batch.runs_on, core.design)
    playouts = Playouts(
        design=core.design,
        settings=batch.configuration.settings,
        roots=roots,
        guide=forest,
        actions=forest.actions,
        has_turns=are_rivals(signature),
        horizon=forest.horizon,
        discount=forest.discount,
        index=index,
        threads=batch.threads,
    )
    return bool(device.play_out(playouts))
