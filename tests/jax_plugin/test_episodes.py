"""An env in JAX is the `cpu` device's, bit for bit. full_ids.py does this for every id."""

import subprocess
import sys
from pathlib import Path

import jax
import pytest
from support import duel, tic_tac_toe
from support.in_jax import assert_same, compare, exported
from support.views import Inverted

import fpga_gym
import fpga_gym_jax
from fpga_gym_cpu.device import supported_isas
from fpga_gym_cpu.toolchain import compiler
from fpga_gym_jax import handler

DUEL = str(Path(duel.__file__).parent)


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        ("CartPole-v1", {"max_episode_steps": 20, "lanes": 700}),  # in several blocks
        ("Pendulum-v1", {"max_episode_steps": 20, "frame_skip": 3}),
        ("Blackjack-v1", {}),
        ("FrozenLake-v1", {}),
        ("ConnectFour-v0", {"players": 2}),
        ("MiniRTS-v0", {"max_episode_steps": 200, "steps": 5}),
        ("MiniRTS-v0", {"max_episode_steps": 200, "steps": 5, "obs_type": "planes"}),
        (tic_tac_toe.FOLDER, {}),
    ],
)
def test_the_kernel(env_id, options):
    assert compare(env_id, **options) > 0


@pytest.mark.parametrize(
    ("env_id", "options"),
    [("FrozenLake-v1", {"frame_skip": 2}), (DUEL, {"max_episode_steps": 9})],
)
def test_what_xla_compiles(env_id, options):
    assert compare(env_id, kernel=False, **options) > 0


def test_the_narrowest_vectors_and_several_threads(monkeypatch):
    monkeypatch.setenv("FPGA_GYM_ISA", supported_isas()[0])
    assert compare("CartPole-v1", lanes=9001, frame_skip=8, steps=3) > 0


def test_across_two_devices():
    tests = Path(__file__).with_name("on_two_devices.py")
    subprocess.run([sys.executable, "-m", "pytest", "-q", tests], check=True)


@pytest.mark.parametrize(
    ("env_id", "options"),
    [("MiniRTS-v0", {"obs_type": "planes"}), ("FrozenLake-v1", {"kernel": False})],
)
def test_one_env_is_a_lane_of_many(env_id, options):
    env, _ = fpga_gym_jax.make(env_id, **options)

    def play(key):
        return env.step(key, env.reset(key)[1], 1)

    keys = jax.random.split(jax.random.key(0), 1)
    assert_same(play(keys[0]), jax.tree.map(lambda lanes: lanes[0], jax.vmap(play)(keys)))


def test_it_exports_for_accelerators_with_no_call_to_the_host():
    env, params = fpga_gym_jax.make("CartPole-v1")
    assert "custom_call" not in exported(env, params, ["cuda", "tpu"]).mlir_module()


def test_planes_export_too():
    env, params = fpga_gym_jax.make("TowerDefense-v0", obs_type="planes")
    assert "custom_call" not in exported(env, params, ["tpu"]).mlir_module()


def test_a_view_in_numpy_runs_in_a_callback_and_does_not_export(add_plugin):
    add_plugin(envs=[Inverted])
    assert compare("TicTacToe-v0") > 0
    with pytest.raises(NotImplementedError, match="callback"):
        exported(*fpga_gym_jax.make("TicTacToe-v0"), ["cpu"])


def test_what_xla_would_not_finish_is_refused():
    env, _ = fpga_gym_jax.make("MiniRTS-v0", kernel=False)
    with pytest.raises(fpga_gym.Error, match="Leave out kernel=False"):
        env.reset(jax.random.key(0))


def test_importing_the_package_loads_no_jax():
    script = "import fpga_gym, fpga_gym_jax.handler, sys; sys.exit('jax' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_our_declarations_are_xlas(tmp_path):
    places = {
        ("xla_extension", "Metadata_Extension"): ["metadata", "type extension_base.type"],
        ("xla_metadata", "Metadata"): ["api_version.minor_version", "traits"],
        ("xla_buffer", "Buffer"): ["data", "rank", "dims"],
        ("xla_call", "CallFrame"): [
            "api",
            "ctx",
            "args.buffers args.args",
            "rets.buffers rets.rets",
            "attrs.arrays attrs.attrs",
        ],
        ("xla_array", "Array"): ["data"],
        ("xla_stream", "Stream_Get_Args"): ["ctx", "stream"],
        ("xla_error", "Error_Create_Args"): ["message", "errc"],
        ("xla_discard", "Error_Destroy_Args"): ["error"],
        ("xla_schedule", "ThreadPool_Schedule_Args"): ["ctx", "task", "data"],
        ("xla_threads", "ThreadPool_NumThreads_Args"): ["ctx", "num_threads"],
        ("xla_api", "Api"): [
            "create_error XLA_FFI_Error_Create",
            "discard XLA_FFI_Error_Destroy",
            "get_stream XLA_FFI_Stream_Get",
            "schedule XLA_FFI_ThreadPool_Schedule",
            "count_threads XLA_FFI_ThreadPool_NumThreads",
        ],
    }
    facts = [
        f"offsetof(struct {ours}, {names[0]}) == offsetof(XLA_FFI_{theirs}, {names[-1]})"
        for (ours, theirs), members in places.items()
        for names in map(str.split, members)
    ]
    facts += [
        "XLA_MAJOR == XLA_FFI_API_MAJOR && XLA_MINOR <= XLA_FFI_API_MINOR",
        "XLA_METADATA == XLA_FFI_Extension_Metadata",
        "XLA_NOT_FOUND == XLA_FFI_Error_Code_NOT_FOUND",
        "XLA_EXHAUSTED == XLA_FFI_Error_Code_RESOURCE_EXHAUSTED",
        "XLA_INTERNAL == XLA_FFI_Error_Code_INTERNAL",
        "XLA_MAY_BE_REPLAYED == XLA_FFI_HANDLER_TRAITS_COMMAND_BUFFER_COMPATIBLE",
    ]
    lines = ['#include "xla/ffi/api/c_api.h"', '#include "xla.h"']
    lines += [f'_Static_assert({fact}, "");' for fact in facts]
    (tmp_path / "check.c").write_text("\n".join(lines))
    includes = [f"-I{jax.ffi.include_dir()}", f"-I{Path(handler.__file__).parent}"]
    subprocess.run([*compiler(), "-fsyntax-only", *includes, tmp_path / "check.c"], check=True)
