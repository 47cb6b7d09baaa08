"""Plays our Craftax under CPython beside the `craftax` package, with that package's draws."""

import jax
import jax.numpy as jnp
import numpy as np
from craftax.craftax_classic.envs import craftax_state
from craftax.craftax_classic.envs.craftax_symbolic_env import CraftaxClassicSymbolicEnvNoAutoReset

from fpga_gym_hardware.envs.craftax import (
    HERDS,
    INSIDE,
    STATE,
    creatures,
    floats,
    player,
    rules,
    spawning,
)
from fpga_gym_hardware.envs.craftax.blocks import SIDE, Block
from fpga_gym_hardware.envs.craftax.player import RIPENING

ID = "Craftax-Classic-Symbolic-v1"
REFERENCE = CraftaxClassicSymbolicEnvNoAutoReset()
PARAMS, STATIC = REFERENCE.default_params, REFERENCE.static_env_params
KINDS = {"cows": spawning.COW, "zombies": spawning.ZOMBIE, "skeletons": spawning.SKELETON}


def their_map(state):
    blocks = np.frombuffer(b"".join(map(bytes, state.map)), np.uint8)
    return blocks.reshape(STATE.members["map"].shape)[INSIDE].astype(np.int32) + 1


def their_plants(state, elapsed):
    """For each, its row, column and age. Those that are not sown have zeros."""
    plants = [(*place, RIPENING) for place in np.argwhere(their_map(state) == Block.RIPE_PLANT + 1)]
    for entry in state.ripening[: state.unripe]:
        due, place = divmod(entry, SIDE**2)
        plants.append((*divmod(place, SIDE), RIPENING - 1 - (due - elapsed) % player.CALENDAR))
    assert len(plants) == state.sown
    return np.array(sorted(plants) + [(0, 0, 0)] * (player.PLANTS - state.sown))


def their_state(state, elapsed):
    """Ours, in the package's form."""

    def each(things, *names):
        return np.array([[getattr(it, name, 0) for name in names] for it in things]).squeeze()

    def mobs(herd):
        return craftax_state.Mobs(
            position=each(herd, "row", "column"),
            health=each(herd, "health"),
            mask=each(herd, "present") > 0,
            attack_cooldown=each(herd, "cooldown"),
        )

    marks, plants = np.zeros(STATE.members["map"].shape, bool), their_plants(state, elapsed)
    marks.flat[[creature.mark for creature in creatures.everyone(state)]] = True
    return craftax_state.EnvState(
        map=their_map(state),
        mob_map=marks[INSIDE],
        player_position=np.array([state.row, state.column]),
        player_direction=state.facing + 1,
        **{
            f"player_{name}": getattr(state, name) for name in ("health", "food", "drink", "energy")
        },
        is_sleeping=bool(state.asleep),
        player_recover=state.recovery / 2,
        player_hunger=state.hunger / 2,
        player_thirst=state.thirst / 2,
        player_fatigue=float(state.fatigue),
        inventory=craftax_state.Inventory(*state.inventory),
        **{name: mobs(getattr(state, name)) for name in (*HERDS, "arrows")},
        arrow_directions=each(state.arrows, "down", "across"),
        growing_plants_positions=plants[:, :2],
        growing_plants_age=plants[:, 2],
        growing_plants_mask=np.arange(player.PLANTS) < state.sown,
        light_level=state.light,
        achievements=state.achievements >> np.arange(len(player.ACHIEVEMENTS)) & 1 > 0,
        state_rng=None,
        timestep=elapsed,
    )


def bounded(state):
    """With the plants in order, and counters stopped where ours do, once they cannot matter."""

    def mobs(herd):
        position = herd.position.clip(-creatures.STRAY, SIDE + creatures.STRAY)
        health, cooldown = herd.health.clip(0), herd.attack_cooldown.clip(0)
        return herd.replace(position=position, health=health, attack_cooldown=cooldown)

    herds = {name: mobs(getattr(state, name)) for name in (*HERDS, "arrows")}
    plants = state.growing_plants_positions
    order = jnp.lexsort((plants[:, 1], plants[:, 0], ~state.growing_plants_mask))
    ages = state.growing_plants_age.clip(0, RIPENING)
    return state.replace(
        growing_plants_positions=plants[order], growing_plants_age=ages[order], **herds
    )


