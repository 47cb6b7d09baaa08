"""PPO wholly in JAX, as a peer: on gymnax until a score, or on Pgx for its rate.

It follows the usual recipe, of two networks of 64 by 64 and one compiled update. For a rate it has
our own network instead, whose actor and critic share those layers. It prints JSON.
"""

import json
import sys
import time
from itertools import pairwise
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax

EVALUATED_EPISODES = 100


class Settings(NamedTuple):
    envs: int = 64
    horizon: int = 32
    epochs: int = 4
    minibatches: int = 4
    rate: float = 2e-3
    discount: float = 0.99
    smoothing: float = 0.95
    entropy: float = 0.0
    input_scale: float | tuple[float, ...] = 1.0
    reward_scale: float = 0.1
    log_spread: float = 0.0
    is_shared: bool = False
    depth: int = 2


# Chosen so that each reaches its score in about a second of training, or less.
SETTINGS = {
    "CartPole-v1": Settings(),
    "Acrobot-v1": Settings(input_scale=(1, 1, 1, 1, 0.3, 0.15)),
    "MountainCar-v0": Settings(input_scale=(3, 60), smoothing=0.98, envs=32, horizon=16),
    "MountainCarContinuous-v0": Settings(input_scale=(3, 60), discount=0.999, log_spread=1.0),
    "Pendulum-v1": Settings(
        input_scale=(1, 1, 0.25), discount=0.95, horizon=200, envs=16, minibatches=16, rate=1e-3
    ),
}


class Gymnax:
    def __init__(self, env_id):
        import gymnax

        self._env, self._params = gymnax.make(env_id)
        space = self._env.action_space(self._params)
        self.is_discrete = hasattr(space, "n")
        self.outputs = space.n if self.is_discrete else space.shape[0]
        self.limit = self._params.max_steps_in_episode

    def reset(self, key):
        return self._env.reset(key, self._params)

    def step(self, key, state, action):
        obs, state, reward, *flags, _ = self._env.step(key, state, action, self._params)
        return obs, state, reward.reshape(()), jnp.any(jnp.array(flags))


class Pgx:
    def __init__(self, name):
        import pgx
        from pgx.experimental import auto_reset

        self._env, self.is_discrete = pgx.make(name), True
        self._step, self.outputs = auto_reset(self._env.step, self._env.init), self._env.num_actions

    def reset(self, key):
        state = self._env.init(key)
        return state.observation.ravel(), state

    def step(self, key, state, action):
        state = self._step(state, action, key)
        return state.observation.ravel(), state, state.rewards[0], state.terminated


