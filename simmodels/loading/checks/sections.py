"""Finds the mistakes that lie between the sections of a model."""

import math
from collections.abc import Callable

from simmodels import limits
from simmodels.errors import quote
from simmodels.goals.costs import check_entry, cost_items
from simmodels.goals.terms import read_precision
from simmodels.loading.checks.groups import check_groups
from simmodels.loading.checks.pools import check_holdings, check_pools
from simmodels.loading.checks.routes import Mistakes, check_network, check_types
from simmodels.measure.metrics.catalog import is_name_of_a_metric
from simmodels.model.fields import name_key
from simmodels.model.flow.pace import flows
from simmodels.model.flow.size import clock_for, expected_size
from simmodels.model.formulas.formula import Formula
from simmodels.model.formulas.leaves import JOB_DUE
from simmodels.model.formulas.names import fault_with
from simmodels.model.model import Model
from simmodels.model.routing.network import network
from simmodels.text.documents import Location


def check_model(model: Model, *, has_size: bool = True) -> Mistakes:
    """Yields the mistakes in a model. One whose run never ends has no size to check."""
    mistakes = list(check_types(model)) or [*_check_ending(model), *check_network(model)]
    mistakes = mistakes or [*check_formulas(model), *_check_orders(model)]
    mistakes = mistakes or [*check_pools(model), *check_groups(model)]
    mistakes = mistakes or list(check_holdings(model))
    yield from mistakes
    yield from _check_calendar(model)
    if has_size and not mistakes:
        yield from _check_size(model)
    try:
        cost_items(model)
    except ValueError:
        yield from _check_entries(model, model.costs, check_entry, "costs")
    yield from _check_entries(model, model.run.precision, read_precision, "run", "precision")


def _check_entries(
    model: Model, entries: dict[str, str], read: Callable[[Model, str, str], object], *at: str
) -> Mistakes:
    for name, text in entries.items():
        try:
            read(model, name, text)
        except ValueError as error:
            yield (*at, name), str(error)


def _check_calendar(model: Model) -> Mistakes:
    if model.run.start and not model.time_unit:
        yield ("run", "start"), "needs a unit of time; add 'time_unit: min' at the top of the model"
    if model.run.holidays and not model.calendar.has_weekdays:
        advice = "write the shifts or rates by weekdays, as in {Mon-Fri: 6:00-22:00}"
        yield ("run", "holidays"), f"close only weekly timetables, and there is none; {advice}"
    elif model.run.holidays and not model.calendar.start:
        yield ("run", "holidays"), "need the date on which the run begins; add 'start:' to the run"


def _check_orders(model: Model) -> Mistakes:
    """Sizes, due dates and priorities by formula, against the phases that go by them."""
    attributes = set(map(name_key, model.scope.attributes))
    counts_pieces = any(phase.counts_pieces for phase in model.phases)
    for index, stream in enumerate(model.streams):
        for key, is_given in (("size", stream.has_sizes), ("due", stream.has_dues)):
            if is_given and key in attributes:
                yield ("arrivals", index, key), "is the name of an attribute too; rename that"
        if counts_pieces and not stream.has_sizes and (stream.orders or "size" in attributes):
            message = "is missing, but times are given for each piece; add 'size:' to the arrivals"
            yield ("arrivals", index, "size"), message
    if not model.has_deadlines:
        message = "goes by due dates, but no job has one; add 'due:' to the arrivals"
        phases = (k for k, phase in enumerate(model.phases) if phase.queue_order.uses_due)
        yield from ((("phases", k, "discipline"), message) for k in phases)
        yield from (
            (at, message) for each, at in model.formulas.items() if JOB_DUE in each.readings
        )
    priorities = [job_type.priority for job_type in model.job_types]
    numbers = [abs(priority) for priority in priorities if isinstance(priority, int)]
    if len(numbers) < len(priorities) and max(numbers, default=0) > limits.PRIORITY_BY_FORMULA:
        limit = f"{limits.PRIORITY_BY_FORMULA:,}"
        yield ("arrivals",), f"beside a formula, a priority is past the limit of {limit}"


def _check_ending(model: Model) -> Mistakes:
    run = model.run
    most_jobs = sum(source.most_jobs for source in model.arrivals if source.leads_its_stream)
    if run.warmup == "auto" and most_jobs and not model.is_endless:
        yield ("run", "warmup"), "arrivals that end have no steady state; give a time, or remove it"
    endless = (index for index, source in enumerate(model.arrivals) if source.is_endless)
    if not (run.duration or run.jobs) and model.has_stages:
        for index in network(model).awaited.intersection(endless):
            if not model.job_types[index].counted:
                name = model.job_types[index].name
                yield ("run",), f"the run never ends, as {name} jobs become counted; add a duration"
    if run.jobs and run.jobs > most_jobs:
        message = f"only {most_jobs:,} jobs arrive; lower it, or remove it to serve all"
        yield ("run", "jobs"), message


def _check_size(model: Model) -> Mistakes:
    size = expected_size(model)
    at_once = max(flow.jobs_at_once for flow in flows(model))
    if not math.isfinite(size.jobs):
        message = (
            "jobs would come without end at one instant, so time cannot advance; add 'count:', "
            "or give the first phase a limited number of channels and a service time above 0"
        )
        yield ("arrivals",), message
    elif at_once > limits.JOBS_INSIDE:
        message = (
            f"{at_once:,.0f} jobs would enter at one instant, past the limit of "
            f"{limits.JOBS_INSIDE:,}; give the first phase a limited number of channels"
        )
        yield ("arrivals",), message
    elif size.jobs > limits.EXPECTED_JOBS:
        message = (
            f"about {size.jobs:.2g} jobs would arrive in one replication, past the limit of "
            "10^10; check the units, or shorten the run"
        )
        yield ("run", "jobs" if model.run.jobs else "duration"), message
    elif max(size.stoppages, size.visits / len(model.phases) / 10) > limits.EXPECTED_JOBS:
        message = "rework, failures or shifts would come past the limit of 10^10; check the units"
        yield ("run",), message
    elif clock_for(model) is None:
        message = "the run is past the limit of 10^14 times the shortest mean time; check the units"
        yield ("run",), message


def check_formulas(model: Model) -> Mistakes:
    """Yields the location and the message of each mistake."""
    yield from _check_names_of_measures(model)
    for formula, where in model.formulas.items():
        if fault := fault_with(formula.readings, model.phases_by_name):
            yield where, fault
        yield from _check_attributes(model, formula, where)


def _check_names_of_measures(model: Model) -> Mistakes:
    owners = (*model.phases_by_name, *model.types, *model.resources, *model.stocks)
    taken = set(map(name_key, owners))
    for name in model.measures:
        if is_name_of_a_metric(model, name):
            yield ("measures", name), f"{quote(name)} is a metric already; choose another name"
        elif name_key(name) in taken:
            yield ("measures", name), f"the name {quote(name)} is used twice; choose another"


def _check_attributes(model: Model, formula: Formula, where: Location) -> Mistakes:
    """If only some of the jobs lack an attribute, a rule may keep them from the formula."""
    if where[0] == "arrivals":
        streams = [model.streams[int(where[1])]]
    elif where[0] == "phases":
        streams = network(model).visitors(int(where[1]))
    else:
        return
    for reading in formula.readings:
        is_given = any(reading.quantity in stream.attributes for stream in streams)
        if reading.subject == "attribute" and streams and not is_given:
            message = "no job here has it; add it to the attributes of their arrivals"
            yield where, f"names {quote(reading.text)}, but {message}"
