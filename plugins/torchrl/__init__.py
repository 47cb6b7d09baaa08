"""A batch as a TorchRL `EnvBase`."""
