"""The answer of `staff` in words: the plan, how sure it is, or why there is none."""

import numpy as np

from simmodels.arrays import Flags, Integers, in_any_row
from simmodels.errors import listing
from simmodels.loading.designs import write_value
from simmodels.studies.effects import some
from simmodels.studies.staffing.question import StaffQuestion
from simmodels.studies.staffing.rota import Rota
from simmodels.studies.staffing.search import Proof
from simmodels.studies.staffing.trials import Trial
from simmodels.text.days import DAY, WEEK
from simmodels.text.quantities import write_time
from simmodels.wording.figures import figure, fitting_unit, number, plural, unit_words
from simmodels.wording.glossary import plain_words

_CLEARLY = 3  # standard errors
_LITTLE_WAITING = 0.02  # of the time of the work


def describe_plan(rota: Rota, judged: Flags, today: Trial | None) -> str:
    """Says how many hours to have, and on a second line how that stands to today's shifts."""
    question = rota.question
    peak = int(rota.counts.argmax())
    text = f"Staff {question.name} for {_hours(question, rota.hours)} {_each_cycle(question)}"
    if question.spans:
        text += f" in {plural(int(rota.people.sum()), 'shift')}"
    text += f", with a peak of {rota.counts[peak]:,} at {question.labels[peak]}."
    return f"{text}\n{_against_today(rota, judged, today)}" if today else text


def _against_today(rota: Rota, judged: Flags, today: Trial) -> str:
    question = rota.question
    change = rota.hours - question.hours_today
    text = "Today's shifts have as many hours"
    if change:
        more = f"{_hours(question, abs(change))} {'more' if change > 0 else 'less'}"
        text = f"That is {more} than today's {number(question.hours_today)}"
    misses = in_any_row((today.excess > _CLEARLY * today.errors) & judged)
    if misses.any():
        text += f", which fall short at {_some_periods(question, misses)}"
    return f"{text}."


def describe_proof(proof: Proof, judged: Flags) -> str:
    """Says what was shown of the plan."""
    question = proof.rota.question
    asked = listing([f"'{requirement.text}'" for requirement in question.requirements])
    if proof.in_doubt.any():
        where = _some_periods(question, proof.in_doubt)
        return f"No promise: {asked} could not be shown to hold at {where}."
    count = int(in_any_row(judged).sum())
    holds = "holds" if len(question.requirements) == 1 else "hold"
    periods = f"all {count:,} periods" if count > 1 else "the one period"
    text = f"{asked} {holds} in {periods} in which jobs come"
    if question.model.is_random:
        text = f"With {question.model.run.confidence * 100:g}% confidence, {text}"
    bounds = np.array([[abs(requirement.bound) or 1] for requirement in question.requirements])
    nearness = np.where(judged, proof.trial.excess / bounds, -np.inf)
    row, period = np.unravel_index(nearness.argmax(), nearness.shape)
    closest = _figure(question, proof.trial, int(row), int(period))
    return (
        f"{text}. The closest is {question.labels[period]} ({closest}). "
        "The plan comes from a search, so one with slightly fewer hours may do too."
    )


def best_so_far(rota: Rota) -> str:
    """What a search that was interrupted has found."""
    question = rota.question
    hours = f"{_hours(question, rota.hours)} {_each_cycle(question)}"
    return f"The best plan so far, with no promise, has {hours}:\n{write_value(rota.timetable)}"


def why_no_plan(question: StaffQuestion, counts: Integers, trial: Trial, misses: Flags) -> str:
    """Says which period misses even with ample staff, and why."""
    ample = f"{plural(int(counts.max()), question.noun)} of {question.name}"
    if not trial.periods:
        return (
            f"No plan can meet the requirements: even with {ample}, the line deadlocks or "
            "jobs pile up. Run the model to see where."
        )
    if not misses.any():
        return "No jobs come that the requirements are about, so there is nothing to staff for."
    period, row = np.argwhere(misses.T)[0].tolist()
    requirement = question.requirements[row]
    text = f"No plan can meet '{requirement.text}' at {_some_periods(question, misses[row])}."
    if not counts[period]:
        return f"{text} Jobs come then, but none of the shifts covers it; add one to --shifts."
    shown = f"{question.labels[period]} has {_figure(question, trial, row, period)}"
    if f"{question.name}.busy_share" in requirement.metrics and ">" in requirement.sign:
        return f"More staff cannot meet '{requirement.text}'; require only what more staff helps."
    return f"{text} Even with {ample}, {shown}. {_cause(question, trial, period)}"


def _cause(question: StaffQuestion, trial: Trial, period: int) -> str:
    model = question.model
    name = question.name
    summary = trial.periods[period]
    begin = period * question.every
    waits = {p: trial.per_cycle(f"{p.name}.wait_total").sum() for p in model.phases}
    longest = max(waits, key=waits.__getitem__)
    staffed = summary.model.phases_by_name.get(name) or summary.model.resources[name]
    if staffed.shifts and not staffed.shifts.is_open_between(begin, begin + question.every):
        return f"The breaks of {name} close it for all at once; shorten them, or leave them out."
    if question.has_listed_channels and longest.name == name:
        return f"Those are all that by_channel lists at {name}; list more."
    work = sum(trial.per_cycle(f"{p.name}.service_total").sum() for p in model.phases)
    if waits[longest] <= _LITTLE_WAITING * work:
        return "Jobs hardly wait, so only quicker work or another requirement can mend it."
    lacking = [pool for pool in longest.pools("needs", "takes") if pool != name]
    cause = f" for {listing(lacking)}" if lacking and longest.name == name else ""
    return f"Jobs wait the longest at {longest.name}{cause}; add capacity there."


def _figure(question: StaffQuestion, trial: Trial, row: int, period: int) -> str:
    """A requirement's first metric in one period, as `agents: on time 81.6 ± 0.6%`."""
    model = question.model
    metric = question.requirements[row].metrics[0]
    value = trial.periods[period].interval(metric)
    words = (plain_words(model, metric) or metric).rpartition(": ")[2]
    if value.mean is None:
        return f"no figure for {metric}"
    unit = fitting_unit(model, metric, [value])
    return f"{words} {figure(value.scaled(unit.factor))}{unit_words(unit)}"


def _some_periods(question: StaffQuestion, chosen: Flags) -> str:
    return some([question.labels[period] for period in np.flatnonzero(chosen).tolist()])


def _hours(question: StaffQuestion, hours: float) -> str:
    unit = "hour" if question.model.time_unit else "time unit"
    return f"{number(hours)} {unit}{'' if hours == 1 else 's'}"


def _each_cycle(question: StaffQuestion) -> str:
    unit = question.model.time_unit
    names = {DAY: "a day", WEEK: "a week"} if unit else {}
    seconds = int(question.seconds(question.cycle))
    return names.get(seconds, f"in every {write_time(question.cycle, unit)}")
