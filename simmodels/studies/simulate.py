"""Simulates one design, with all its metrics and warnings."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from simmodels.errors import listing
from simmodels.estimates.frequencies import frequency_table
from simmodels.estimates.periods import measure_periods
from simmodels.estimates.summary import Summary
from simmodels.goals.requirements import Requirement
from simmodels.goals.terms import Term
from simmodels.loading.settings import load
from simmodels.measure.frequencies import Classes
from simmodels.measure.metrics.choosing import Details
from simmodels.model.line.pools import Resource
from simmodels.model.model import Model, once_for_all_sizes
from simmodels.model.routing.network import reachable
from simmodels.runs import effort
from simmodels.runs.replicate import Observer, Request, choose_engine
from simmodels.runs.runner import Runner
from simmodels.studies.diagnosis.caution import Caution
from simmodels.studies.diagnosis.overload import flow_warnings, jobs_pile_up
from simmodels.studies.diagnosis.rarity import rare_warning
from simmodels.studies.diagnosis.warmup import settle_warmup, short_warmup
from simmodels.studies.precision import run_to_precision
from simmodels.studies.results import RunResult

_USUAL_GROWTH_FOR_PRECISION = 20
_VISITS_THAT_MAKE_DETAILS_DEAR = 500_000  # in the compiled engine; beside SimPy they never are


def simulate(
    model: Model,
    runner: Runner,
    observers: Sequence[Observer],
    every: Fraction | None,
    details: Details,
    histograms: tuple[Classes, ...],
) -> RunResult:
    """Settles the warm-up, runs the replications and measures them."""
    warmup, cautions = settle_warmup([model], runner)
    model = load(model, {"run.warmup": warmup} if warmup else None)
    engine = choose_engine(model, runner.engine, expected_visits(model))
    if engine == "simpy" or expected_visits(model) < _VISITS_THAT_MAKE_DETAILS_DEAR:
        details = replace(details, listed=True)
    elif details.names_a_few(model) and not (every or histograms):
        details = details.nothing_but(model, details.usual)
    replications = range(model.run.replications)
    request = Request(model, replications, engine, True, "queues", every, details, histograms)
    summary, unreached = run_to_precision(request, runner, observers)
    result = measure(summary, engine, runner)
    result = replace(result, metrics=dict(result.metrics))
    result = replace(result, frequencies=[frequency_table(c, summary.tallies) for c in histograms])
    if every and summary.tallies.periods:
        periods = measure_periods(model, summary.tallies.periods, every)
        result = replace(result, by_period=periods, every=every)
    about_model = data_warnings(model) + unused_setting_warnings(model)
    return replace(result, warnings=about_model + result.warnings + cautions + unreached)


def unused_setting_warnings(model: Model) -> list[Caution]:
    """The warnings about channels and units that are never on, and keys with no effect."""
    unused = [phase.unused_channels_warning() for phase in model.phases]
    unused += [unused_units_warning(name, pool) for name, pool in model.resources.items()]
    idle_keys = (phase.unused_priority_warning() for phase in model.phases)
    never_on = [Caution("shifts", text) for text in unused if text]
    return never_on + [Caution("priority", text) for text in idle_keys if text]


def unused_units_warning(name: str, resource: Resource) -> str | None:
    """A warning for the user if the shifts leave some of a resource's units off for good."""
    on = resource.most_on_shift
    if on == resource.units:
        return None
    return (
        f"The shifts of {name} never have more than {on} of its {resource.units} units on. "
        "Write 'all' in the shifts where they should follow the number of units."
    )


@once_for_all_sizes
def unreached_warning(model: Model) -> Caution | None:
    """The warning about phases that no job can get to. One with no channels is meant to be idle."""
    pairs = zip(model.phases, reachable(model).visitors, strict=True)
    names = [phase.name for phase, visitors in pairs if phase.most_on_shift and not visitors]
    if not names:
        return None
    named = listing(names if len(names) <= 5 else [*names[:4], f"{len(names) - 4} other phases"])
    paid = " Any price on its equipment is still paid." if model.costs else ""
    return Caution(
        "unreached", f"No job reaches {named}.{paid} If that is a slip, route jobs there."
    )


def data_warnings(model: Model) -> list[Caution]:
    """The warnings about the data files that the model reads, each given once."""
    notes = dict.fromkeys(note for times in model.observed() for note in times.notes)
    return [Caution("data", note) for note in notes]


def expected_visits(model: Model) -> float:
    """The work that a run is likely to take, allowing for `run.precision`."""
    growth = _USUAL_GROWTH_FOR_PRECISION if model.run.precision else 1
    return effort.visits(model, model.run.replications) * growth


def measure(
    summary: Summary,
    engine: str,
    runner: Runner,
    objective: Term | None = None,
    requirements: Sequence[Requirement] = (),
) -> RunResult:
    """Turns a design's replications into its result, with warnings about what could mislead."""
    model = summary.model
    tallies = summary.tallies
    cautions = flow_warnings(model, tallies, engine, runner)
    may_settle = not jobs_pile_up(cautions) and all(each.kind == "stranded" for each in cautions)
    warmup = short_warmup(model, tallies) if may_settle else None
    rare = rare_warning(summary, objective, requirements)
    return RunResult(
        model,
        engine,
        tallies,
        summary.intervals(summary.names),
        cautions + [caution for caution in (warmup, rare, unreached_warning(model)) if caution],
        costs=summary.item_intervals(),
        cost_rates=summary.item_intervals(per="duration"),
        # A user's processes may keep notes of their own, which a second run would spoil.
        may_be_repeated=not model.processes,
    )
