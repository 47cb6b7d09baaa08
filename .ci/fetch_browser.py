"""Installs the Chromium that tests/replay drives, unless one is on PATH."""

import os
import platform
import shutil
import subprocess
import sys


def main() -> None:
    if shutil.which("chromium") or shutil.which("chromium-browser"):
        return
    debian = sys.platform == "linux" and platform.freedesktop_os_release()["ID"] == "debian"
    if debian and os.geteuid() == 0:
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        install = ["apt-get", "install", "-qq", "--no-install-recommends", "chromium"]
        subprocess.run(install, check=True, env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"})
    else:  # into the user's cache folder
        install = [sys.executable, "-m", "playwright", "install", "--only-shell", "chromium"]
        subprocess.run(install, check=True)


if __name__ == "__main__":
    main()
