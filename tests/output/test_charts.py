"""What the charts show, against hand calculations."""

import re
from pathlib import Path

import numpy as np
import pytest
from lines import line, phase, sequence
from matplotlib.patches import FancyArrowPatch
from plants import at, delay, plant
from workshop import EVERYTHING

import simmodels
from simmodels.calibration.checking.result import CheckResult, Comparison
from simmodels.measure.states import BUSY, STARVED, STATES
from simmodels.output.charts import checking, designs, fitting, queues, shares
from simmodels.output.charts.diagram import diagram
from simmodels.output.charts.places import places
from simmodels.output.charts.queues import stocks
from simmodels.output.charts.style import FULL, HALF, SMALL, chart_style, look_of
from simmodels.output.charts.timeline import history, timeline
from simmodels.output.pages import page_of
from simmodels.output.report import render_report

CONFIGS = Path(__file__).parents[2] / "configs"


@pytest.fixture(autouse=True)
def _style():
    with chart_style():
        yield


def spans(patch):
    """The row, the left and the right of each bar in a shape."""
    corners = patch.get_path().vertices.reshape(-1, 5, 2)
    return np.round([(own[:4, 1].mean(), *own[:2, 0]) for own in corners], 6).tolist()


def bars(figure):
    """The bars of a chart, by their words in its legend."""
    names = [text.get_text().strip() for text in figure.legends[0].texts]
    return dict(zip(names, map(spans, figure.axes[0].patches), strict=False))


def texts(figure):
    return [text.get_text() for text in figure.axes[0].texts]


def timeline_of(model):
    result = simmodels.simulate(model)
    return timeline(result, history(result.model), FULL)


def test_the_timeline_shows_blocking_where_a_hand_calculation_has_it():
    figure = timeline_of(line({"times": [0, 0]}, phase(1), phase(sequence(4), queue=0)))
    working = [[0, 0, 1], [0, 1, 2], [1, 1, 5], [1, 5, 9]]
    assert bars(figure) == {"working": working, "blocked": [[0, 2, 5]]}


def test_only_a_phase_with_several_channels_numbers_them():
    model = plant(at(0, 10), {"service": 5}, {"channels": 2, "service": 1})
    assert texts(timeline_of(model))[:3] == ["a", "b #1", "b #2"]


def test_jobs_on_unlimited_channels_share_the_rows_of_the_timeline():
    found = history(simmodels.load(plant(at(0, 1, 3, 9), delay(3))))
    assert {s.job: s.channel for s in found.stretches} == {1: 1, 2: 2, 3: 1, 4: 1}


X_X_Y = {"dist": "sequence", "values": ["x", "x", "y"]}
BY_TYPE = {"size": 3, "same_type": True, "wait": 9}


@pytest.mark.parametrize(
    ("arrivals", "phase", "labels"),
    [
        (at(0, 0, 1, 1), {"batch": 2, "channels": 2}, ["1–2", "3–4"]),
        (at(0, 0, 1, 1), {"batch": 2, "channels": "unlimited"}, ["1–2", "3–4"]),
        (at(0, 0, 1, 1), {"batch": {"size": 2, "combine": True}}, ["1–2", "3–4"]),
        (at(0, 0, 0, 0, type=X_X_Y), {"batch": BY_TYPE}, ["1–2, 4", "3"]),
        (at(0, 0, 240, 240), {"batch": 2}, ["×2", "×2"]),  # a bar has room for two characters
    ],
)
def test_the_timeline_names_every_job_of_a_batch(arrivals, phase, labels):
    written = texts(timeline_of(plant(arrivals, {"service": 5} | phase)))
    assert sorted(words for words in written if not words.startswith("a")) == labels


def test_a_long_line_is_shown_after_its_warmup_and_around_its_bottleneck():
    phases = [{"name": f"m{k}", "service": 2 if k == 39 else 1, "queue": 0} for k in range(40)]
    model = {"time_unit": "min", "arrivals": {"interval": 1}, "phases": phases}
    run = {"warmup": 120, "duration": 200, "replications": 1}
    result = simmodels.simulate(model | {"run": run})
    figure = timeline(result, history(result.model), HALF, bottlenecks=["m39"])
    assert texts(figure) == [f"m{k}" for k in range(4, 40)]
    assert figure.axes[0].texts[-1].get_weight() == "bold"
    assert re.search(
        "from 2(.0.)? h into the run.*4 channels left out", figure.axes[0].get_xlabel(), re.S
    )
    # The last machine sets the pace, so each of the others is blocked for half the time.
    blocked = np.array(bars(figure)["blocked"])
    assert set(blocked[:, 0]) == set(range(35))
    assert set(blocked[:, 2] - blocked[:, 1]) == {1}


