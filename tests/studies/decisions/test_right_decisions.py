"""Decisions that are easy to get wrong: service levels, tight bounds, purchases and fixed lots."""

import pytest
from decisions import FAST, clockwork, covers, kinds, poisson
from lines import exponential, line, means, phase

import simmodels


def in_minutes(model, **more):
    return model | {"time_unit": "min", **more}


def impatient_callers(agents=1):
    desk = phase(exponential("180 s"), agents, patience=exponential("10 s"), wait_target="20 s")
    return in_minutes(line({"rate": "200/h"}, desk, duration="8 h", warmup="1 h", replications=20))


@pytest.mark.parametrize(("agents", "share"), [(3, 0.2663), (10, 0.7991), (11, 0.8502)])
def test_callers_who_hang_up_are_not_on_time(agents, share):
    model = impatient_callers(agents)
    assert simmodels.theory(model)["a.on_time_share"] == pytest.approx(share, abs=5e-5)
    simulated = simmodels.simulate(simmodels.load(model, {"run.confidence": "99.9%"}))
    assert covers(simulated["a.on_time_share"], share)


def test_the_fewest_agents_for_a_service_level():
    question = {"minimize": "a.channels", "require": "a.on_time_share >= 82%"}
    result = simmodels.optimize(impatient_callers(), {"a.channels": [3, 10, 11, 12]}, **question)
    assert result.best == {"a.channels": 11}
    assert "of the jobs that came to a never started there" in result.sentence


def test_jobs_turned_away_are_not_on_time():
    # Of four jobs at 0, one starts at once, one waits 10, and two are lost.
    assert (
        means(line({"times": [0] * 4}, phase(10, 1, 1, wait_target=5)))["a.on_time_share"] == 0.25
    )


def test_so_are_jobs_still_waiting_past_the_target():
    # The first starts at once, and the second is still waiting at 8, which is past its target.
    model = line({"times": [0, 0, 7]}, phase(10, wait_target=5), duration=8)
    assert means(model)["a.on_time_share"] == 0.5


def test_an_answer_that_ignores_losses_says_how_many_there_are():
    result = simmodels.optimize(clockwork(**{"a.channels": "1/h"}), {"a.channels": "1..3"})
    assert "66.7% of all jobs were lost" in result.sentence


def test_a_bare_cost_rate_is_ambiguous_beside_prices_in_another_unit():
    model = clockwork(**{"a.channels": "1/h"})
    with pytest.raises(simmodels.ModelError, match="4/h or 4/min"):
        simmodels.sweep(model, {"a.channels": "1..3"}, require="cost_rate <= 4")


def test_an_answer_on_waits_says_how_many_jobs_were_dropped():
    result = simmodels.optimize(
        clockwork(), {"a.channels": "2..3"}, minimize="a.channels", require="a.wait_mean <= 1"
    )
    assert "33.3% of the jobs that came to a never started" in result.sentence


@pytest.mark.parametrize("seed", range(3))
def test_a_requirement_is_met_with_no_allowance(seed):
    # With b places the throughput is (b + 2) / (b + 3): 0.9474 with 16, and 0.95 with 17.
    phases = phase(exponential(1)), phase(exponential(1))
    model = line({"saturated": True}, *phases, duration=5000, warmup=500, seed=seed)
    question = {"minimize": "b.queue", "require": "throughput >= 0.948"}
    result = simmodels.optimize(model, {"b.queue": range(12, 24)}, **question, **FAST)
    assert 17 <= result.best["b.queue"] <= 19 and result.promise
    passed_over = [
        d for d in result.designs if 17 <= d.settings["b.queue"] < result.best["b.queue"]
    ]
    assert all(design.status == "meets?" for design in passed_over)


def half_lost():
    """With no places exactly half of the jobs are lost, and with one place a third."""
    return poisson(phase(exponential(1), 1, 0), duration=2000, warmup=20)


def test_a_design_right_on_the_bound_is_passed_over_and_listed():
    question = {"minimize": "a.queue", "require": "loss_share <= 50%"}
    result = simmodels.optimize(half_lost(), {"a.queue": "0..3"}, **question, **FAST)
    assert (result.best, result.designs[0].status) == ({"a.queue": 1}, "meets?")
    assert "meets?" in result.promise


def test_at_the_effort_limit_the_answer_is_still_shown_to_meet_the_requirements():
    question = {"minimize": "a.queue", "require": "loss_share <= 50.2%", "max_jobs": 300_000}
    result = simmodels.optimize(half_lost(), {"a.queue": "0..1"}, **question, **FAST)
    assert result.best == {"a.queue": 1} and "undecided" in kinds(result)


def test_that_a_chance_event_never_happens_is_not_promised():
    model = poisson(phase(exponential(0.1), 1, 30), duration=100)
    question = {"minimize": "a.channels", "require": "lost <= 0"}
    result = simmodels.optimize(model, {"a.channels": [1, 2]}, **question, **FAST)
    assert not result.promise and "not shown" in result.sentence
    assert result.jobs_simulated < 100_000


def presses(duration="100 h", **costs):
    model = line({"rate": "9/h"}, phase(exponential(10), 1, 5), duration=duration, warmup="5 h")
    return in_minutes(model, costs={"a.channels": 20_000, "lost": 10, **costs})


@pytest.mark.parametrize(("count", "per_hour"), [(1, 32.32), (2, 4.789), (3, 1.704), (4, 1.858)])
def test_a_purchase_is_spread_over_its_life(count, per_hour):
    exact = simmodels.theory(simmodels.load(presses(life="5 y"), {"a.channels": count}))
    assert 60 * exact["cost_rate"] == pytest.approx(per_hour, rel=3e-4)
    assert exact["investment"] == 20_000 * count


