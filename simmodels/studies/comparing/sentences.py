"""Puts a comparison with the line as it is into words."""

from collections.abc import Iterator

from simmodels.errors import quote
from simmodels.estimates.differences import clear_sign, pair
from simmodels.goals.costs import has_life, main_cost
from simmodels.model.model import Model
from simmodels.statistics.estimate import Interval
from simmodels.studies.comparing.payback import has_one_off_prices
from simmodels.studies.comparing.result import CompareResult, Outcome
from simmodels.studies.diagnosis.bottleneck import Limits
from simmodels.studies.effects import (
    CANNOT_COPE,
    certain,
    describe_change,
    describe_limits,
    gain_amount,
    money,
    rough,
    some,
)
from simmodels.studies.results import RunResult
from simmodels.text.quantities import SECONDS
from simmodels.text.units import handy_unit
from simmodels.wording.figures import counted, number

NEVER = "never"
UNCLEAR = "unclear"
SUBJECTS = {
    "throughput": "throughput",
    "time_in_system_mean": "the time in the line",
    "late": "the number of late jobs",
}
_STANDINGS = {
    "meets": "It meets the requirements.",
    "meets?": "It seems to meet the requirements, but that is not shown.",
    "misses?": "It seems to miss the requirements.",
    "misses": "It misses the requirements.",
}
_MOST_SCENARIOS_TOLD = 8

_NOTABLE_SHARE = 0.001  # of the jobs
_ROUNDING = 1e-9
_DROPPED = {"loss_share": "are lost", "abandon_share": "give up"}

GAINS = {
    "throughput": "more throughput",
    "time_in_system_mean": "less time in the line",
    "late": "fewer late jobs",
}


def conclude(result: CompareResult, leaders: list[str], limits: Limits | None) -> str:
    """The answer, with a line for each point. The last says which change to make.

    `leaders` are the single changes that gain most, and `limits` what their experiment found.
    """
    lines = list(_about_the_base(result))
    base = result.designs[0]
    if base.model.is_random and base.replication_count == 1:
        lines.append("One replication cannot tell a gain from luck; raise run.replications.")
        return "\n".join(lines)
    if limits is None:
        scenarios = list(zip(result.outcomes, result.designs, strict=True))[1:]
        lines += (_about_a_change(result, *each) for each in scenarios[:_MOST_SCENARIOS_TOLD])
        if len(scenarios) > _MOST_SCENARIOS_TOLD:
            lines.append("The table has the other scenarios.")
        lines += _about_the_cheapest(result)
        lines += _about_equal_gains(result)
    else:
        lines += _about_single_changes(result, leaders)
        if base.metrics:
            lines.append(describe_limits(base, limits))
    is_bought = any((outcome.investment or 0) > 0 for outcome in result.outcomes)
    if is_bought and any(has_one_off_prices(design.model) for design in result.designs):
        lines.append(
            "There is no payback time, since a price on an average or an extreme is charged only "
            "once in a run. Price a total such as wait_total instead."
        )
    return "\n".join([*lines, _bottom_line(result)])


def _bottom_line(result: CompareResult) -> str:
    base = result.designs[0]
    outcome = result.recommended
    if outcome is None:
        if base.is_ruled_out:
            return "None of these changes is enough."
        return "Keep the line as it is: none of these changes is shown to be worth making."
    design = result[outcome.name]
    choice = f"Choose {quote(outcome.name)}" if result.has_scenarios else f"Go for {outcome.name}"
    facts = []
    if base.is_ruled_out:
        facts.append("meets the requirements" if result.requirements else "lets the line cope")
    if saves := bool(outcome.saving and clear_sign(outcome.saving) > 0):
        assert outcome.saving
        facts.append(f"saves {money(base, outcome.saving)}")
        if time := payback_text(result.model, outcome):
            facts.append(f"pays back in {time}")
    change = describe_change(design, base, design.difference or {}, with_money=not saves)
    if not facts or not change.startswith("it makes no"):
        facts.append(change.removeprefix("it ").removesuffix(".").replace(". But it", ", but it"))
    unpriced = "" if result.model.costs else " (no prices were given)"
    return f"{choice}{unpriced}: it {', '.join(facts)}."


