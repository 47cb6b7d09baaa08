import pytest
from support.mini_rts import Game


@pytest.fixture(params=[0, 1], ids=["player_0", "player_1"])
def game(request):
    return Game(request.param)
