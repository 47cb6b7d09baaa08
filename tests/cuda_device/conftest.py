import pytest
from support import gpu


@pytest.fixture
def machine():
    with gpu.machine() as state:
        yield state
