"""`adapt`: the part that runs on the driver."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar

from ray.rllib.algorithms.algorithm_config import AlgorithmConfig
from ray.tune.search.sample import Function
from ray.tune.search.variant_generator import parse_spec_vars

from fpga_gym_core import InvalidTypeError, InvalidValueError
from fpga_gym_rllib import backend
from fpga_gym_rllib.runner import EnvRunner
from fpga_gym_rllib.teams import MultiAgentRunner

Config = TypeVar("Config", bound=AlgorithmConfig)
Settings = Any  # an AlgorithmConfig or one Tune trial's dict: both take `settings[name]`

RESOURCE = "fpga"


def adapt(config: Config) -> Config:
    """Makes the config's env runners honour `env_config["backend"]`.

    Like the config's own methods, this changes the config and returns it. Call it last: it checks
    the env's settings, and derives the runners' Ray resources from `runs_on`.
    """
    if not isinstance(config, AlgorithmConfig):
        raise InvalidTypeError(f"adapt takes an AlgorithmConfig, not a {type(config).__name__}")
    if isinstance(config.evaluation_config, AlgorithmConfig):
        adapt(config.evaluation_config)
    env_configs = [config.env_config, _evaluation_env_config(config)]
    has_key = any(backend.KEY in one or "grid_search" in one for one in env_configs)
    if obstacle := _obstacle(config):
        if has_key:
            raise InvalidValueError(f"env_config has the key {backend.KEY!r}, but {obstacle}")
        return config
    if has_key:
        _check(config.env, config.env_config, config)
        _check(_evaluation_overrides(config).get("env", config.env), env_configs[1], config)
        _request_cards(config, env_configs)
        _evaluate_steps_on_one_env(config)
    elif config.is_multi_agent:
        return config
    return config.env_runners(env_runner_cls=config.env_runner_cls or _runner(config))


def _runner(config: AlgorithmConfig) -> type:
    return MultiAgentRunner if config.is_multi_agent else EnvRunner


def _obstacle(config: AlgorithmConfig) -> str | None:
    """Why this config needs some other runner than ours."""
    given, ours = config.env_runner_cls, _runner(config)
    if given and not issubclass(given, ours):
        return f"{given.__name__} does not derive from fpga_gym_rllib.{ours.__name__}"
    if not config.enable_env_runner_and_connector_v2:
        return "RLlib's old API stack is not supported"
    if config.output:
        return "recording with offline_data(output=...) is not supported"
    return None


def _check(env: object, env_config: dict[str, Any], config: AlgorithmConfig) -> None:
    """Now, since RLlib reports a remote runner's failure to start as an IndexError."""
    if not _is_searched([env, env_config]) and backend.is_fpga(env_config) and env is not None:
        backend.checked_id(env, env_config, several=config.is_multi_agent)


def _is_searched(value: object) -> bool:
    """Whether Tune has yet to choose some part of it."""
    _, sampled, grids = parse_spec_vars({"value": value})
    return bool(sampled or grids)


def _evaluate_steps_on_one_env(config: AlgorithmConfig) -> None:
    """If many envs share a number of steps, only the shortest episodes end and are scored."""
    unit, duration = config.evaluation_duration_unit, str(config.evaluation_duration)
    by_steps = unit == "timesteps" or duration == "auto"
    if by_steps and not isinstance(config.evaluation_config, AlgorithmConfig):
        overrides = {"num_envs_per_env_runner": 1} | _evaluation_overrides(config)
        config.evaluation(evaluation_config=overrides)


def _request_cards(config: AlgorithmConfig, env_configs: list[dict[str, Any]]) -> None:
    # Only where a card may be named, since Tune's other searchers refuse a Function.
    searched = any(
        "grid_search" in one
        or ("runs_on" in one and _is_searched([one["runs_on"], one.get(backend.KEY)]))
        for one in env_configs
    )

    def resources(given: Any, wanted: Callable[[Settings], bool]) -> Any:
        if isinstance(given, Function):
            return given  # from an earlier call, or the user's own choice for each trial
        request = partial(_resources, given, wanted)
        return Function(request) if searched else request(config)

    per_runner, overrides = config.custom_resources_per_env_runner, _evaluation_overrides(config)
    if "env_config" in overrides:
        given = overrides.get("custom_resources_per_env_runner", per_runner)
        overrides["custom_resources_per_env_runner"] = resources(given, _evaluates_on_card)
    config.custom_resources_per_env_runner = resources(per_runner, _trains_on_card)
    config.custom_resources_for_main_process = resources(
        config.custom_resources_for_main_process, _main_process_uses_card
    )


def _resources(
    given: Mapping[str, float], wanted: Callable[[Settings], bool], settings: Settings
) -> dict[str, float]:
    others = {name: amount for name, amount in given.items() if name != RESOURCE}
    return others | {RESOURCE: given.get(RESOURCE, 1)} if wanted(settings) else others


def _trains_on_card(settings: Settings) -> bool:
    return _names_card(settings["env_config"])


def _evaluates_on_card(settings: Settings) -> bool:
    return _names_card(_evaluation_env_config(settings))


def _main_process_uses_card(settings: Settings) -> bool:
    """Tune places a trial's main process, and with it the local runners."""
    trains = not settings["num_env_runners"] or settings["create_env_on_driver"]
    evaluates = settings["evaluation_interval"] and not settings["evaluation_num_env_runners"]
    return bool(
        (trains and _trains_on_card(settings)) or (evaluates and _evaluates_on_card(settings))
    )


def _names_card(env_config: Mapping[str, Any]) -> bool:
    device = str(env_config.get("runs_on")).partition(":")[0]
    return device in ("xdma", "f2") and backend.is_fpga(env_config)


def _evaluation_overrides(settings: Settings) -> dict[str, Any]:
    overrides = settings["evaluation_config"]
    return overrides if isinstance(overrides, dict) else {}


def _evaluation_env_config(settings: Settings) -> dict[str, Any]:
    return {**settings["env_config"], **_evaluation_overrides(settings).get("env_config", {})}
