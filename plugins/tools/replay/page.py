"""Fills in `page.html`. Users' text goes in only as JSON, which the script shows as text."""

import base64
import hashlib
import json
import zlib
from collections.abc import Iterable, Mapping
from importlib.resources import files
from string import Template
from typing import IO, Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from fpga_gym_tools.replay.recording import Recording

VERSION = 3
STYLES = ("page.css", "player.css", "plot.css", "choices.css", "tables.css")
SCRIPTS = (
    "dom.js", "colours.js", "data.js", "header.js", "picture.js", "step.js", "choices.js",
    "plot.js", "plans.js", "tables.js", "player.js", "keys.js", "address.js", "main.js",
)  # fmt: skip


def write_page(
    file: IO[bytes],
    recording: Recording,
    *,
    title: str,
    facts: Iterable[tuple[str, Any]],
    fps: float,
    shortfall: str,
) -> None:
    """`facts` say how the recording was made, and `shortfall` what it lacks, if anything."""
    data = {
        "format": "fpga-gym replay",
        "version": VERSION,
        "title": title,
        "facts": [[name, str(value)] for name, value in facts],
        "fps": fps,
        "shortfall": shortfall,
        "legend": _legend(recording),
        "episodes": [
            {"players": episode.names(), "cast": episode.cast(), "outcome": episode.outcome()}
            for episode in recording.episodes
        ],
        "steps": _packed(recording.steps()),
        "state": _packed(recording.state()),
        "observation": _packed(recording.observations()),
        "replies": recording.replies,
        "pictures": None,
    }
    if (pictures := recording.pictures).grids:
        height, width, _ = pictures.shape
        arrays = _packed({"tiles": pictures.tiles, "grids": np.stack(pictures.grids)})
        data["pictures"] = {"height": height, "width": width, "arrays": arrays}

    style, script = ("\n".join(map(_source, names)) for names in (STYLES, SCRIPTS))
    page = Template(_source("page.html")).substitute(
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}",
        # Without a "<", no string can end the element or open a comment in it.
        data=json.dumps(data).replace("<", r"\u003c"),
    )
    file.write(page.encode())


def _legend(recording: Recording) -> dict[str, Any]:
    legend, space = recording.legend, recording.core.action_space()
    least = space.low if isinstance(space, spaces.Box) else getattr(space, "start", 0)
    return {
        "actions": list(legend.actions),
        "leastAction": int(np.min(least)) if np.issubdtype(space.dtype, np.integer) else 0,
        "board": legend.board,
        "values": [[name, list(names)] for name, names in legend.values.items()],
        "ignoredTicks": legend.ignored_ticks,
        "tally": legend.tally,
        "scoreName": recording.scorer and recording.scorer.name,
    }


def _packed(arrays: Mapping[str, NDArray[Any]]) -> list[dict[str, Any]]:
    """As bytes, since JSON's numbers have no NaN and a browser rounds them to 53 bits."""
    return [
        {
            "name": name,
            "dtype": array.dtype.name,
            "shape": array.shape,
            "bytes": base64.b64encode(zlib.compress(array.tobytes())).decode(),
        }
        for name, array in arrays.items()
    ]


def _source(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
