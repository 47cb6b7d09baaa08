"""PPO balances CartPole, in TorchRL."""

from typing import NamedTuple

import torch
from common import Policy, Run, parse_arguments
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import EnvBase
from torchrl.modules import MLP, OneHotCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

import fpga_gym

ENV_ID, NUM_ENVS = "CartPole-v1", 256
STEPS, EVALUATE_EVERY = 500_000, 16_384


class Settings(NamedTuple):
    frames_per_batch: int = 8192
    minibatch: int = 1024
    epochs: int = 4
    learning_rate: float = 0.01


def train(env: EnvBase, run: Run, seed: int, settings: Settings) -> Policy:
    torch.manual_seed(seed)
    env.set_seed(seed)
    logits = MLP(4, 2, num_cells=[64, 64])
    actor = ProbabilisticActor(
        TensorDictModule(logits, ["observation"], ["logits"]),
        in_keys=["logits"],
        distribution_class=OneHotCategorical,
        return_log_prob=True,
    )
    critic = ValueOperator(MLP(4, 1, num_cells=[64, 64]), in_keys=["observation"])
    advantage = GAE(gamma=0.99, lmbda=0.95, value_network=critic)
    loss = ClipPPOLoss(actor, critic, entropy_bonus=False, normalize_advantage=True)
    optimizer = torch.optim.Adam(loss.parameters(), settings.learning_rate)

    @torch.no_grad()
    def policy(observations):
        return logits(torch.from_numpy(observations)).argmax(-1).numpy()

    collector = Collector(
        env,
        actor,
        frames_per_batch=settings.frames_per_batch,
        auto_register_policy_transforms=False,
    )
    for batch in collector:
        with torch.no_grad():
            steps = advantage(batch).reshape(-1)
        for _ in range(settings.epochs):
            for chosen in torch.randperm(len(steps)).split(settings.minibatch):
                losses = loss(steps[chosen])
                optimizer.zero_grad()
                (losses["loss_objective"] + losses["loss_critic"]).backward()
                torch.nn.utils.clip_grad_norm_(loss.parameters(), 0.5)
                optimizer.step()
        if not run.advance(run.steps + len(steps), policy):
            break
    collector.shutdown()
    return policy


if __name__ == "__main__":
    arguments = parse_arguments(__doc__, steps=STEPS)
    env = fpga_gym.make_vec(ENV_ID, NUM_ENVS, library="torchrl", runs_on=arguments.runs_on)
    run = Run(ENV_ID, steps=arguments.steps, every=EVALUATE_EVERY)
    run.finish(train(env, run, arguments.seed, Settings()), arguments)
