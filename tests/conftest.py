import gc
import signal

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "repeatable",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("repeatable")

# At the default, collecting among the objects of so many libraries takes a tenth of the time.
gc.set_threshold(50_000)


@pytest.fixture(autouse=True, scope="session")
def _hear_ctrl_c():
    """A shell that starts pytest in the background has it, and its children, ignore Ctrl-C."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
