"""The `cuda` device: one thread of an NVIDIA GPU for each lane."""