def their_draws(key):
    """What `craftax_step` draws from the key: the uniforms of chances, and our creatures' words."""

    def splits(key, count):
        drawn = []
        for _ in range(count):
            key, new = jax.random.split(key)
            drawn.append(new)
        return key, drawn

    def way_and_axis(keys):
        axis = jax.random.choice(keys[1], 2, p=np.array([0.5, 0.5]))
        return jax.random.randint(keys[0], (), 0, 4) | axis << 2

    _, (acting, moving, spawning) = splits(key, 3)
    words = []
    key, _ = splits(moving, 1)
    for _ in range(3):
        _, (*keys, key) = splits(key, 4)
        words.append(way_and_axis(keys) | (jax.random.uniform(keys[2]) < 0.75) << 3)
    key, _ = splits(key, 1)
    key, keys = splits(key, 3)
    words += [jax.random.randint(each, (), 0, 8) for each in keys]
    words = [sum(word << start for word, start in zip(words, (0, 5, 10, 15, 18, 21), strict=True))]
    key, _ = splits(key, 1)
    for _ in range(2):
        key, keys = splits(key, 3)
        words.append(way_and_axis(keys) | (jax.random.uniform(keys[2]) <= 0.85) << 30)
    chances = [*splits(acting, 1)[1], *splits(spawning, 6)[1][::2]]
    return jax.vmap(jax.random.uniform)(jnp.stack(chances)), jnp.stack(words)


@jax.jit
def their_step(key, state, action):
    key, now = jax.random.split(key)
    obs, state, reward, done, info = REFERENCE.step_env(now, state, action, PARAMS)
    state = state.replace(state_rng=None)
    return key, state, (bounded(state), obs, reward, done, info, their_draws(now))


class Injected:
    """Our `random`. Every guess fails, and a search comes to the place that the package chose."""

    BAD_GUESS = 0x7FFF

    def __init__(self, uniforms, words, state, after):
        self._uniforms, self._words = uniforms.tolist(), words.tolist()
        self._state, self._after, self._herds = state, after, [None, *KINDS]
        self._rows = []  # for each that will be searched: the package's column if it is in that one

    def word(self):
        return self._words.pop(0) if self._words else self.BAD_GUESS

    def chance(self, probability):
        herd, happens = self._herds.pop(0), self._uniforms.pop(0) < probability
        spare = [i for i, it in enumerate(getattr(self._state, herd or "cows")) if not it.present]
        if herd and happens and spare:
            place = getattr(self._after, herd).position[spare[0]]
            row, column = place - (self._state.row, self._state.column) + creatures.RANGE
            self._rows += [int(column) if i == row else None for i in range(spawning.SPAN)]
        return happens

    def below(self, count):
        if (column := self._rows.pop(0)) is None:
            return max(count - 1, 0)
        self._column = column
        return 0

    def pick(self, mask):
        assert mask >> self._column & 1, "we refuse the place that the package chose"
        return self._column


def assert_same(ours, theirs):
    """Reals may differ by float32's rounding of a large time."""
    ours, theirs = (jax.tree.leaves_with_path(tree) for tree in (ours, theirs))
    for (path, mine), (_, other) in zip(ours, theirs, strict=True):
        assert np.abs(np.subtract(mine, other, dtype=float)).max() < 2e-5, (path, mine, other)


def play_beside(state, policy, steps, seed, elapsed=0):
    """Yields our state after each step. The package is given it only at the start."""
    theirs = jax.tree.map(lambda x: jnp.asarray(np.asarray(x)), their_state(state, elapsed))
    key = jax.random.PRNGKey(seed)
    for now in range(elapsed, elapsed + steps):
        action = int(policy(state))
        key, theirs, results = their_step(key, theirs, action)
        after, obs, reward, done, info, draws = jax.tree.map(np.asarray, results)
        paid, ended = rules.tick(state, action, Injected(*draws, state, after), now)
        seen, told = floats.observe(state, now + 1, PARAMS.max_timesteps)
        assert_same(their_state(state, now + 1), after)
        assert seen[:-2] == obs[:-2].tolist()
        assert_same([*seen[-2:], paid], [*obs[-2:], reward])
        assert (ended or now + 1 == PARAMS.max_timesteps) == done
        assert told.keys() == info.keys() - {"discount"}
        assert np.allclose([*told.values()], [info[name] for name in told], atol=1e-5)
        yield state
        if done:
            return
