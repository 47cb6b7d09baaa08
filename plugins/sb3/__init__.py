"""A batch as a Stable-Baselines3 `VecEnv`."""
