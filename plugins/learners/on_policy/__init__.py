"""The learners that take a rollout of their own play, learn from it, and throw it away."""
