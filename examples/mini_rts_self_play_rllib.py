"""MiniRTS by self-play with RLlib's PPO: one policy plays both sides of 128 games."""

import common
import loopback
import numpy as np
from gymnasium.wrappers.vector import TransformReward

import fpga_gym

ENV_ID = "MiniRTS-v0"
STEPS = 200_000
GAMES, FRAGMENT = 128, 32

OURS, RESOURCE, THEIRS = slice(16), 16, slice(17, None)  # rows of the unit table
KINDS, DUTIES = np.arange(2, 7), np.arange(8)  # from worker to base, and all


def features(tables: np.ndarray) -> np.ndarray:
    """What each side has of each kind, what ours are doing, and our stock."""
    kind, _, _, health, duty = np.moveaxis(tables[..., None], -2, 0)
    of_kind = kind == KINDS
    busy = (duty == DUTIES) & (kind > 0)
    parts = [
        *(of_kind[..., side, :].sum(-2) / 2 for side in (OURS, THEIRS)),
        *((of_kind * health)[..., side, :].sum(-2) / 200 for side in (OURS, THEIRS)),
        busy[..., OURS, :].sum(-2) / 2,
        health[..., RESOURCE, :] / 100,
    ]
    return np.concatenate(parts, axis=-1, dtype=np.float32)


def configure(seed: int, **keywords):
    # Here, since Ray is slow to import, and start_ray starts over.
    from ray.rllib.algorithms.ppo import PPOConfig

    from fpga_gym_rllib import adapt

    return adapt(
        PPOConfig()
        .environment(ENV_ID, env_config={"backend": "fpga", "encode": features, **keywords})
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
        .env_runners(
            num_env_runners=0,
            num_envs_per_env_runner=GAMES,
            rollout_fragment_length=FRAGMENT,
        )
        .training(
            train_batch_size_per_learner=GAMES * FRAGMENT,
            minibatch_size=1024,
            num_epochs=4,
            lr=2e-3,
            gamma=0.995,
            lambda_=0.95,
            clip_param=0.2,
            entropy_coeff=0.01,
            use_kl_loss=False,
        )
        .rl_module(model_config={"fcnet_hiddens": [64, 64]})
        .debugging(seed=seed)
    )


def train(config, run: common.Run) -> common.Policy:
    import torch

    algorithm = config.build_algo()
    module = algorithm.get_module("shared")
    rng = np.random.default_rng(config.seed)

    def policy(tables):
        """It samples, since self-play may well settle on a mixed strategy."""
        outputs = module.forward_inference({"obs": torch.from_numpy(features(tables))})
        logits = outputs["action_dist_inputs"].numpy()
        return (logits + rng.gumbel(size=logits.shape)).argmax(-1)

    going_on = True
    while going_on:
        steps = algorithm.train()["num_env_steps_sampled_lifetime"]
        going_on = run.advance(int(steps), policy)
    algorithm.stop()
    return policy


class Run(common.Run):
    """Its score is the percentage of games won against a script, which training never meets."""

    measure = f"% of {common.EPISODES} games won"
    judge = "against the simple script, in percent of games won"

    def periodic_envs(self):
        envs = fpga_gym.make_vec(ENV_ID, common.EPISODES, runs_on="cpu", opponent="simple")
        return TransformReward(envs, lambda rewards: 100.0 * (rewards > 0))

    final_envs = periodic_envs


def main() -> None:
    arguments = common.parse_arguments(__doc__, steps=STEPS)
    loopback.start_ray()
    config = configure(arguments.seed, runs_on=arguments.runs_on)
    run = Run(ENV_ID, steps=arguments.steps, every=4 * GAMES * FRAGMENT)
    run.finish(train(config, run), arguments)


if __name__ == "__main__":
    main()
