"""Builds the C extensions and the built-in envs' kernels. pyproject.toml has the rest."""

import os
import subprocess
import sys
from importlib.metadata import distribution
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import numpy as np
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

if sys.platform == "win32":
    sys.exit("fpga-gym needs Linux or macOS. On Windows, install it under WSL.")

sys.path.insert(0, "src")
from fpga_gym_core.network import LUCK_MACROS
from fpga_gym_cpu.layout import SHARED_MACROS
from fpga_gym_cpu.toolchain import ISAS

# Each operation is rounded by itself, so a search is the same on every processor.
EXACT_FLOATS = ["-ffp-contract=off", "-fno-math-errno"]
DLPACK = distribution("apache-tvm-ffi").locate_file("tvm_ffi/3rdparty/dlpack/include")


class BuildWithKernels(build_ext):
    """Runs the project's own compiler, so that an installed copy needs neither Yosys nor cc."""

    def run(self) -> None:
        super().run()
        wanted = os.environ.get("FPGA_GYM_PREBUILD")
        if wanted != "0":
            folders = [self._prebuilt(f"fpga_gym_{name}") for name in ("hardware", "cpu", "jax")]
            isas = ISAS if wanted == "all" else [self._best_isa()]
            prebuild = [sys.executable, "-B", "-m", "fpga_gym_tools.prebuild", *folders, *isas]
            subprocess.run(prebuild, cwd="src", check=True)

    def _best_isa(self) -> str:
        """This processor's, by the extension that was just built."""
        name = "fpga_gym_cpu._native"
        spec = spec_from_file_location(name, Path(self.get_ext_fullpath(name)).resolve())
        return module_from_spec(spec).best_isa()

    def _prebuilt(self, package: str) -> Path:
        """Beside where an extension of that package would go."""
        return Path(self.get_ext_fullpath(f"{package}._native")).resolve().with_name("prebuilt")


def extension(package: str, includes: list[Path], macros: dict[str, object]) -> Extension:
    """`package._native`, from the C in its folder native/."""
    folder = Path("src", package, "native")
    headers = [header for place in (folder, *includes) for header in place.glob("*.h")]
    return Extension(
        f"{package}._native",
        sources=sorted(map(str, folder.glob("*.c"))),
        depends=sorted(map(str, headers)),
        include_dirs=[np.get_include(), str(DLPACK), *map(str, includes)],
        define_macros=[("Py_LIMITED_API", "0x030B0000"), *((k, str(v)) for k, v in macros.items())],
        extra_compile_args=["-O3", "-std=gnu11", "-pthread", "-fvisibility=hidden", *EXACT_FLOATS],
        extra_link_args=["-pthread"],
        py_limited_api=True,
    )


setup(
    ext_modules=[
        extension("fpga_gym_cpu", [Path("src/fpga_gym_cpu/kernel")], SHARED_MACROS),
        extension("fpga_gym_search", [Path("src/fpga_gym_core")], LUCK_MACROS),
    ],
    cmdclass={"build_ext": BuildWithKernels},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
