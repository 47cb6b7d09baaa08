"""Searches for PPO's settings with Optuna, which gives up early on trials that fall behind."""

import argparse

import optuna

from fpga_gym_learners import Learner

EVALUATIONS = 5


def score(trial, env_id, steps):
    settings = {
        "learning_rate": trial.suggest_float("learning_rate", 3e-4, 1e-2, log=True),
        "entropy_bonus": trial.suggest_float("entropy_bonus", 1e-3, 1e-1, log=True),
        "gae_lambda": trial.suggest_float("gae_lambda", 0.7, 0.98),
        "epochs": trial.suggest_int("epochs", 1, 4),
    }
    learner = Learner(
        env_id, "ppo", seed=trial.number, eval_interval=steps // EVALUATIONS, **settings
    )

    def measure(result):
        trial.report(result.mean, result.steps)
        if trial.should_prune():
            raise optuna.TrialPruned

    learner.train(steps, measure=measure)
    return learner.curve[-1].mean


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("env")
    parser.add_argument("--trials", type=int, default=30)
    parser.add_argument("--steps", type=int, default=500_000, help="of each trial")
    arguments = parser.parse_args()
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(lambda trial: score(trial, arguments.env, arguments.steps), arguments.trials)
    flags = (f"--{name.replace('_', '-')} {value:.3g}" for name, value in study.best_params.items())
    print(f"The best trial scored {study.best_value:.4g}, partly by luck. Try it on new seeds:")
    print("fpga-gym train", arguments.env, "--algo ppo", *flags, "--seeds 5 --seed 1000")