def _about_the_base(result: CompareResult) -> Iterator[str]:
    base = result.designs[0]
    if base.model.has_dues and base.metrics:
        jobs = counted(base.mean("arrived"), "job", "jobs")
        yield f"As it is, of {jobs}, {counted(base.mean('late'), 'is', 'are')} late."
    if base.status == "deadlock":
        yield "As it is, the line deadlocks, so there are no differences from it."
    elif base.status in CANNOT_COPE:
        fate = CANNOT_COPE[base.status]
        yield f"As it is, the line {fate}, so its waits and costs hold only for this run."
        if result.model.costs:
            yield "No saving or payback time is given: it would depend on the length of the run."
    elif base.status in ("misses", "misses?"):
        yield _STANDINGS[base.status].replace("It", "As it is, the line", 1)


def _about_the_cheapest(result: CompareResult) -> Iterator[str]:
    winner = result.winner
    if not winner:
        return
    names = dict(zip(result.designs, map(quote, result.names), strict=True))
    names[result.designs[0]] = "the line as it is"
    rivals = [d for d in result.designs if d is not winner and not d.is_ruled_out]
    among = "" if len(rivals) + 1 == len(result.designs) else " of those not ruled out"
    spread = ", with purchases spread over their life," if has_life(result.model) else ""
    if close := [names[rival] for rival in rivals if not _is_dearer(rival, winner)]:
        text = (
            f"No design{among} is clearly the cheapest: the cost of {names[winner]}{spread} cannot "
            f"be told from that of {some(close)}."
        )
    else:
        text = f"The lowest mean cost{among}{spread} is that of {names[winner]}."
    yield " ".join([text, *_fewer_jobs(result, winner, names[winner])])


def _about_equal_gains(result: CompareResult) -> Iterator[str]:
    """Without prices the largest gain is chosen, though another may be just as large."""
    chosen = result.recommended
    if result.model.costs or not (chosen and chosen.gain):
        return
    best = result[chosen.name].estimates()
    gaining = (each for each in result.outcomes if each.gain and clear_sign(each.gain) > 0)
    equals = []
    for rival in gaining:
        if rival is chosen:
            continue
        design = result[rival.name]
        gaps = pair(design.estimates(), best, [result.metric]).difference()
        if not (design.is_ruled_out or clear_sign(certain(design, gaps, result.metric))):
            equals.append(quote(rival.name))
    if equals:
        yield f"The gain of {quote(chosen.name)} cannot be told from that of {some(equals)}."


def _is_dearer(design: RunResult, other: RunResult) -> bool:
    cost = main_cost(other.model)
    gap = pair(design.estimates(), other.estimates(), [cost]).difference().get(cost, Interval(None))
    least = gap.low if design.model.is_random or other.model.is_random else gap.mean
    return least is not None and least > _ROUNDING * abs(other.mean(cost))


def _fewer_jobs(result: CompareResult, design: RunResult, subject: str = "it") -> list[str]:
    """A line can look quick or cheap by doing less, so this says if it clearly does."""
    if not design.difference:
        return []
    base = result.designs[0]
    served = certain(design, design.difference, "served").scaled(1 / (base.mean("served") or 1))
    facts = []
    # A scenario's own sentence begins with its loss of throughput, if that is the gain's metric.
    is_told = subject == "it" and result.metric == "throughput"
    is_told = is_told and clear_sign(certain(design, design.difference, "throughput")) < 0
    if clear_sign(served) < 0 and (served.mean or 0) < -_NOTABLE_SHARE and not is_told:
        facts.append(f"{subject} serves {rough(served.scaled(-100))}% fewer jobs")
    for metric, fate in _DROPPED.items():
        rise = certain(design, design.difference, metric)
        if clear_sign(rise) > 0 and (rise.mean or 0) > _NOTABLE_SHARE:
            now, before = (number(100 * each.mean(metric), 3) for each in (design, base))
            facts.append(f"{now}% of arrivals {fate}, against {before}% as it is")
    return [f"Note that {'; '.join(facts)}."] if facts else []


