"""SB3's dict for each env, from named columns."""

from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

Info = dict[str, Any]


def dicts(count: int, columns: dict[str, Any]) -> list[Info]:
    """A column is an array or a list with a row for each dict, or else a value that all share."""
    # Copying a dict that already has the keys is the quickest way to make one.
    infos = list(map(dict.copy, repeat(columns, count)))
    for name, column in columns.items():
        values = rows(column) if isinstance(column, np.ndarray) else column
        if isinstance(values, list):
            for info, value in zip(infos, values, strict=True):
                info[name] = value
    return infos


def rows(column: NDArray[Any]) -> list[Any]:
    """Each lane's array or, as Gymnasium's own envs give, its Python number."""
    return list(column) if column.ndim > 1 else column.tolist()
