"""What `fpga-gym doctor` reports."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    check: str
    verdict: Literal["ok", "warning", "unknown", "failed"]
    detail: str  # unless all is well, it ends with what to do next
