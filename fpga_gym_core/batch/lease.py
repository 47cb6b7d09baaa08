"""A batch's hold on a device's lanes."""

import contextlib
import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpga_gym_core.batch.configuration import Configuration
from fpga_gym_core.batch.placement import asked_for, open_lanes, place
from fpga_gym_core.batch.rehearsal import rehearsal_of_steps
from fpga_gym_core.batch.wrapped import viewed
from fpga_gym_core.device import Lanes, Request
from fpga_gym_core.env.records import Records
from fpga_gym_core.errors import Error


class Lease:
    """While the batch is closed, it keeps the lanes' records on the host."""

    def __init__(self, runs_on: str | None, request: Request) -> None:
        self.runs_on, self.request = runs_on, request  # as asked for, so perhaps "auto"
        self.is_named = asked_for(runs_on) != "auto"
        self._kept: Records | None = None

    def open(self, configuration: Configuration, seeds: NDArray[np.uint64]) -> Lanes:
        """The lanes that were kept or, failing that, new ones with those seeds."""
        request = dataclasses.replace(
            self.request, per_lane=bool(configuration.per_lane), stampings=configuration.stampings
        )

        def open_on(runs_on: str) -> Lanes:
            self._lanes = open_lanes(runs_on, request)
            try:
                lanes = self.under(configuration)  # "auto" moves on if the options are refused
                if self._kept is None:
                    lanes.seed(seeds, None)
                else:
                    lanes.write(self._kept)
                return lanes
            except BaseException:
                self._lanes.close()
                raise

        rehearsal = rehearsal_of_steps(configuration, request)
        lanes, self._kept = place(self.runs_on, request.design.name, open_on, rehearsal), None
        return lanes

    def under(
        self, configuration: Configuration, reset_options: Mapping[str, Any] | None = None
    ) -> Lanes:
        """The lanes, heeding those options and behind their view. They replace any given before."""
        lanes, core = configuration.apply(self._lanes, reset_options), configuration.core
        return viewed(lanes, core.signature, core.design)

    def keep(self) -> None:
        """Reads the lanes, before they are closed, for the next `open`."""
        if not self._lanes.is_interrupted():
            with contextlib.suppress(Error):  # a device that has failed must still be closed
                self._kept = self._lanes.read()
