"""A recommendation says what it gains over the line as it is. The cases are worked by hand."""

import json
import re

import pytest
from lines import exponential
from plants import plant
from printed import as_json

import simmodels
from simmodels.output.files import save_page
from simmodels.output.pages import page_of
from simmodels.output.terminal import render_text
from simmodels.runs.runs import Runs

# One oven loses every second job, which costs 30 an hour. A second costs 6, and loses none.
OVEN = plant(
    {"interval": 10},
    {"service": 15, "queue": 0},
    run={"duration": 600, "warmup": 60},
    time_unit="min",
    costs={"a.channel_time": "6/h", "lost": 10},
)
STUDIES = pytest.mark.parametrize("study", [simmodels.sweep, simmodels.optimize])


@STUDIES
@pytest.mark.parametrize("tried", ["1..3", "2..3"])
def test_the_answer_leads_with_the_gain_over_today(study, tried):
    found = study(OVEN, {"a.channels": tried})
    assert found.sentence.startswith(
        "Go from 1 to 2 a channels: it saves 24 per hour and turns out 3 more jobs per hour."
    )
    today = json.loads(as_json(found))["as_it_is"]
    assert today["metrics"]["lost"]["mean"] == 30
    assert today["difference"]["cost_rate"]["mean"] == pytest.approx(-24 / 60)


@STUDIES
def test_a_line_that_is_best_already_is_kept(study):
    found = study(simmodels.load(OVEN, {"a.channels": 2}), {"a.channels": "1..3"})
    assert found.sentence.startswith("Keep the line as it is, with 2 a channels.")


def test_today_meets_the_jobs_of_the_best_design():
    model = simmodels.load(OVEN, {"arrivals.interval": exponential(10), "run.replications": 5})
    found = simmodels.optimize(model, {"a.channels": "2..4"})
    assert found.as_it_is["arrived"] == found.winner["arrived"]
    assert found.as_it_is.difference["arrived"].mean == 0


def test_what_the_winner_gives_up_is_in_the_answer():
    # With no job let wait, every second one is scrapped, and the others take only their 15 min.
    arrivals = {"interval": 10, "at": [{"if": "a.present < $limit", "then": "a"}, "scrap"]}
    model = plant(arrivals, {"service": 15}, run=OVEN["run"], parameters={"limit": 3})
    found = simmodels.sweep(model, {"parameters.limit": [1, 3]}, minimize="time_in_system_mean")
    assert "But it turns out" in found.sentence
    assert "has a yield of 50% after scrap" in found.sentence


PLANS = {"second": {"a.channels": 2}, "third": {"a.channels": 3}}


@pytest.mark.parametrize(
    ("price", "bottom_line"),
    [(10, "Choose 'second': it saves 24 per hour"), (1, "Keep the line as it is")],
)
def test_a_comparison_ends_with_the_change_to_make(price, bottom_line):
    model = simmodels.load(OVEN | {"scenarios": PLANS}, {"costs.lost": price})
    assert simmodels.compare(model).sentence.splitlines()[-1].startswith(bottom_line)


def test_a_saving_that_is_not_shown_has_no_payback():
    changes = {"arrivals.interval": exponential(10), "run.replications": 3, "run.duration": 60}
    changes |= {"costs.lost": 4, "costs.a.channels": 100}
    result = simmodels.compare(simmodels.load(OVEN | {"scenarios": PLANS}, changes))
    assert result.outcomes[1].saving.low < 0 < result.outcomes[1].saving.high
    assert "pays back in" not in result.sentence


def test_ctrl_c_keeps_the_changes_that_were_finished(monkeypatch):
    grow = Runs.grow

    def until_the_third_oven(runs, counts, observers=()):
        if any(sample.model.phases[0].channels == 3 for sample in counts):
            raise KeyboardInterrupt
        grow(runs, counts, observers)

    monkeypatch.setattr(Runs, "grow", until_the_third_oven)
    with pytest.raises(KeyboardInterrupt, match="Choose 'second'"):
        simmodels.compare(OVEN | {"scenarios": PLANS}, workers=1)


def test_a_metric_that_only_a_scenario_has_can_be_asked_for(tmp_path):
    helped = {"resources.helper": 1, "a.needs": {"helper": 1}}
    result = simmodels.compare(OVEN | {"scenarios": {"help": helped}}, metrics="helper.busy_share")
    assert result["help"].metrics["helper.busy_share"].mean == 0.75
    page = page_of(result, ["helper.busy_share"])
    assert re.search(r"as it is +-\nhelp +75\n", render_text(page))
    for name in ("plans.xlsx", "plans.html"):
        save_page(page, tmp_path / name)


def test_a_change_that_is_needed_says_what_it_costs():
    model = simmodels.load(OVEN | {"scenarios": PLANS}, {"costs.lost": 1})
    bottom_line = simmodels.compare(model, require="lost <= 1").sentence.splitlines()[-1]
    assert bottom_line.startswith("Choose 'second': it meets the requirements")
    assert "costs a further 3 per hour" in bottom_line
