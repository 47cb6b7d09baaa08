import ctypes.util
import importlib
import os
import signal
from importlib.metadata import entry_points
from pathlib import Path

import gymnasium
import pytest

from fpga_gym_core import hookimpl
from fpga_gym_core import registry as registry_module

os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
os.environ["SDL_NO_SIGNAL_HANDLERS"] = "1"  # or no child forked after a window would heed SIGTERM
os.environ.pop("FPGA_GYM_RUNS_ON", None)
for variable in ("FPGA_GYM_XDMA_DIR", "FPGA_GYM_F2_DIR"):  # no test is to find a real card
    os.environ[variable] = str(Path(__file__).parent)
if os.environ.get("FPGA_GYM_TEST_GPU") != "real":  # nor a real GPU
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    if ctypes.util.find_library("cuda"):
        importlib.import_module("support.gpu").library()  # it must be loaded before NVIDIA's
# A shell starts a background job with Ctrl-C ignored, and the tests that send one would hang.
signal.signal(signal.SIGINT, signal.default_int_handler)

# The slowest files start first, so that none is left for the end while the other cores idle.
SLOWEST = [
    "rllib_plugin/test_ray.py",
    "conformance/test_devices.py",
    "rtl/test_benches.py",
    "cuda_device/test_envs.py",
    "f2/test_link.py",
    "f2/test_benches.py",
    "evaluation/test_on_card.py",
    "fpga/test_synth.py",
    "conformance/test_source.py",
    "authoring/test_pages.py",
    "boards/test_build.py",
    "python_rules/test_envs.py",
    "xdma/test_link.py",
    "torchrl_plugin/test_collecting.py",
]


def pytest_addoption(parser):
    parser.addoption("--aws-kit", metavar="CLONE", help="of aws/aws-fpga, for tests/f2/full_kit.py")


def pytest_collection_modifyitems(items):
    rank = {Path(__file__).parent / name: place for place, name in enumerate(SLOWEST)}
    items.sort(key=lambda item: rank.get(item.path, len(rank)))


@pytest.fixture
def add_plugin(monkeypatch):
    """Adds plugins for one test: `add_plugin(envs=[...], devices=[...])`."""
    fresh = registry_module.Registry(entry_points(group="fpga_gym"))
    monkeypatch.setattr(registry_module, "_registry", fresh)
    known = set(gymnasium.registry)

    def offering(things):
        return hookimpl(lambda: things)

    def add(name="test", **offers):
        hooks = {f"fpga_gym_{kind}": offering(things) for kind, things in offers.items()}
        plugin = type("Plugin", (), {key: staticmethod(hook) for key, hook in hooks.items()})
        registry_module.registry().add_plugin(name, plugin)

    yield add
    for env_id in set(gymnasium.registry) - known:
        del gymnasium.registry[env_id]
