"""`library="torch"`: a Gymnasium vector env whose arrays are tensors on the envs' device."""
