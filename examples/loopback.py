"""Keeps Ray to this machine. Left alone, it calls cloud metadata addresses as it starts.

A script that starts Ray calls `start_ray()` first. That runs the script again from the top, inside
a network namespace that has only the loopback interface. It needs Linux, and either root or user
namespaces. `python loopback.py COMMAND...` puts any command in such a namespace.
"""

import atexit
import ctypes
import fcntl
import os
import shutil
import site
import socket
import struct
import sys
import tempfile
from pathlib import Path
from typing import Any

VARIABLES = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # On Linux too: without it, Ray replaces 127.0.0.1 by an address that it discovers.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_ENABLE_AUTO_CONNECT": "0",  # or Ray's first use would start it with its own defaults
}
ADDRESS = "127.0.0.1"
NO_TPU = {"TPU": 0}  # looking for TPUs is a metadata query of its own

_MARK = "FPGA_GYM_LOOPBACK"
_CLONE_NEWUSER, _CLONE_NEWNET = 0x10000000, 0x40000000
_SIOCGIFFLAGS, _SIOCSIFFLAGS, _IFF_UP = 0x8913, 0x8914, 1
_IFREQ = struct.Struct("16sH22x")


def start_ray(**arguments: Any) -> Any:
    """Starts a private Ray, which ends with this process. `arguments` go to `ray.init`."""
    if _MARK not in os.environ:
        sys.stdout.flush()
        os.execv(sys.executable, [sys.executable, __file__, sys.executable, *sys.orig_argv[1:]])
    up = [name for _, name in socket.if_nameindex() if _flags(_SIOCGIFFLAGS, name) & _IFF_UP]
    if up != ["lo"]:
        sys.exit(f"not starting Ray: only lo may be up, but these are: {', '.join(up)}")
    home = _scratch_home()

    import ray

    return ray.init(
        address="local",
        include_dashboard=False,
        _node_ip_address=ADDRESS,
        num_gpus=0,
        resources=NO_TPU,
        _temp_dir=str(home / "ray"),
        **arguments,
    )


def _scratch_home() -> Path:
    """Ray probes for a cloud unless it finds a cluster's config in HOME. It writes there, too."""
    os.environ.setdefault("XDG_CACHE_HOME", str(Path.home() / ".cache"))
    os.environ.setdefault("PYTHONUSERBASE", site.getuserbase())
    home = Path(tempfile.mkdtemp(dir="/tmp"))  # the paths of Ray's sockets must be short
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    os.environ["HOME"] = str(home)
    return home


def _leave_the_network() -> None:
    """A user namespace can only be entered by a process with one thread, hence the fresh start."""
    if sys.platform != "linux":
        raise OSError("network namespaces need Linux")
    libc, user, group = ctypes.CDLL(None, use_errno=True), os.geteuid(), os.getegid()
    if libc.unshare(_CLONE_NEWNET) != 0:
        if libc.unshare(_CLONE_NEWUSER | _CLONE_NEWNET) != 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    _flags(_SIOCSIFFLAGS, "lo", _flags(_SIOCGIFFLAGS, "lo") | _IFF_UP)


def _flags(request: int, interface: str, flags: int = 0) -> int:
    with socket.socket(type=socket.SOCK_DGRAM) as handle:
        reply = fcntl.ioctl(handle, request, _IFREQ.pack(interface.encode(), flags))
    return _IFREQ.unpack(reply)[1]


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit("usage: python loopback.py COMMAND [ARGUMENT...]")
    try:
        _leave_the_network()
    except OSError as error:
        sys.exit(
            f"not starting Ray: cannot make a network namespace ({error}). "
            "Run as root on Linux, or allow unprivileged user namespaces."
        )
    os.execvpe(sys.argv[1], sys.argv[1:], os.environ | VARIABLES | {_MARK: "1"})