def test_no_two_states_differ_only_in_colour():
    patterns = [look_of(state)["hatch"] for state in STATES if state not in (BUSY, STARVED)]
    assert all(patterns)
    assert len(set(patterns)) == len(patterns)


def test_a_phases_time_is_divided_by_its_states():
    model = line({"times": [0, 0]}, phase(1), phase(4, queue=0), duration=10)
    assert bars(shares.time_split(simmodels.simulate(model))) == {
        "working": [[0, 0, 0.2], [1, 0, 0.8]],
        "blocked": [[0, 0.2, 0.5]],
        "starved": [[0, 0.5, 1], [1, 0.8, 1]],
    }


def test_a_resources_time_is_divided_into_use_idleness_repair_and_time_off():
    # In use from 0 to 2 h, under repair from 3 to 4 h, and off from 5 h. One of two jobs waits 1 h.
    crane = {
        "shifts": {"period": "10 h", "from": {"0:00": 1, "5:00": 0}},
        "breakdowns": {"uptime": sequence(180, 9999), "repair": 60, "clock": "calendar"},
    }
    lift = delay(60, needs={"crane": 1})
    model = plant(at(0, 0), lift, run={"duration": 600}, resources={"crane": crane})
    figure = shares.resources(simmodels.simulate(model | {"time_unit": "min"}))
    assert bars(figure) == {
        "in use": [[0, 0, 0.2]],
        "idle": [[0, 0.2, 0.4]],
        "under repair": [[0, 0.4, 0.5]],
        "off": [[0, 0.5, 1]],
    }
    assert "30 min" in texts(figure)


def test_a_stock_is_drawn_with_its_level_its_capacity_and_its_time_empty():
    many = 3 * 10**9  # more than 32 bits hold
    use = {"service": 1, "takes": {"bolts": 1}}
    pools = {"nuts": {"start": many}, "bolts": {"start": 2, "capacity": 4}}
    result = simmodels.simulate(plant(at(2, 6), use, run={"duration": 10}, stocks=pools))
    nuts, bolts = stocks(result, FULL).axes
    level, empty, capacity = bolts.lines
    times = level.get_xdata()
    assert level.get_ydata().tolist() == (2 - (times >= 2) - (times >= 6)).tolist()
    assert empty.get_xdata().tolist() == times[times >= 6].tolist()
    assert list(capacity.get_ydata()) == [4, 4]
    assert bolts.get_title("left") == "bolts (holds 4): empty 40% of the time"
    assert set(nuts.lines[0].get_ydata()) == {many}


def test_the_sampled_levels_of_a_long_run_agree_with_its_mean_level():
    make = {"service": 0.1, "gives": {"parts": 1}}
    use = {"service": 0.1, "queue": 0, "takes": {"parts": 1}}
    phases = [make | {"channels": 9}, delay(4), use | {"channels": 9}]
    model = plant({"rate": 1}, *phases, run={"duration": 4000}, stocks={"parts": {}})
    _, levels = queues.stock_levels(simmodels.simulate(model))
    assert levels["parts"].mean() == pytest.approx(4, abs=0.3)  # by Little's law


def test_places_stand_beside_the_mean_and_the_longest_queue():
    # At a, two jobs wait for 1 and 2. At b, they wait from 2 to 3 and from 3 to 5.
    model = line({"times": [0, 0, 0]}, phase(1, queue=5), phase(2, queue=3), duration=10)
    figure = places(simmodels.simulate(model))
    assert bars(figure) == {
        "places": [[0, 0, 5], [1, 0, 3]],
        "mean queue": [[0, 0, 0.3], [1, 0, 0.3]],
    }
    assert figure.axes[0].lines[0].get_xdata().tolist() == [2, 1]
    assert {"0.3 of 5", "0.3 of 3"} <= set(texts(figure))


def test_a_vast_buffer_does_not_flatten_the_other_places():
    model = line({"times": [0, 0, 0]}, phase(1, queue=5), phase(2, queue=1000))
    figure = places(simmodels.simulate(model))
    assert 5 < figure.axes[0].get_xlim()[1] < 50


def test_axes_and_the_diagram_use_the_units_of_a_plant():
    model = plant({"interval": 7200}, {"service": 10_800, "queue": 1}, time_unit="s")
    result = simmodels.simulate(model | {"run": {"duration": "10 d", "warmup": "1 d"}})
    assert queues.queues_over_time(result, FULL).axes[0].get_xlabel() == "time (d)"
    (axes,) = queues.waits(result).axes
    assert axes.get_xlabel() == "wait (h)"
    assert axes.lines[0].get_xdata().max() == pytest.approx(3, rel=0.02)  # one whole service
    assert axes.yaxis.get_major_formatter()(0.025) == "2.5%"
    assert {"12/d arrived", "4/d lost", "8/d served"} <= set(texts(diagram(result, (), FULL)))


