"""The experiment on overload is spared where rules bound a queue, or no answer rests on it."""

import pytest
from plants import delay, plant

import simmodels
from simmodels.model.flow.stability import doubtful_phases
from simmodels.runs import effort
from simmodels.studies.diagnosis import overload


def only_if(condition):
    return [{"if": condition, "then": "a"}, "lost"]


def unless(condition):
    return [{"if": condition, "then": "lost"}, "a"]


def fed_by(rules, **keys):
    return simmodels.load(
        plant({"interval": 1, "at": rules}, {"service": 2} | keys, run={"duration": 40})
    )


@pytest.mark.parametrize(
    ("rules", "is_bounded"),
    [
        (only_if("a.waiting < 3"), True),
        (only_if("3 >= a.present and now > 1"), True),
        (only_if("not a.waiting > 2"), True),
        (unless("a.waiting > 2 or now < 1"), True),
        (only_if("a.waiting < 3 or now > 1"), False),
        (only_if("a.waiting >= 0"), False),
        (only_if("a.busy < 3"), False),
        (only_if("a.waiting < now"), False),
        (only_if("a.waiting < unlimited"), False),
        (unless("a.waiting > 2 and now < 1"), False),
    ],
)
def test_rules_prove_a_queue_bounded_only_if_it_is(rules, is_bounded):
    model = fed_by(rules)
    assert doubtful_phases(model) == ([] if is_bounded else [0])
    # Twice as many come as can be served, so with no bound about 20 are left waiting.
    tallies = simmodels.simulate(simmodels.load(model, {"arrivals.count": 38})).tallies
    assert (tallies["a.queue_end"] <= 3).all() == is_bounded


def test_every_way_in_must_be_guarded():
    streams = [
        {"type": "x", "interval": 1, "at": only_if("a.waiting < 3")},
        {"type": "y", "interval": 1},
    ]
    assert doubtful_phases(simmodels.load(plant(streams, {"service": 2}, run={"duration": 9}))) == [
        0
    ]


@pytest.fixture
def efforts(monkeypatch):
    """The effort of each experiment, as a multiple of the usual. All find the line stable."""
    made = []

    def probe(model, doubtful, tallies, budget, runs):
        made.append(round(budget / effort.side_work(model)))

    monkeypatch.setattr(overload, "probe_for_overload", probe)
    return made


# With two units or more no job waits, so all these designs tie.
TIES = plant(
    {"interval": 1},
    delay(0.5, takes={"r": 1}),
    delay(0.5, takes={"q": 1}),
    resources={"r": 2, "q": 2},
    run={"duration": 9},
)


def test_only_the_leader_gets_the_longer_test(efforts):
    result = simmodels.optimize(TIES, {"resources.r": [2, 3, 4]}, maximize="throughput")
    assert len(result.ties) == 2
    assert sorted(efforts) == [1, 1, 10]


def test_a_local_search_tests_only_the_neighbours_that_it_lists(efforts):
    vary = {"resources.r": range(2, 9), "resources.q": range(2, 9), "a.service": [0.3, 0.4, 0.5]}
    result = simmodels.optimize(TIES, vary, minimize="lost", search="local")
    assert len(result.ties) == 4
    # The winner, then the ties and the line as it is, of which one may be known.
    assert efforts[efforts.index(10) :] in ([10, *[1] * 4], [10, *[1] * 5])
