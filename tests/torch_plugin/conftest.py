import pytest
from support import gpu


@pytest.fixture
def machine():
    with gpu.with_torch() as state:
        yield state


@pytest.fixture(params=["cpu", "cuda"])
def runs_on(request, machine):
    return request.param