class Ppo:
    def __init__(self, env, settings):
        self.env, self.settings = env, settings
        self.optimiser = optax.chain(optax.clip_by_global_norm(0.5), optax.adam(settings.rate))

    def start(self, key):
        obs, state = jax.vmap(self.env.reset)(jax.random.split(key, self.settings.envs))
        weights = {"log_spread": jnp.full(self.env.outputs, self.settings.log_spread, jnp.float32)}
        apart = ("actor", self.env.outputs, 0.01), ("critic", 1, 1)
        shared = (("actor", self.env.outputs + 1, 0.01),)
        for name, outputs, gain in shared if self.settings.is_shared else apart:
            weights[name] = []
            sizes = obs.shape[1], *[64] * self.settings.depth, outputs
            for shape, scale in zip(
                pairwise(sizes), [1] * self.settings.depth + [gain], strict=True
            ):
                key, own = jax.random.split(key)
                matrix = jax.random.normal(own, shape) * scale / shape[0] ** 0.5
                weights[name].append((matrix, jnp.zeros(shape[1])))
        return weights, self.optimiser.init(weights), (obs, state), key

    def update(self, weights, moments, lanes, key):
        key, play_key, order_key = jax.random.split(key, 3)
        lanes, samples = self._play(weights, lanes, play_key)

        def learn(carry, rows):
            gradients = jax.grad(self._loss)(carry[0], *(part[rows] for part in samples))
            changes, moments = self.optimiser.update(gradients, carry[1])
            return (optax.apply_updates(carry[0], changes), moments), None

        epochs, count = self.settings.epochs, len(samples[0])
        order = jax.random.permutation(order_key, jnp.tile(jnp.arange(count), (epochs, 1)), 1, True)
        order = order.reshape(epochs * self.settings.minibatches, -1)
        return *jax.lax.scan(learn, (weights, moments), order)[0], lanes, key

    def score(self, weights, key):
        """The mean return of the best actions."""

        def step(carry, key):
            obs, state, running = carry
            outputs = self._forward(weights["actor"], obs)
            actions = outputs.argmax(-1) if self.env.is_discrete else outputs
            obs, state, reward, done = self._step(key, state, actions)
            return (obs, state, running & ~done), reward * running

        lanes = jax.vmap(self.env.reset)(jax.random.split(key, EVALUATED_EPISODES))
        start = *lanes, jnp.ones(EVALUATED_EPISODES, bool)
        return jax.lax.scan(step, start, jax.random.split(key, self.env.limit))[1].sum(0).mean()

    def _step(self, key, state, actions):
        return jax.vmap(self.env.step)(jax.random.split(key, len(actions)), state, actions)

    def _think(self, weights, obs):
        """The actor's outputs, and the values."""
        outputs = self._forward(weights["actor"], obs)
        if self.settings.is_shared:
            return outputs[:, :-1], outputs[:, -1]
        return outputs, self._forward(weights["critic"], obs)[:, 0]

    def _forward(self, layers, obs):
        values = obs * jnp.array(self.settings.input_scale, jnp.float32)
        for matrix, biases in layers[:-1]:
            values = (jax.nn.relu if self.settings.is_shared else jnp.tanh)(
                values @ matrix + biases
            )
        return values @ layers[-1][0] + layers[-1][1]

    def _judge(self, weights, outputs, actions):
        """Log-probabilities, and the entropy."""
        if self.env.is_discrete:
            logs = jax.nn.log_softmax(outputs)
            chosen = jnp.take_along_axis(logs, actions[:, None], 1)[:, 0]
            return chosen, -(jnp.exp(logs) * logs).sum(1).mean()
        spread = jnp.exp(weights["log_spread"])
        return jax.scipy.stats.norm.logpdf(actions, outputs, spread).sum(1), jnp.log(spread).sum()

    def _play(self, weights, lanes, key):
        settings = self.settings

        def step(lanes, key):
            (obs, state), (choice_key, env_key) = lanes, jax.random.split(key)
            outputs, values = self._think(weights, obs)
            if self.env.is_discrete:
                actions = jax.random.categorical(choice_key, outputs)
            else:
                noise = jax.random.normal(choice_key, outputs.shape)
                actions = outputs + jnp.exp(weights["log_spread"]) * noise
            *lanes, reward, done = self._step(env_key, state, actions)
            logs, _ = self._judge(weights, outputs, actions)
            return tuple(lanes), (obs, actions, logs, values, reward, done)

        def look_back(later, now):
            (advantage, after), (before, reward, done) = later, now
            ahead = settings.discount * ~done * (after + settings.smoothing * advantage)
            advantage = settings.reward_scale * reward + ahead - before
            return (advantage, before), advantage

        lanes, rollout = jax.lax.scan(step, lanes, jax.random.split(key, settings.horizon))
        last = jnp.zeros(settings.envs), self._think(weights, lanes[0])[1]
        _, advantages = jax.lax.scan(look_back, last, rollout[3:], reverse=True)
        samples = *rollout[:3], advantages, advantages + rollout[3]
        return lanes, [part.reshape(-1, *part.shape[2:]) for part in samples]

    def _loss(self, weights, obs, actions, old_logs, advantages, returns):
        outputs, values = self._think(weights, obs)
        logs, entropy = self._judge(weights, outputs, actions)
        ratio = jnp.exp(logs - old_logs)
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        gain = jnp.minimum(ratio * advantages, ratio.clip(0.8, 1.2) * advantages).mean()
        error = ((values - returns) ** 2).mean()
        return error / 2 - gain - self.settings.entropy * entropy


def compiled(ppo, seed):
    carry = jax.jit(ppo.start)(jax.random.key(seed))
    return jax.jit(ppo.update).lower(*carry).compile(), carry


def until_score(env_id, seed, score, most_seconds):
    """`excused` is the time in evaluations and their compiling, which is not held against it."""
    ppo = Ppo(Gymnax(env_id), SETTINGS[env_id])
    update, carry = compiled(ppo, seed)
    evaluate, training, excused, reached = jax.jit(ppo.score), 0.0, 0.0, False
    while not reached and training < most_seconds:
        start, stint = time.perf_counter(), max(training / 10, 0.02)
        while (now := time.perf_counter()) < start + stint:
            carry = jax.block_until_ready(update(*carry))
        reached = bool(evaluate(carry[0], carry[-1]) >= score)
        training, excused = training + now - start, excused + time.perf_counter() - now
    return {"reached": reached, "training": training, "excused": excused}


def rate(name, envs, horizon, minibatch, epochs, depth, seconds=2):
    minibatches = envs * horizon // minibatch
    settings = Settings(
        envs, horizon, epochs, minibatches, entropy=0.01, is_shared=True, depth=depth
    )
    update, carry = compiled(Ppo(Pgx(name), settings), 0)
    carry, start, updates = jax.block_until_ready(update(*carry)), time.perf_counter(), 0
    while (taken := time.perf_counter() - start) < seconds:
        carry, updates = jax.block_until_ready(update(*carry)), updates + 1
    return updates * envs * horizon / taken


if __name__ == "__main__":
    name, *arguments = json.loads(sys.argv[1])
    print(json.dumps({"until_score": until_score, "rate": rate}[name](*arguments)))
