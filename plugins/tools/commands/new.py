"""`fpga-gym new`."""

import argparse
import importlib.util
import keyword
import re
import shlex
import shutil
from importlib import resources
from pathlib import Path

from fpga_gym_core import Command, InvalidValueError
from fpga_gym_core.registry import registry

# Each file of `starter/`, and where it goes. Their env is called Starter.
_IN_PYTHON = {"in_python.py.in": "src/starter/__init__.py"}
_IN_VERILOG = {
    "in_verilog.py.in": "src/starter/__init__.py",
    "reference.py.in": "src/starter/reference.py",
    "starter.sv": "src/starter/starter.sv",
}
# With these, NAME_tick or NAME_pkg would be one of the template's or the library's.
_TAKEN = ("lane", "fixed", "random")


class New(Command):
    """Write an installable package with a small working env, NAME-v0, in the folder NAME."""

    name = "new"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME", type=Path, help="such as Hopper or my-env")
        language = parser.add_mutually_exclusive_group()
        language.add_argument("--python", action="store_true", help="rules in Python (the default)")
        language.add_argument("--verilog", action="store_true", help="rules in Verilog")

    def run(self, arguments: argparse.Namespace) -> int:
        folder: Path = arguments.name
        names = _names(folder.name)
        if folder.exists() or folder.is_symlink():
            raise InvalidValueError(f"{folder} exists already, and was left as it is")
        rules = _IN_VERILOG if arguments.verilog else _IN_PYTHON
        files = {
            "pyproject.toml.in": "pyproject.toml",
            **rules,
            "test.py.in": "tests/test_starter.py",
        }
        folder.mkdir(parents=True)
        try:
            for source, target in files.items():
                path = folder / _renamed(target, names)
                path.parent.mkdir(parents=True, exist_ok=True)
                text = (resources.files("fpga_gym_tools") / "starter" / source).read_text()
                path.write_text(_renamed(text, names))
                print(f"wrote {path}")
        except OSError:
            shutil.rmtree(folder)
            raise
        where = shlex.quote(str(folder) if folder.is_absolute() else f"./{folder}")
        print(f"\nCheck it:    fpga-gym check {where}\nInstall it:  pip install {where}")
        return 0


def _names(name: str) -> dict[str, str]:
    """What stands for each of the starter's names: its id, its class and its package."""
    if not re.fullmatch(r"(?=.{1,32}$)[A-Za-z]([-_]?[A-Za-z0-9])*", name):
        raise InvalidValueError(
            f"NAME is up to 32 letters and digits, a letter first, with - or _ between words; "
            f"not {name!r}"
        )
    package, env_id = name.lower().replace("-", "_"), f"{name}-v0"
    if env_id in registry().envs.names():
        raise InvalidValueError(f"{env_id} is installed already. Choose another name.")
    if keyword.iskeyword(package) or package in _TAKEN or _is_module(package):
        raise InvalidValueError(
            f"the name {package} is taken in Python or Verilog. Choose another."
        )
    words = "".join(word[0].upper() + word[1:] for word in re.split("[-_]", name))
    return {"Starter-v0": env_id, "StarterEnv": f"{words}Env", "starter": package}


def _is_module(name: str) -> bool:
    spec = importlib.util.find_spec(name)
    return spec is not None and spec.origin is not None  # any folder passes for a namespace


def _renamed(text: str, names: dict[str, str]) -> str:
    return re.sub("|".join(names), lambda found: names[found[0]], text)
