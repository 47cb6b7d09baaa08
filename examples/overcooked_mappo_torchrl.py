"""MAPPO teaches two cooks to make soup, in TorchRL. They share an actor, and a critic sees both."""

import common
import torch
from gymnasium.wrappers.vector import TransformReward
from tensordict.nn import TensorDictModule
from torch import nn
from torchrl.collectors import Collector
from torchrl.envs import EnvBase
from torchrl.modules import MultiAgentMLP, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss

import fpga_gym

ENV_ID, NUM_ENVS = "Overcooked-v0", 128
STEPS, EVALUATE_EVERY = 2_000_000, 102_400
FRAMES, MINIBATCH, EPOCHS, LEARNING_RATE = 50 * NUM_ENVS, 1600, 4, 2e-3
SHAPED_STEPS = 2_500_000  # over which the shaped rewards fade

SEEN, LOGITS, VALUE = (("agents", name) for name in ("observation", "logits", "state_value"))


class Floats(nn.Module):
    def forward(self, planes: torch.Tensor) -> torch.Tensor:
        return planes.flatten(-3).float()


def network(env: EnvBase, outputs: int, *, centralized: bool) -> nn.Module:
    inputs = env.observation_spec[SEEN].shape[-3:].numel()
    shape = {"depth": 2, "num_cells": 64, "share_params": True, "centralized": centralized}
    return nn.Sequential(Floats(), MultiAgentMLP(inputs, outputs, env.n_agents, **shape))


def train(env: EnvBase, run: common.Run, seed: int) -> common.Policy:
    torch.manual_seed(seed)
    env.set_seed(seed)
    logits = network(env, env.full_action_spec[env.action_key].n, centralized=False)
    actor = ProbabilisticActor(
        TensorDictModule(logits, [SEEN], [LOGITS]),
        in_keys=[LOGITS],
        out_keys=[env.action_key],
        distribution_class=torch.distributions.Categorical,
        return_log_prob=True,
    )
    critic = TensorDictModule(network(env, 1, centralized=True), [SEEN], [VALUE])
    loss = ClipPPOLoss(
        actor, critic, normalize_advantage=True, normalize_advantage_exclude_dims=(-2,)
    )
    ends = {name: ("agents", name) for name in ("done", "terminated")}
    loss.set_keys(reward=env.reward_key, action=env.action_key, value=VALUE, **ends)
    loss.make_value_estimator(gamma=0.99, lmbda=0.95)
    optimizer = torch.optim.Adam(loss.parameters(), LEARNING_RATE)

    @torch.no_grad()
    def policy(observations):
        """It samples, since two greedy cooks can block each other for good."""
        return (
            torch.distributions.Categorical(logits=logits(torch.from_numpy(observations)))
            .sample()
            .numpy()
        )

    collector = Collector(
        env, actor, frames_per_batch=FRAMES, auto_register_policy_transforms=False
    )
    for batch in collector:
        agents, share = batch["next", "agents"], max(1 - run.steps / SHAPED_STEPS, 0)
        agents["reward"] = (
            agents["reward"] + share * agents["info", "shaped_reward"][..., None]
        ) / 20
        for name in ends:
            agents[name] = batch["next", name].unsqueeze(-2).expand_as(agents["reward"])
        with torch.no_grad():
            steps = loss.value_estimator(batch, params=loss.critic_network_params).reshape(-1)
        for _ in range(EPOCHS):
            for chosen in torch.randperm(len(steps)).split(MINIBATCH):
                losses = loss(steps[chosen])
                optimizer.zero_grad()
                (
                    losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]
                ).backward()
                nn.utils.clip_grad_norm_(loss.parameters(), 0.5)
                optimizer.step()
        if not run.advance(run.steps + len(steps), policy):
            break
    collector.shutdown()
    return policy


class Run(common.Run):
    judge = "on our env, without the shaped rewards"

    def periodic_envs(self):
        return TransformReward(super().periodic_envs(), lambda shared: shared[:, 0])

    final_envs = periodic_envs


if __name__ == "__main__":
    arguments = common.parse_arguments(__doc__, steps=STEPS)
    keywords = {"categorical_action_encoding": True, "runs_on": arguments.runs_on}
    env = fpga_gym.make_vec(ENV_ID, NUM_ENVS, library="torchrl", **keywords)
    run = Run(ENV_ID, steps=arguments.steps, every=EVALUATE_EVERY)
    run.finish(train(env, run, arguments.seed), arguments)
