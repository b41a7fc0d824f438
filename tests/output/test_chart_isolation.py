"""The charts and the user's own Matplotlib settings leave each other alone."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import pytest
from lines import CONFIGS

import simmodels
from simmodels.output.charts import fitting
from simmodels.output.charts.style import to_svg

LOUD = {"font.family": "serif", "axes.grid": True, "savefig.bbox": "tight", "lines.linewidth": 9}


@pytest.fixture(scope="module")
def fitted():
    return simmodels.fit([1, 2, 2, 3, 3, 4, 5, 7, 9, 12])


def drawn(result):
    return to_svg(simmodels.charts(result)["histogram"], "histogram")


def test_the_users_style_changes_no_chart(fitted):
    usual = drawn(fitted)
    with matplotlib.rc_context(LOUD):
        assert drawn(fitted) == usual


def test_another_thread_keeps_its_settings_while_charts_are_drawn(fitted, monkeypatch):
    def users_work():
        matplotlib.rcParams["lines.linewidth"] = 9
        return matplotlib.rcParams["font.size"]

    sizes = []
    with matplotlib.rc_context({"font.size": 20}), ThreadPoolExecutor() as other:
        monkeypatch.setattr(
            fitting, "quantiles", lambda *_: sizes.append(other.submit(users_work).result())
        )
        simmodels.charts(fitted)
        assert sizes == [20]
        assert matplotlib.rcParams["lines.linewidth"] == 9
    assert type(matplotlib.rcParams) is matplotlib.RcParams


def test_a_bad_backend_does_not_stop_the_report(tmp_path):
    words = [CONFIGS / "hand_calculation.yaml", "--report", tmp_path / "page.html"]
    environment = os.environ | {"MPLBACKEND": "nonsense"}
    subprocess.run([sys.executable, "-m", "simmodels", *words], env=environment, check=True)
    assert "<svg" in (tmp_path / "page.html").read_text("utf-8")
