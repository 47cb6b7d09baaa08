"""`fpga-gym eval`: plays checkpoints in the same episodes, and gives their scores."""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

from fpga_gym_core import InvalidValueError, checks
from fpga_gym_learners import checkpoint
from fpga_gym_learners.evaluation import Evaluation
from fpga_gym_learners.learner import Learner
from fpga_gym_learners.outputs import check_writable, write_csv
from fpga_gym_learners.report import across, describe
from fpga_gym_learners.settings import RANGES

_FORMAT_VERSION = 1


def score(arguments: Namespace) -> int:
    against, keywords, rival = arguments.against, {"eval_ticks": arguments.eval_ticks}, None
    if against == "random" or (against or "").startswith("search:"):
        keywords["eval_opponent"] = _simulations(against)
    elif against:
        rival = _loaded(Path(against), arguments, {})
    learners = [(path, _loaded(path, arguments, keywords)) for path in arguments.checkpoints]
    for _, learner in learners if against else ():
        learner.require_rival(rival or learner)
    if arguments.csv:
        check_writable(arguments.csv)
    results, rows = [], []
    for path, learner in learners:
        result, played = learner.episodes(arguments.episodes, seed=arguments.seed, against=rival)
        results.append(result)
        each = enumerate(zip(played.returns.tolist(), played.lengths.tolist(), strict=True))
        rows += [(path, episode, *figures) for episode, figures in each]
        opponent = against if rival else learner.opponent
        if arguments.json:
            names = {"version": _FORMAT_VERSION, "env": learner.env_id, "algo": learner.algo}
            names |= {"checkpoint": str(path)} | ({"opponent": opponent} if opponent else {})
            print(json.dumps(names | _figures(result)))
        else:
            print(f"{path}: " * (len(learners) > 1) + describe(learner, result, opponent))
    are_alike = all(_test_of(it) == _test_of(learners[0][1]) for _, it in learners)
    if len(results) > 1 and are_alike and not arguments.json:
        print(across(results, "checkpoints"))
    if arguments.csv:
        write_csv(arguments.csv, ["checkpoint", "episode", "return", "length"], rows)
    return 0


def _loaded(path: Path, arguments: Namespace, keywords: dict[str, Any]) -> Learner:
    """With a seat for any rival."""
    options = dict(arguments.set)
    if arguments.against and checkpoint.load(path).learner["options"].get("players") == 1:
        options = {"players": 2} | options
    return Learner.load(path, arguments.env, runs_on=arguments.runs_on, options=options, **keywords)


def _simulations(against: str) -> int:
    if against == "random":
        return 0
    if not (count := against.removeprefix("search:")).isdecimal():
        raise InvalidValueError(f"--against must be like search:1000, not {against!r}")
    return checks.integer("a search's simulations", int(count), 1, int(RANGES["eval_opponent"][1]))


def _test_of(learner: Learner) -> str:
    return repr((learner.env_id, learner.options, learner.opponent))


def _figures(result: Evaluation) -> dict[str, Any]:
    figures = {name: value for name, value in result._asdict().items() if value is not None}
    figures["interval"] = result.interval() if result.episodes > 1 else None
    if result.wins is not None:
        figures["win_rate"] = result.score
        figures["win_interval"] = result.win_interval()
    return figures
