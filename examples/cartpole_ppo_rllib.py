"""CartPole with RLlib's PPO on 256 envs."""

import common
import loopback

ENV_ID = "CartPole-v1"
STEPS = 500_000


def configure(seed: int, **env_config):
    """Settings for a large batch: short fragments, large minibatches and a small network."""
    from ray.rllib.algorithms.ppo import PPOConfig  # slow to import, and start_ray starts over

    import fpga_gym_rllib

    config = (
        PPOConfig()
        .environment(ENV_ID, env_config=env_config)
        .env_runners(num_env_runners=0, num_envs_per_env_runner=256, rollout_fragment_length=32)
        .training(
            train_batch_size_per_learner=256 * 32,
            minibatch_size=1024,
            num_epochs=8,
            lr=2e-3,
            gamma=0.98,
            lambda_=0.9,
            clip_param=0.2,
            vf_clip_param=float("inf"),
            use_kl_loss=False,
        )
        .rl_module(model_config={"fcnet_hiddens": [64, 64]})
        .debugging(seed=seed)
    )
    return fpga_gym_rllib.adapt(config)


def train(config, run: common.Run) -> common.Policy:
    import torch

    algorithm = config.build_algo()
    module = algorithm.get_module()

    def policy(observations):
        outputs = module.forward_inference({"obs": torch.from_numpy(observations)})
        return outputs["action_dist_inputs"].argmax(-1).numpy()

    going_on = True
    while going_on:
        steps = algorithm.train()["num_env_steps_sampled_lifetime"]
        going_on = run.advance(int(steps), policy)
    algorithm.stop()
    return policy


def main() -> None:
    arguments = common.parse_arguments(__doc__, steps=STEPS)
    loopback.start_ray()
    config = configure(arguments.seed, backend="fpga", runs_on=arguments.runs_on)
    run = common.Run(ENV_ID, steps=arguments.steps, every=256 * 32)
    run.finish(train(config, run), arguments)


if __name__ == "__main__":
    main()
