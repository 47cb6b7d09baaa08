"""Plays our gymnax and Pgx envs beside the real ones."""

import dataclasses

import gymnax as theirs
import jax
import jax.numpy as jnp
import numpy as np

from fpga_gym_jax import gymnax
from fpga_gym_jax.gymnax.env import INSTALLED

KEY = jax.random.key(3)
# Where one of these timers is 0, something arrives at random.
TIMERS = ("spawn_timer", "e_spawn_timer", "d_spawn_timer")


def stepped(env, *arguments):
    """`obs, state, reward, done, info`, under either convention."""
    obs, state, reward, *ends, info = env.step(*arguments)
    return obs, state, reward, ends[0] | ends[-1], info


def states_of_play(env, params, lanes=32, steps=120):
    """With one axis for all the lanes' steps."""

    def step(state, key):
        return stepped(env, key, state, env.action_space(params).sample(key), params)[1], state

    def play(key):
        return jax.lax.scan(step, env.reset(key, params)[1], jax.random.split(key, steps))[1]

    states = jax.jit(jax.vmap(play))(jax.random.split(KEY, lanes))
    return jax.tree.map(lambda leaf: leaf.reshape(-1, *leaf.shape[2:]), states)


def as_theirs(states, env_id):
    """In gymnax's own class, and with its dtypes."""
    env, params = theirs.make(env_id)
    model = jax.eval_shape(env.reset, KEY, params)[1]
    values = {k: getattr(states, k).astype(v.dtype) for k, v in vars(model).items()}
    return type(model)(**values)


def differences_from_gymnax(env_id, **sizes):
    """For each result of a step from our states: the share of them in which gymnax's differs."""
    (env, params), (real, real_params) = gymnax.make(env_id), theirs.make(env_id)
    states = states_of_play(env, params, **sizes)
    plain, keys = as_theirs(states, env_id), jax.random.split(KEY, len(states.time))
    actions = jax.vmap(env.action_space(params).sample)(keys)
    ours, wanted = (
        jax.jit(jax.vmap(one.step_env, (0, 0, 0, None)))(keys, given, actions, own)
        for one, given, own in ((env, states, params), (real, plain, real_params))
    )
    is_certain = ~np.any([getattr(plain, name, 1) == jnp.zeros(len(keys)) for name in TIMERS], 0)
    is_certain &= (ours[2] == 0) | (env_id != "Freeway-MinAtar")  # a crossing changes the traffic
    if env_id == "Seaquest-MinAtar":  # gymnax refuels one that dies by coming up with no diver
        is_certain &= ~(ours[3] & (ours[1].sub_y == 0))
    if env_id == "SpaceInvaders-MinAtar" and not INSTALLED.splits_done:
        is_certain &= ours[1].pos == plain.pos  # before 1.0, a bomb hit where the cannon had been
    names = [one.name for one in dataclasses.fields(plain)]
    pairs = {name: (getattr(ours[1], name), getattr(wanted[1], name)) for name in names}
    pairs |= {name: (ours[n], wanted[n]) for name, n in (("obs", 0), ("reward", 2), ("done", 3))}
    shares = {name: _differ(name, *pair)[is_certain].mean() for name, pair in pairs.items()}
    if env_id == "Seaquest-MinAtar":  # rows past a list's end mean nothing
        shares = {k: v for k, v in shares.items() if np.ndim(pairs[k][0]) < 3 or k == "obs"}
    return {name: float(share) for name, share in shares.items() if share}


def _differ(name, ours, wanted):
    gaps = np.abs(np.asarray(ours, float) - np.asarray(wanted, float)).reshape(len(ours), -1)
    if name == "theta" or "angle" in name:
        gaps = np.minimum(gaps, abs(gaps - 2 * np.pi))
    return (gaps > 1e-3).any(1)


def assert_fields_make_the_state(env_id, **sizes):
    """A state that is built anew from its fields goes on as the first does."""
    env, params = gymnax.make(env_id)
    states = states_of_play(env, params, **sizes)
    keys = jax.random.split(KEY, len(states.time))
    blank = jax.vmap(lambda key: env.reset(key, params)[1])(keys)
    fields = {name: getattr(states, name) for name in env.state_space(params).spaces}
    rebuilt = blank.replace(**fields)
    words = (*states.lane.words[:4], *rebuilt.lane.words[4:])  # with the same luck
    rebuilt = jax.tree.unflatten(jax.tree.structure(states), words)
    step = jax.jit(jax.vmap(lambda key, state: stepped(env, key, state, actions(key), params)))
    actions = env.action_space(params).sample
    for number in range(12 if "MinAtar" in env_id else 1):
        each = jax.vmap(jax.random.fold_in, (0, None))(keys, number)
        (obs, states, *ours, _), (again, rebuilt, *rest, _) = (
            step(each, states),
            step(each, rebuilt),
        )
        np.testing.assert_allclose(again, obs, atol=1e-4)
        np.testing.assert_allclose(rest, ours, atol=1e-4)


def assert_same_game_as_pgx(name, lanes=16, steps=60):
    """Random moves, a few of them illegal, which go on after the games have ended."""
    import pgx as real

    from fpga_gym_jax import pgx

    envs, keys = (pgx.make(name), real.make(name)), jax.random.split(KEY, lanes)
    states = [jax.jit(jax.vmap(env.init))(keys) for env in envs]
    steps_of, rng = [jax.jit(jax.vmap(env.step)) for env in envs], np.random.default_rng(0)
    is_fair = np.ones(lanes, bool)
    for _ in range(steps):
        for field in ("rewards", "terminated", "truncated", "legal_action_mask", "_step_count"):
            np.testing.assert_array_equal(*(getattr(one, field) for one in states), strict=True)
        for field in ("observation", "current_player"):  # Pgx carries out an illegal move
            found, wanted = (np.asarray(getattr(one, field))[is_fair] for one in states)
            np.testing.assert_array_equal(found, wanted, strict=True)
        legal = np.asarray(states[1].legal_action_mask)
        actions = (rng.random(legal.shape) * (legal | (rng.random((lanes, 1)) < 0.01))).argmax(1)
        is_fair &= legal[np.arange(lanes), actions]
        states = [step(state, actions) for step, state in zip(steps_of, states, strict=True)]
    return states
