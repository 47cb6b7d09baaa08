"""Envs across a mesh give what one device gives.

JAX's devices are fixed when it starts, so test_episodes.py runs this in a process of its own.
"""

import functools

import jax
import numpy as np
import pytest
from jax.sharding import AxisType
from jax.sharding import PartitionSpec as P

import fpga_gym_jax

jax.config.update("jax_num_cpu_devices", 2)

KEYS = jax.random.split(jax.random.key(0), 8)
WEIGHT = np.float32(0.5)
ENVS = {
    "kernel": ("CartPole-v1", {}),
    "operations": ("FrozenLake-v1", {"kernel": False, "frame_skip": 2}),
    "planes": ("MiniRTS-v0", {"obs_type": "planes"}),
}


@functools.cache
def loss_of(way):
    """A loss over two steps of each lane, and its value and gradient on one device."""
    env_id, options = ENVS[way]
    env, params = fpga_gym_jax.make(env_id, **options)

    def play(key):
        def step(state, _):
            return env.step(None, state, 1, params)[1::-1]

        obs = jax.lax.scan(step, env.reset(key, params)[1], length=2)[1].astype(float).ravel()
        return obs @ np.linspace(1, 2, obs.size)

    def loss(weight, keys):
        return ((weight * jax.vmap(play)(keys)) ** 2).mean()

    return loss, jax.jit(jax.value_and_grad(loss))(WEIGHT, KEYS)


def mesh_of(kind):
    return jax.make_mesh((2,), ("envs",), (kind,))


@pytest.mark.parametrize("way", ENVS)
def test_shard_map(way):
    loss, wanted = loss_of(way)

    @jax.shard_map(mesh=mesh_of(AxisType.Auto), in_specs=(P(), P("envs")), out_specs=P())
    def shared(weight, keys):
        return jax.lax.pmean(loss(weight, keys), "envs")

    np.testing.assert_allclose(jax.jit(jax.value_and_grad(shared))(WEIGHT, KEYS), wanted, 1e-6)


@pytest.mark.parametrize(
    ("way", "kind"),
    [("kernel", AxisType.Auto), *((way, AxisType.Explicit) for way in ENVS)],
)
def test_a_mesh(way, kind):
    loss, wanted = loss_of(way)
    with jax.set_mesh(mesh_of(kind)):
        found = jax.jit(jax.value_and_grad(loss))(WEIGHT, jax.device_put(KEYS, P("envs")))
    np.testing.assert_allclose(found, wanted, 1e-6)


@pytest.mark.parametrize("specs", [(P("envs"), P()), (P(), P("envs"))])
def test_nested_vmaps_over_an_explicit_axis(specs):
    env, params = fpga_gym_jax.make("CartPole-v1")
    given = KEYS, params.replace(length=np.array([0.3, 0.6]))

    def play(key, params):
        return env.step(key, env.reset(key, params)[1], 1, params)[:3]

    every = jax.jit(jax.vmap(jax.vmap(play, (0, None)), (None, 0)))
    places = tuple(jax.NamedSharding(mesh_of(AxisType.Explicit), spec) for spec in specs)
    jax.tree.map(
        np.testing.assert_array_equal, every(*jax.device_put(given, places)), every(*given)
    )