def test_the_diagram_has_a_box_for_each_phase_and_an_arrow_for_each_way():
    figure = diagram(simmodels.simulate(EVERYTHING), ["fitter"], FULL)
    words = texts(figure)
    assert {"In", "release", "lathe", "paint", "fit", "box", "Out"} <= set(words)
    assert {"→ lathe (a copy)", "→ paint (a copy)"} <= set(words)
    assert words.count("short of fitter") == 1  # the lathe, whose repairs need the fitter
    arrows = [each for each in figure.axes[0].patches if isinstance(each, FancyArrowPatch)]
    assert len(arrows) == 7  # in, two to the branches, two to the join, to the box, and out


def test_two_settings_give_a_heat_map_of_the_means():
    model = plant(at(0), {"service": 1}, {"service": 1})
    vary = {"a.service": [1, 2, 3], "b.service": [10, 20]}
    result = simmodels.sweep(model, vary, minimize="time_in_system_mean")
    cells = simmodels.charts(result)["designs"].axes[0].images[0].get_array()
    assert cells.tolist() == [[11, 12, 13], [21, 22, 23]]


def test_the_design_found_stands_beside_the_models_own():
    model = plant(at(0, 0, 0), {"service": 1, "channels": 1})
    result = simmodels.sweep(model, {"a.channels": [2, 3]}, minimize="time_in_system_mean")
    assert texts(designs.allocation(result, FULL)) == ["a.channels", "1 → 3"]


def test_a_check_gives_each_figure_as_a_share_of_the_models_and_in_a_handy_unit():
    model = simmodels.load(plant(at(0), {"service": 1}, time_unit="s"))
    figures = [
        Comparison("throughput", 0.01, 0.01, 0.009, 0.012, False, 0),
        Comparison("a.wait_mean", 3600, 1800, 900, 2700, True, 4),
    ]
    figure = checking.agreement(CheckResult(model, "", 1, 1, 1, figures, "", 0.01, [], []), FULL)
    assert bars(figure) == {"95% of replications": [[0, 90, 120], [1, 50, 150]]}
    assert figure.axes[0].lines[1].get_xydata().tolist() == [[200, 1]]
    assert {"36 against 36/h", "60 against 30 min"} <= set(texts(figure))


def test_a_rate_is_drawn_by_the_hour_with_the_limits_of_a_poisson_count(tmp_path):
    stamps = [f"2025-03-0{day} 09:{minute}0" for day in (3, 4) for minute in range(1, 6)]
    (log := tmp_path / "log.csv").write_text("\n".join(["arrived", *stamps]))
    result = simmodels.fit(log, rate="arrived", every="1 h", time_unit="min")
    (axes,) = fitting.rates(result, FULL).axes
    assert [9, 5] in axes.lines[0].get_xydata().round(6).tolist()
    band = np.concatenate([path.vertices for path in axes.collections[0].get_paths()])
    assert band[:, 1].max() == pytest.approx(18.39 / 2, abs=0.01)  # from a table, for a count of 10


def test_groups_of_times_have_a_row_each(tmp_path):
    rows = [f"{name},{k * scale}" for name, scale in (("saw", 1), ("weld", 2)) for k in range(1, 6)]
    (log := tmp_path / "log.csv").write_text("\n".join(["station,time", *rows]))
    figure = simmodels.charts(simmodels.fit(log, "time", by="station"))["groups"]
    assert bars(figure)["the middle half"] == [[0, 2, 4], [1, 4, 8]]
    assert figure._repr_svg_().startswith("<svg")


def test_every_chart_has_a_form_that_a_phone_can_show_with_legible_text():
    page = render_report(page_of(simmodels.simulate(CONFIGS / "hand_calculation.yaml")))
    figures = dict(re.findall(r'<figure id="(\w+)"(.*?)</figure>', page, re.S))
    assert figures["timeline"].count("<svg") == figures["diagram"].count("<svg") == 2
    for drawn in figures.values():
        shown = drawn[drawn.rindex("<svg") :]
        assert float(re.search(r'width="([\d.]+)pt', shown)[1]) <= 358  # 390 pixels, less margins
        assert min(map(float, re.findall(r"font(?:-size)?:[ \d]*? ([\d.]+)px", shown))) >= SMALL


def test_a_search_is_drawn_in_the_order_of_its_verdicts():
    # On the same jobs more places never serve fewer, though means over other runs can say so.
    service = {"dist": "exponential", "mean": 1}
    phases = [{"name": "a", "queue": 0, "service": service}]
    model = {"arrivals": {"rate": 1}, "phases": phases, "run": {"duration": 60, "seed": 8}}
    found = simmodels.optimize(model, {"a.queue": range(2, 8)}, maximize="served")
    means = [design["served"].mean for design in found.designs]
    drawn = list(simmodels.charts(found)["designs"].axes[0].lines[0].get_ydata())
    assert drawn == means == sorted(means)
