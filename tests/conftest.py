import gc
import os
import shutil
import signal

import pytest
from hypothesis import HealthCheck, settings

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")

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


@pytest.fixture
def short_trials(monkeypatch):
    """A draft tries itself on far fewer jobs than it does for a user."""
    monkeypatch.setattr("simmodels.calibration.drafting.tuning._VISITS_OF_A_TRIAL", 6_000)
    monkeypatch.setattr("simmodels.calibration.drafting.tuning._MOST_REPLICATIONS", 8)


@pytest.fixture(scope="module")
def browser():
    """Chromium. With SIMMODELS_NEEDS_BROWSER set, a test fails if there is none."""
    if not os.environ.get("SIMMODELS_NEEDS_BROWSER"):
        pytest.importorskip("playwright")
        if not CHROMIUM:
            pytest.skip("needs Chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])
