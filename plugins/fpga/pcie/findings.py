"""What `fpga-gym doctor` reports."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple


class Finding(NamedTuple):
    check: str
    verdict: Literal["ok", "warning", "unknown", "failed"]
    detail: str  # unless all is well, it ends with what to do next
    data: Mapping[str, Any] | None = None  # the figures behind it, for the JSON
