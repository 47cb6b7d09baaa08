"""Far more steps beside the `craftax` package: pytest tests/craftax_classic/full_reference.py"""

import pytest
from support.craftax_classic import play_beside
from support.craftax_players import at_random, crowded, new_game, scripted


@pytest.mark.parametrize("seed", range(40))
def test_every_step_is_the_same(seed):
    list(play_beside(new_game(seed), scripted, 1500, seed))
    list(play_beside(new_game(seed), at_random(seed), 1000, seed))
    for other in range(100 + 25 * seed, 125 + 25 * seed):
        start = 9 * other
        list(play_beside(crowded(other, start), at_random(other, restless=True), 99, other, start))
