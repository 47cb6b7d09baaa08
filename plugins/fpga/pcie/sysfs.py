"""What the kernel says of a PCI device, given its folder. None of this reaches a design."""

from pathlib import Path

from fpga_gym_fpga.pcie.findings import Finding


def pci_ids(device: Path, prefix: str = "") -> str:
    """The vendor's and the device's, as `lspci -nn` shows them. The prefix may be `subsystem_`."""
    ids = (text(device / f"{prefix}{name}") or "" for name in ("vendor", "device"))
    return ":".join(each.removeprefix("0x") for each in ids)


def pcie_link(device: Path) -> Finding:
    now, best = (_link_text(device, which) for which in ("current", "max"))
    if now is None:
        return Finding("link", "unknown", "the kernel does not say. Try `sudo lspci -vv`.")
    where = f"{now} at {device.resolve().name}"
    if best in (now, None):
        return Finding("link", "ok", where)
    return Finding(
        "link", "warning", f"{where}, but the card can do {best}. Try a faster or wider slot."
    )


def link_facts(device: Path) -> str:
    """Where the card is, and how fast its link."""
    return f"{device.resolve().name} {_link_text(device, 'current')}"


def facts(device: Path) -> dict[str, str | None]:
    """For a bug report."""
    links = (name for name in ("driver", "iommu_group") if (device / name).exists())
    return {
        **{name: text(device / name) for name in ("vendor", "device", "class", "numa_node")},
        **{f"{which}_link": _link_text(device, which) for which in ("current", "max")},
        "port_max_link": _link_text(device.resolve().parent, "max"),
        **{name: (device / name).resolve().name for name in links},
    }


def text(path: Path) -> str | None:
    try:
        return path.read_text().strip()
    except OSError:
        return None


def _link_text(device: Path, which: str) -> str | None:
    speed, width = (text(device / f"{which}_link_{fact}") for fact in ("speed", "width"))
    return f"{speed.removesuffix(' PCIe')} x{width}" if speed and width else None
