"""What Gymnasium's classic control envs share. Each has a folder of its own."""