@pytest.mark.parametrize("duration", ["100 h", "8000 h"])
def test_what_to_buy_does_not_depend_on_the_length_of_the_run(duration):
    result = simmodels.optimize(presses(duration, Life="5 years"), {"a.channels": "1..4"}, **FAST)
    assert result.best == {"a.channels": 3}


def test_without_a_life_a_purchase_is_no_part_of_the_cost():
    found = means(presses())
    assert (found["investment"], found["cost"]) == (20_000, 10 * found["lost"])


def test_purchases_cannot_be_ranked_without_a_life():
    vary = {"a.channels": "1..2"}
    with pytest.raises(simmodels.ModelError, match="life: 5 y"):
        simmodels.optimize(presses(), vary)
    with pytest.raises(simmodels.ModelError, match="life: 5 y"):
        simmodels.sweep(presses(), vary, minimize="cost_per_job")
    table = simmodels.sweep(presses(), vary)
    assert table.best is None and "life: 5 y" in table.sentence
    assert simmodels.sweep(presses(), {"a.queue": "0..1"}).best == {"a.queue": 1}


def test_a_budget_for_the_investment():
    question = {"minimize": "loss_share", "require": "investment <= 40000", "tolerance": "20%"}
    result = simmodels.optimize(presses(), {"a.channels": "1..3"}, **question, **FAST)
    assert result.best == {"a.channels": 2}


@pytest.mark.parametrize(("life", "advice"), [(5, "5 y"), ("0 y", "more than 0"), ("long", "life")])
def test_a_bad_life_is_refused(life, advice):
    with pytest.raises(simmodels.ModelError, match=advice):
        simmodels.load(presses(life=life))


def test_a_price_charged_once_cannot_be_weighed_against_running_costs():
    model = clockwork(**{"a.channel_time": "1/h", "loss_share": 500})
    with pytest.raises(simmodels.ModelError, match="length of the run"):
        simmodels.optimize(model, {"a.channels": "1..3"})


LOT_COSTS = {"a.channel_time": "60/h", "a.queue_time": "6/h"}


@pytest.mark.parametrize("study", [simmodels.sweep, simmodels.optimize])
def test_a_fixed_lot_is_judged_by_its_total_cost(study):
    # Ten channels make nobody wait, and the last job leaves at 110.
    model = in_minutes(line({"interval": 1, "count": 100}, phase(10)), costs=LOT_COSTS)
    result = study(model, {"a.channels": "1..12"})
    assert (result.best, result.winner["cost"].mean) == ({"a.channels": 10}, pytest.approx(1100))


@pytest.mark.parametrize("arrivals", [{"population": 4}, {"saturated": True}])
def test_so_is_an_order_in_a_line_that_paces_itself(arrivals):
    # The channels cost 120 for any of these counts, and the floor less the sooner it is done.
    costs = {"a.channel_time": "60/h", "duration": "6/h"}
    model = in_minutes(line(arrivals, phase(10), jobs=12), costs=costs)
    assert simmodels.optimize(model, {"a.channels": [1, 2, 4]}).best == {"a.channels": 4}


def day_shift(on):
    shifts = {"period": 24, "from": {0: on, 8: 0}}
    return line({"interval": 1}, phase(2, 3, 0, shifts=shifts), duration=48)


@pytest.mark.parametrize("study", [simmodels.sweep, simmodels.optimize])
def test_channels_that_the_shifts_would_never_use_cannot_be_varied(study):
    with pytest.raises(simmodels.ModelError, match="'all'"):
        study(day_shift(3), {"a.channels": "3..10"}, minimize="lost")
    assert study(day_shift("all"), {"a.channels": "1..2"}, minimize="lost").best == {
        "a.channels": 2
    }
    assert study(day_shift(3), {"a.shifts.from.0": "1..2"}, minimize="lost").winner


def test_a_run_tells_of_channels_that_are_never_on():
    assert kinds(simmodels.simulate(day_shift(2))) == ["shifts"]


@pytest.mark.parametrize("chance", [0, "1 ± 0.1"])
def test_no_share_is_above_1(chance):
    # Ten jobs come before the window and are lost in it, while one arrives.
    phases = (
        phase(chance or 1, "unlimited"),
        phase(9, "unlimited"),
        phase(99, 1, 0, when_full="lose"),
    )
    model = line({"times": [0] * 11 + [6]}, *phases, warmup=5, duration=6, replications=4)
    result = simmodels.simulate(model)
    assert result["lost"].mean == 10 * result["arrived"].mean
    assert result["loss_share"].low <= result["loss_share"].mean == result["loss_share"].high == 1
    assert set(result.replications["loss_share"]) == {1}


def test_a_model_cannot_be_changed_in_place():
    typed = presses() | {"resources": {"crane": 1}}
    typed["phases"][0]["needs"] = {"crane": 1}
    model = simmodels.load(typed)
    for values in (model.costs, model.resources, model.run.precision, model.phases[0].needs):
        with pytest.raises(TypeError):
            values["lost"] = 1


def test_theory_needs_no_run():
    model = {"arrivals": {"rate": 1}, "phases": [{"name": "a", "service": exponential(0.5)}]}
    assert simmodels.theory(model | {"costs": {"served": 2}})["cost_rate"] == pytest.approx(2)


def test_a_result_can_be_asked_what_it_holds():
    model = poisson(phase(exponential(0.5)), duration=10)
    simulated, exact = simmodels.simulate(model), simmodels.theory(model)
    assert "served" in simulated and "A.Wait_Mean" in exact
    assert "served" not in exact and "nonsense" not in simulated and 3 not in simulated
    assert dict(exact)["throughput"] == 1
    with pytest.raises(simmodels.ModelError, match="no value for served"):
        exact["served"]
