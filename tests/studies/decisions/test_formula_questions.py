"""Requirements that are formulas, and questions about parameters and measures."""

import itertools

import pytest

import simmodels
from simmodels.goals.costs import least_cost
from simmodels.goals.requirements import read_requirements
from simmodels.studies.decisions.question import Question


def gate(**sections):
    """Six jobs come at once, and `limit` of them get in, to take 2 min each, one after another."""
    entry = [{"if": "a.present < $limit", "then": "a"}, "lost"]
    return {
        "time_unit": "min",
        "parameters": {"limit": 2, "room": 9, "budget": "$120/h"},
        "arrivals": {"times": [0] * 6, "at": entry},
        "phases": [
            {"name": "a", "service": 2, "queue": "$room"},
            {"name": "b", "service": 0, "queue": 1},
        ],
        "measures": {"short-fall": "0 - a.present"},
        "run": {"duration": 20, "replications": 1},
    } | sections


MODEL = simmodels.load(gate(costs={"lost": 1, "a.channels": "1/h"}))
LIMITS = {"parameters.limit": "1..6"}


@pytest.mark.parametrize(
    ("text", "terms", "sign", "bound"),
    [
        ("lost <= 5% * arrived", {"lost": 1, "arrived": -0.05}, "<=", 0),
        ("a.wait_mean + 30 s < b.wait_mean", {"a.wait_mean": 1, "b.wait_mean": -1}, "<", -0.5),
        ("(lost + 2*(served - 1)) / 4 > 1", {"lost": 0.25, "served": 0.5}, ">", 1.5),
        ("5% >= loss share", {"loss_share": 1}, "<=", 0.05),
        ("100 * loss_share <= 5", {"loss_share": 100}, "<=", 5),
        ("60/h * a.busy_time <= $9", {"a.busy_time": 1}, "<=", 9),
        ("a.wait_mean <= 1/2 h", {"a.wait_mean": 1}, "<=", 30),
        ("a.wait_mean <= 1h30min", {"a.wait_mean": 1}, "<=", 90),
        ("throughput >= 3/10 min", {"throughput": 1}, ">=", 0.3),
        ("0,5 * cost <= 1 000 €", {"cost": 0.5}, "<=", 1000),
        ("short-fall >= -1,5", {"short-fall": 1}, ">=", -1.5),
        ("phases[2].queue <= 3", {"phases[2].queue": 1}, "<=", 3),
        ("cost_rate <= $budget", {"cost_rate": 1}, "<=", 2),
        ("a.wait_mean <= $limit h", {"a.wait_mean": 1}, "<=", 120),
        ("served / $limit >= a.queue", {"served": 0.5}, ">=", 9),
    ],
)
def test_a_requirement_is_multiplied_out(text, terms, sign, bound):
    (requirement,) = read_requirements(MODEL, text)
    requirement = requirement.in_design(MODEL)
    assert {term.name: weight for weight, term in requirement.terms} == terms
    assert (requirement.sign, requirement.bound) == (sign, bound)


