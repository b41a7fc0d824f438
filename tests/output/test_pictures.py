"""The main chart as a file, and what the charts tell a reader who has no model."""

import json
import zipfile
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.image import imread
from plants import at, delay, plant

import simmodels
from simmodels.cli.main import main
from simmodels.diagram.ways import lines_of
from simmodels.output.charts.diagram import diagram
from simmodels.output.charts.queues import mean_queues_over_time
from simmodels.output.charts.style import FULL
from simmodels.wording.figures import short

LINE = plant({"interval": 4}, {"service": 3}, {"service": 5, "queue": 0}, run={"duration": 40})


def words_in(path):
    return " ".join(ElementTree.parse(path).getroot().itertext())


def test_a_run_is_saved_as_a_picture_and_its_workbook_has_it(tmp_path):
    result = simmodels.simulate(LINE | {"name": "<b>&"})
    for name in ("line.png", "line.svg", "line.xlsx"):
        simmodels.save(result, tmp_path / name)
    assert imread(tmp_path / "line.png").std() > 0.1
    assert "<b>&. Where the time goes." in words_in(tmp_path / "line.svg")
    with zipfile.ZipFile(tmp_path / "line.xlsx") as book:
        assert "xl/media/image1.png" in book.namelist()


def test_a_sweep_draws_the_metrics_that_were_named(tmp_path):
    model, picture = tmp_path / "model.yaml", tmp_path / "plot.svg"
    model.write_text(json.dumps(LINE), encoding="utf-8")
    options = ["--vary", "b.channels=1,2", "--metrics", "Q1,Q2", "--out", str(picture)]
    assert main(["sweep", str(model), *options]) == 0
    assert "a: time starved" in words_in(picture)
    assert "a: total wait" in words_in(picture)


def test_a_result_with_no_chart_leaves_no_file(tmp_path):
    exact = simmodels.theory(plant({"rate": 1}, delay(1), run={"duration": 1}))
    with pytest.raises(simmodels.NotWritten, match="has no chart"):
        simmodels.save(exact, tmp_path / "exact.png")
    assert list(tmp_path.iterdir()) == []


def test_the_diagram_accounts_for_every_arrival():
    # Of four jobs, one is served, one gives up, and two find no room.
    result = simmodels.simulate(plant(at(0, 0, 0, 0), {"service": 9, "queue": 1, "patience": 1}))
    texts = {text.get_text() for text in diagram(result, (), FULL).axes[0].texts}
    assert {"4 arrived", "1 served", "1 gave up", "2 lost"} <= texts


def test_long_names_that_differ_at_the_end_stay_apart():
    left, right = (f"final inspection station {side}" for side in ("left", "right"))
    assert short(left) != short(right)
    assert " ".join(lines_of(left)) == left


def test_a_daily_shift_leaves_no_false_cycle_in_a_long_run():
    # Every day is the same, so any slow wave in the curve would be made by the sampling.
    shifts = {"period": 24, "from": {6: "all", 22: 0}}
    model = plant({"interval": 1}, {"service": 0.25, "shifts": shifts}, run={"duration": 2400})
    _, (queue,) = mean_queues_over_time(simmodels.simulate(model))
    assert np.ptp(queue[2:]) < 0.1 * 8  # of the 8 jobs that gather each night
