"""Maps the folders to packages, and builds the loader and the built-in envs' kernels."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

FOLDERS = {
    "fpga_gym": Path("fpga_gym"),
    "fpga_gym_core": Path("fpga_gym_core"),
    "fpga_gym_compiler": Path("compiler"),
    "fpga_gym_hardware": Path("hardware"),
    **{
        f"fpga_gym_{init.parent.name}": init.parent
        for init in Path("plugins").glob("*/__init__.py")
    },
}


def packages() -> list[str]:
    """Every folder of source, so that Verilog and C are installed beside the Python."""
    return sorted(
        ".".join([name, *path.relative_to(folder).parts])
        for name, folder in FOLDERS.items()
        for path in (folder, *folder.rglob("*"))
        if path.is_dir() and not {"__pycache__", "prebuilt"} & set(path.parts)
    )


class BuildWithKernels(build_ext):
    """Runs the project's own compiler, so that an installed copy needs neither Yosys nor cc."""

    def run(self) -> None:
        super().run()
        if os.environ.get("FPGA_GYM_PREBUILD") == "0":
            return
        package = Path(self.get_ext_fullpath("fpga_gym_cpu._native")).resolve().parent
        with tempfile.TemporaryDirectory() as links:
            for name, folder in FOLDERS.items():
                Path(links, name).symlink_to(folder.resolve())
            subprocess.run(
                [sys.executable, "-B", "-m", "fpga_gym_cpu.prebuild", package / "prebuilt"],
                cwd=links,
                check=True,
            )


if sys.platform == "win32":
    sys.exit("fpga-gym needs Linux or macOS. On Windows, install it under WSL.")

NATIVE = Path("plugins/cpu/native")

setup(
    packages=packages(),
    package_dir={name: str(folder) for name, folder in FOLDERS.items()},
    package_data={"": ["*"]},
    exclude_package_data={"": ["*.so"]},
    ext_modules=[
        Extension(
            "fpga_gym_cpu._native",
            sources=sorted(map(str, NATIVE.glob("*.c"))),
            depends=sorted(map(str, NATIVE.parent.glob("*/*.h"))),
            include_dirs=[np.get_include(), "plugins/cpu/kernel"],
            define_macros=[("Py_LIMITED_API", "0x030B0000")],
            extra_compile_args=["-O3", "-std=gnu11", "-pthread", "-fvisibility=hidden"],
            extra_link_args=["-pthread"],
            py_limited_api=True,
        )
    ],
    cmdclass={"build_ext": BuildWithKernels},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
