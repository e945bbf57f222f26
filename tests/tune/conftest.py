import pytest

from specs import TWO_RANKS


@pytest.fixture(params=TWO_RANKS)
def two_ranks(request):
    return TWO_RANKS[request.param]
