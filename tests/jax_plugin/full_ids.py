"""Every built-in id in JAX. `nox -s in_jax` runs this."""

import jax
from support.catalogue import ALL_IDS, FORMS, PLANES, each
from support.in_jax import compare, exported

import fpga_gym_jax
from fpga_gym_core import Configuration, DeviceUnavailableError
from fpga_gym_core.registry import registry


@each([*((env_id, {}) for env_id in ALL_IDS), *(form for form in FORMS if form[1]), *PLANES])
def test_the_kernel(env_id, options):
    skip = Configuration(*registry().envs[env_id], {}).frame_skip
    assert compare(env_id, steps=100, max_episode_steps=70 * skip, **options) > 0


@each([form for form in FORMS if "players" not in form[1]])
def test_the_operations(env_id, options):
    """Compiled or, where that is refused, one at a time, for fewer ticks."""
    try:
        assert compare(env_id, kernel=False, steps=100, max_episode_steps=70, **options) > 0
    except DeviceUnavailableError:
        with jax.disable_jit():
            limits = {"max_episode_steps": 8, "frame_skip": 1}
            assert compare(env_id, kernel=False, steps=10, **limits, **options) > 0


@each(FORMS)
def test_export(env_id, options):
    env, params = fpga_gym_jax.make(env_id, **options)
    assert "custom_call" not in exported(env, params, ["cuda", "tpu"]).mlir_module()
