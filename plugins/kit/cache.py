"""Where devices keep what they build."""

import contextlib
import fcntl
import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from fpga_gym_core import DeviceError

__all__ = ["cached_file", "digest"]


def digest(facts: Iterable[str], files: Iterable[Path] = ()) -> str:
    """A short hash, to name a cached file by."""
    parts = [*(fact.encode() for fact in facts), *(path.read_bytes() for path in files)]
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:24]


def cached_file(name: str, build: Callable[[Path], None], prebuilt: Path | None = None) -> Path:
    """The cached file `name`, made by `build(path)` in a scratch folder if missing or damaged.

    `name` must change whenever the contents should. Processes that want one file take turns,
    and none sees it half written. One in the folder `prebuilt` comes first.
    """
    if prebuilt and (prebuilt / name).exists():
        return prebuilt / name
    import platformdirs  # only here, since a prebuilt kernel needs no cache

    folder = os.environ.get("FPGA_GYM_CACHE_DIR") or platformdirs.user_cache_dir("fpga-gym")
    root = Path(os.path.expanduser(folder)).absolute()  # noqa: PTH111 (Path's method can raise)
    path, checksum = root / name, root / f"{name}.sha256"
    if _is_intact(path, checksum):
        return path
    with _locked(root / f"{name}.lock"):
        if not _is_intact(path, checksum):
            with tempfile.TemporaryDirectory(prefix="fpga-gym-") as scratch:
                build(Path(scratch, name))
                with _writing_to(root):
                    _install(Path(scratch, name), path)
                    checksum.write_bytes(_checksum(path))
    return path


def _install(built: Path, path: Path) -> None:
    """By a rename, which leaves the old file whole for any process that has it mapped."""
    new = path.with_name(f"{path.name}.new")
    try:
        shutil.copy(built, new)
        new.replace(path)
    finally:
        new.unlink(missing_ok=True)


def _checksum(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).hexdigest().encode()


def _is_intact(path: Path, checksum: Path) -> bool:
    try:
        return checksum.read_bytes() == _checksum(path)
    except OSError:
        return False


@contextlib.contextmanager
def _writing_to(root: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DeviceError(
            f"cannot write to the cache in {root}: {error.strerror}. "
            f"Set FPGA_GYM_CACHE_DIR to a folder that is writable and has room."
        ) from error


@contextlib.contextmanager
def _locked(path: Path) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        with _writing_to(path.parent):
            path.parent.mkdir(parents=True, exist_ok=True)
            lock = stack.enter_context(path.open("w"))
            fcntl.flock(lock, fcntl.LOCK_EX)
        # Closing would not unlock it if a child, forked meanwhile, still has it open.
        stack.callback(fcntl.flock, lock, fcntl.LOCK_UN)
        yield
