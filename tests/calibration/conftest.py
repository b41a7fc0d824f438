import pytest


@pytest.fixture(autouse=True)
def _quickly(short_trials):
    pass
