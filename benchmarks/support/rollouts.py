"""Our envs, gymnax's and Pgx's, each as `vmap(step)` inside one `lax.scan`."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

import fpga_gym_jax

PHYSICS = ["CartPole-v1", "Acrobot-v1", "MountainCar-v0", "MountainCarContinuous-v0", "Pendulum-v1"]
MINATAR = ["Asterix", "Breakout", "Freeway", "Seaquest", "SpaceInvaders"]
IN_GYMNAX = {
    **{name: name for name in PHYSICS},
    "FrozenLake-v1": "FrozenLake-misc",
    **{f"{game}-v1": f"{game}-MinAtar" for game in MINATAR},
}
# And the random moves before the timing. Pgx takes seconds for each of Go's.
IN_PGX = {
    "ConnectFour-v0": ("connect_four", 40),
    "Othello-v0": ("othello", 30),
    "Go9x9-v0": ("go_9x9", 10),
    "2048-v0": ("2048", 50),
}


class Contender(NamedTuple):
    """One env's functions."""

    reset: Callable[[Any], Any]
    step: Callable[[Any, Any, Any], Any]  # (key, state, action) to the state and the results
    choose: Callable[[Any, Any], Any]  # (key, state) to an action


class Rollout(NamedTuple):
    compiling: float  # seconds, with tracing
    steps: int
    timer: Callable[[int], float]


def among(key, mask):
    return jnp.argmax(mask * (1 + jax.random.uniform(key, mask.shape)))


def like_gymnax(env, params, choose=None):
    def step(key, state, action):
        obs, state, reward, *ends, _ = env.step(key, state, action, params)
        return state, (obs, reward, ends[0] | ends[-1])

    space = env.action_space(params)
    return Contender(
        lambda key: env.reset(key, params)[1], step, choose or (lambda key, _: space.sample(key))
    )


def ours(env_id):
    if env_id in IN_GYMNAX:
        return like_gymnax(*fpga_gym_jax.make(env_id))
    env, params = fpga_gym_jax.make(env_id, **({} if env_id == "2048-v0" else {"players": 2}))
    return like_gymnax(env, params, lambda key, s: among(key, env.observe(s)[1]["action_mask"]))


def peer(env_id):
    import gymnax  # it starts the threads of JAX

    if env_id in IN_GYMNAX:
        return like_gymnax(*gymnax.make(IN_GYMNAX[env_id]))
    return in_pgx(IN_PGX[env_id][0])


def in_pgx(name):
    import pgx

    return like_pgx(pgx.make(name))


def like_pgx(env, resets=True):
    from pgx.experimental import auto_reset

    def step(key, state, action):
        state = (auto_reset(env.step, env.init) if resets else env.step)(state, action, key)
        return state, (state.observation, state.rewards, state.terminated | state.truncated)

    return Contender(env.init, step, lambda key, state: among(key, state.legal_action_mask))


def played(contender, env_id, num_envs, most_steps, most_bytes):
    """The batch's step, and a state in mid-play with the keys and the legal actions that follow."""
    warm_up = IN_PGX[env_id][1] if env_id in IN_PGX else 8
    reset, step, choose = map(jax.vmap, contender)
    keys = jax.random.split(jax.random.key(0), (1 + warm_up + most_steps, 2, num_envs))
    state = jax.jit(reset)(keys[0, 0])
    settled, results = jax.eval_shape(lambda s: step(keys[0, 0], s, choose(keys[0, 1], s)), state)
    state = jax.tree.map(lambda value, model: value.astype(model.dtype), state, settled)
    steps = max(min(most_bytes // (results[0].size * results[0].dtype.itemsize), most_steps), 2)

    @jax.jit
    def move(state, keys):
        actions = choose(keys[1], state)
        return step(keys[0], state, actions)[0], actions

    for pair in keys[1 : 1 + warm_up]:
        state, _ = move(state, pair)
    start, actions = state, []
    for pair in keys[-steps:]:
        state, taken = move(state, pair)
        actions.append(taken)
    return step, jax.block_until_ready((start, (keys[-steps:, 0], jnp.stack(actions))))


def scanned(step, inputs, unroll=1, clock=time.process_time):
    def rollout(state, moves):
        return jax.lax.scan(
            lambda state, move: step(move[0], state, move[1]), state, moves, unroll=unroll
        )

    jax.clear_caches()
    began = clock()
    compiled = jax.jit(rollout).lower(*inputs).compile()
    compiling = clock() - began

    def timer(repeats):
        began = clock()
        for _ in range(repeats):
            jax.block_until_ready(compiled(*inputs))
        return (clock() - began) / repeats

    return Rollout(compiling, len(inputs[1][1]), timer)