def _about_single_changes(result: CompareResult, leaders: list[str]) -> Iterator[str]:
    if not result.designs[0].metrics:
        cures = [name for name in result.names if result[name].metrics]
        yield f"No deadlock was seen with {some(cures)}." if cures else "No one change cures that."
        return
    if leaders:
        first, *others = leaders
        outcome = result.outcomes[result.names.index(first)]
        if outcome == result.recommended and not others:
            return  # the bottom line tells of it
        opening = "The largest clear gain"
        if result.requirements:
            opening = "Of the changes that seem to meet the requirements, the largest clear gain"
        effect = _effect(result, outcome.gain)
        remarks = [*_money(result, outcome), *_fewer_jobs(result, result[first])]
        text = " ".join([f"{opening} is from {first}: it {effect}.", *remarks])
        yield text + (f" Its gain cannot be told from that of {some(others)}." if others else "")
    elif result.requirements and all(design.is_ruled_out for design in result.designs[1:]):
        yield "No one change meets the requirements."
    else:
        yield f"No one change was shown to improve {SUBJECTS[result.metric]}."


def _about_a_change(result: CompareResult, outcome: Outcome, design: RunResult) -> str:
    name = quote(outcome.name)
    if design.status in CANNOT_COPE:
        return f"With {name} the line {CANNOT_COPE[design.status]}."
    effect = _effect(result, outcome.gain) if outcome.gain else "ran with no deadlock"
    standing = [_STANDINGS[design.status]] if design.status in _STANDINGS else []
    remarks = [*_money(result, outcome), *_fewer_jobs(result, design), *standing]
    return " ".join([f"{name} {effect}.", *remarks])


def _effect(result: CompareResult, gain: Interval | None) -> str:
    metric = result.metric
    subject = SUBJECTS[metric]
    if gain == (0, 0, 0):
        return f"leaves {subject} the same"
    if not gain or not (sign := clear_sign(gain)):
        return f"makes no clear difference to {subject}"
    verb = "raises" if (sign > 0) == (metric == "throughput") else "cuts"
    text = f"{verb} {subject} by {rough(gain.scaled(100 * sign))}%"
    if not result.model.time_unit and metric != "late":
        return text
    return f"{text} ({gain_amount(result.designs[0], metric, gain)})"


def _money(result: CompareResult, outcome: Outcome) -> list[str]:
    saving = outcome.saving
    if saving is None or saving.mean is None:
        return []
    sign = clear_sign(saving)
    size = money(result.designs[0], saving.scaled(sign))
    if sign:
        text = f"It saves {size}" if sign > 0 else f"It costs {size} more to run"
    else:
        text = "It saves nothing" if saving == (0, 0, 0) else "It is not shown to save anything"
    bought = f"the investment of {number(abs(outcome.investment or 0))}"
    time = payback_text(result.model, outcome)
    if time == NEVER:
        text += f", so {bought} never pays back"
    elif time == UNCLEAR:
        text += f", so {bought} may never pay back"
    elif time:
        text += f", so {bought} pays back in {time}"
    elif outcome.investment:
        more = "more" if outcome.investment > 0 else "less"
        text += f", with {number(abs(outcome.investment))} {more} invested"
    return [f"{text}."]


def payback_text(model: Model, outcome: Outcome) -> str:
    """The payback time in a handy unit, `never` or `unclear`; nothing if no more is bought."""
    if outcome.payback is None or outcome.saving is None:
        return ""
    if outcome.saving.high is not None and outcome.saving.high <= 0:
        return NEVER
    if outcome.payback.mean is None or outcome.payback.high is None:
        return UNCLEAR
    if not model.time_unit:
        return rough(outcome.payback)
    seconds = outcome.payback.mean * SECONDS[model.time_unit]
    unit = "y" if seconds >= 2 * SECONDS["y"] else handy_unit(seconds)
    factor = float(SECONDS[model.time_unit] / SECONDS[unit])
    return f"{rough(outcome.payback.scaled(factor))} {unit}"
