"""xoshiro128++ in NumPy, written from its paper, to predict the bits that a lane will draw."""

import numpy as np


def _rotate(x, places):
    return (x << places) | (x >> (32 - places))


def next_words(rng, count):
    """The next `count` words of each row of `rng`, as a snapshot holds it, and the new rows."""
    s = [rng[:, i].astype(np.uint32) for i in range(4)]
    words = np.empty((len(rng), count), np.uint32)
    for i in range(count):
        words[:, i] = _rotate(s[0] + s[3], 7) + s[0]
        shifted = s[1] << 9
        s[2] ^= s[0]
        s[3] ^= s[1]
        s[1] ^= s[2]
        s[0] ^= s[3]
        s[2] ^= shifted
        s[3] = _rotate(s[3], 11)
    return words, np.stack(s, axis=1)
