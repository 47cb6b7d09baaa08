"""Reaches into envs: their states, and the card under them."""


def set_state(envs, **fields):
    """Makes every lane a running episode with those state fields; returns what `restore` does."""
    saved = envs.snapshot()
    for name, values in fields.items():
        saved.state[name][...] = values
    saved.lanes["ended"][:] = False
    saved.lanes["elapsed"][:] = 0
    return envs.restore(saved)


def card_of(batch):
    return getattr(batch._lanes, "inner", batch._lanes).card