def test_a_chain_and_a_conjunction_are_several_requirements():
    found = read_requirements(MODEL, "1<=lost-(served+1)/2<=5 and (a.queue=1 or b.queue=2)")
    assert [requirement.text for requirement in found] == [
        "1 <= lost - (served + 1) / 2",
        "lost - (served + 1) / 2 <= 5",
        "a.queue = 1 or b.queue = 2",
    ]
    assert [(each.sign, each.bound) for each in found[:2]] == [(">=", 1.5), ("<=", 5.5)]


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("lost / arrived <= 5%", "multiply both sides"),
        ("lost * served <= 5", "multiplies two metrics"),
        ("max(lost, served) <= 5", "each metric by itself"),
        ("lost < 1 or a.queue > 5", "ask once for each side"),
        ("not lost > 1", "opposite comparison"),
        ("1 < 2", "names no metric or setting"),
        ("lost < 1 / 0", "divides by zero"),
        ("lost < $limt", "did you mean 'limit'"),
        ("lost < limit", "parameters.limit"),
        ("loss_share < $limit", "write 2%"),
        ("cost_rate < 240 / 2", "120/h or 120/min"),
    ],
)
def test_a_refusal_gives_the_reason(text, advice):
    with pytest.raises(simmodels.ModelError, match=advice):
        read_requirements(MODEL, text)


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("$room * b.queue = 2", lambda a, b: a * b == 2),
        ("a.queue >= 2", lambda a, b: a >= 2),
        ("a.queue != b.queue", lambda a, b: a != b),
        ("b.queue = 0 or $room / b.queue > 1", lambda a, b: b == 0 or a > b),
        ("b.queue > 0 and $room / b.queue < 1", lambda a, b: a < b),
        ("not max($room, b.queue) > 1", lambda a, b: max(a, b) <= 1),
    ],
)
def test_any_formula_of_settings_rules_designs_out(text, rule):
    vary = {"parameters.room": "0..2", "b.queue": "0..2"}
    designs = Question.read(MODEL, vary, text, None, None).designs
    expected = [pair for pair in itertools.product(range(3), repeat=2) if rule(*pair)]
    assert [tuple(design.values()) for design in designs] == expected


def test_a_division_by_zero_names_its_design():
    with pytest.raises(simmodels.ModelError, match="by zero with 0 waiting places at b"):
        simmodels.sweep(MODEL, {"b.queue": "0..1"}, require="served / b.queue > 1")


@pytest.mark.parametrize("study", [simmodels.sweep, simmodels.optimize])
def test_a_bound_follows_the_parameter_that_is_varied(study):
    """The mean wait is limit - 1, which is at most limit / 2 + 1/2 up to a limit of 3."""
    result = study(gate(), LIMITS, maximize="served", require="a.wait_mean <= $limit / 2 + 30 s")
    assert result.best == {"parameters.limit": 3}
    assert "is 3, 1 more than with the next best, parameters.limit = 2." in result.sentence


def test_a_parameter_has_a_price_and_a_measure_may_be_negative():
    """The jobs spend limit * (limit + 1) minutes at a, so the measure is -0.6 with a limit of 3."""
    model = gate(costs={"lost": 30, "parameters.limit": "60/h"})
    result = simmodels.optimize(model, LIMITS, require="short-fall >= -0.7")
    assert result.best == {"parameters.limit": 3}
    assert result.winner["cost"].mean == 3 * 30 + 3 * 20
    lowest = simmodels.optimize(model, LIMITS, minimize="short-fall")
    assert lowest.winner["short-fall"].mean == pytest.approx(-6 * 7 / 20)


def test_the_floor_of_the_cost_allows_for_negative_measures_and_for_gates():
    earning = gate(costs={"short-fall": "60/h"})
    gated = gate(costs={"a.channel_time": "60/h"})
    gated["phases"][0]["open_when"] = "now < 5"
    for model, cost in ((earning, -6), (gated, 5)):
        assert simmodels.simulate(model)["cost"].mean == pytest.approx(cost)
        assert least_cost(simmodels.load(model)) <= cost


def test_a_dash_is_a_distribution_where_one_can_stand():
    models = Question.read(MODEL, {"a.service": "5-15,10-20"}, [], None, None).models
    assert [model.phases[0].service.expected for model in models] == [10, 15]
    for path in ("a.channels", "parameters.limit", "parameters.room"):
        with pytest.raises(simmodels.ModelError, match=r"as 1\.\.8"):
            simmodels.sweep(MODEL, {path: "1-8"})


@pytest.mark.parametrize("study", [simmodels.sweep, simmodels.optimize])
def test_a_formula_that_fails_in_the_run_names_its_design(study):
    model = simmodels.load(gate(), {"b.service": "6 - now"})
    with pytest.raises(simmodels.ModelError, match=r"with parameters\.limit = 4: at time 8 min"):
        study(model, {"parameters.limit": [1, 4]}, maximize="served", workers=1)
