"""Connectors that make observations fit RLlib's default models, and their batched forms."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces
from ray.rllib.connectors.common.flatten_observations import FlattenObservations
from ray.rllib.connectors.connector_v2 import ConnectorV2
from ray.rllib.connectors.env_to_module.observation_preprocessor import (
    SingleAgentObservationPreprocessor,
)
from ray.rllib.utils.numpy import flatten_inputs_to_1d_tensor
from ray.rllib.utils.spaces.space_utils import get_base_struct_from_space


class FloatObservations(SingleAgentObservationPreprocessor):
    """Casts a Box, such as a grid of booleans, to float32."""

    def recompute_output_observation_space(
        self, input_observation_space: Any, input_action_space: Any
    ) -> spaces.Box:
        low, high = input_observation_space.low, input_observation_space.high
        return spaces.Box(self.preprocess(low), self.preprocess(high))

    def preprocess(self, observation: Any, episode: object = None) -> Any:
        return observation.astype(np.float32)


def connector_for(space: spaces.Space[Any]) -> ConnectorV2 | None:
    """The default models take floats, as a vector or an image."""
    if not isinstance(space, spaces.Box) or len(space.shape) not in (1, 3):
        return FlattenObservations()
    return None if space.low.dtype.kind == "f" else FloatObservations()


def batched(connector: ConnectorV2) -> Callable[[Any], Any] | None:
    """What that connector does to observations, for all lanes at once, if that is known."""
    if type(connector) is FloatObservations:
        return connector.preprocess
    if type(connector) is FlattenObservations and not connector._keys_to_remove:
        struct = get_base_struct_from_space(connector.input_observation_space)
        return partial(flatten_inputs_to_1d_tensor, spaces_struct=struct)
    return None
