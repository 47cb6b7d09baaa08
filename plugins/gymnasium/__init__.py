"""A batch as a `gymnasium.vector.VectorEnv`, and one lane as a `gymnasium.Env`."""
