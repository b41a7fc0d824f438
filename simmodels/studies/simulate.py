"""Simulates one design, with all its metrics and warnings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from simmodels.cautions import Caution, jobs_pile_up
from simmodels.errors import listing
from simmodels.estimates.findings import Figures
from simmodels.estimates.frequencies import frequency_table
from simmodels.estimates.periods import measure_periods
from simmodels.estimates.summary import Summary
from simmodels.goals.requirements import Requirement
from simmodels.goals.terms import Term
from simmodels.loading.settings import load
from simmodels.model.line.pools import Resource
from simmodels.model.model import Model, once_for_all_sizes
from simmodels.model.routing.network import network, reachable
from simmodels.runs import counting, effort
from simmodels.runs.replicate import Observer, Recording
from simmodels.runs.runs import Runs, Sample
from simmodels.studies.diagnosis.overload import flow_warnings
from simmodels.studies.diagnosis.rarity import rare_warning
from simmodels.studies.diagnosis.warmup import settle_warmup, short_warmup
from simmodels.studies.results import RunResult


def simulate(
    model: Model, asked: Recording, runs: Runs, observers: Sequence[Observer] = ()
) -> RunResult:
    """Settles the warm-up, runs the replications and measures them."""
    warmup, cautions = settle_warmup([model], runs)
    model = load(model, {"run.warmup": warmup} if warmup else None)
    engine = runs.engine_for(model, effort.visits_of_a_run(model))
    sample = Sample(model, engine, counting.for_a_run(model, engine, asked))
    summary, unreached = runs.grow_to_precision(sample, model.run.replications, observers)
    result = result_of(summary, engine, runs)
    frequencies = [frequency_table(classes, summary.tallies) for classes in asked.histograms]
    result = replace(result, metrics=dict(result.metrics), frequencies=frequencies)
    every = asked.every
    if every and summary.tallies.periods:
        periods = measure_periods(model, summary.tallies.periods, every, asked.metrics)
        result = replace(result, by_period=periods, every=every)
    about_model = data_warnings(model) + unused_setting_warnings(model)
    return replace(result, warnings=about_model + result.warnings + cautions + unreached)


def unused_setting_warnings(model: Model) -> list[Caution]:
    """The warnings about channels and units that are never on, and keys with no effect."""
    unused = [phase.unused_channels_warning() for phase in model.phases]
    unused += [unused_units_warning(name, pool) for name, pool in model.resources.items()]
    idle_keys = (phase.unused_priority_warning() for phase in model.phases)
    never_on = [Caution("shifts", text) for text in unused if text]
    priorities = [Caution("priority", text) for text in idle_keys if text]
    return [*never_on, *priorities, *_overridden_times(model)]


def _overridden_times(model: Model) -> Iterator[Caution]:
    """A time that is tried at a phase changes nothing, if its operations have their own."""
    if not model.scope.routings:
        return
    net = network(model)
    for k, phase in enumerate(model.phases):
        visits = list(map(net.ways.treatment, net.stages[k]))
        if not visits:
            continue
        own = {key: getattr(phase, key) for key in ("service", "each") if getattr(phase, key)}
        unused = [
            key for key in own if all(getattr(v.work[0], key) is not own[key] for v in visits)
        ]
        if phase.setup and phase.setup.law and all(visit.setup for visit in visits):
            unused.append("setup.service")
        for key in unused:
            speed = "setup.speed" if key == "setup.service" else "speed"
            text = f"{phase.name}.{key} has no effect, since every operation there has its own"
            yield Caution("routings", f"{text}. To change them all, set {phase.name}.{speed}.")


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
    of_routings = model.scope.routings.notes if model.scope.routings else ()
    return [Caution("data", note) for note in (*of_routings, *notes)]


def result_of(
    summary: Summary,
    engine: str,
    runs: Runs,
    objective: Term | None = None,
    requirements: Sequence[Requirement] = (),
) -> RunResult:
    """Turns a design's replications into its result, with warnings about what could mislead."""
    model = summary.model
    tallies = summary.tallies
    cautions = flow_warnings(model, tallies, runs)
    may_settle = not jobs_pile_up(cautions) and all(each.kind == "stranded" for each in cautions)
    warmup = short_warmup(model, tallies) if may_settle else None
    rare = rare_warning(summary, objective, requirements)
    return RunResult(
        model,
        engine,
        tallies,
        Figures(*summary.all_findings),
        cautions + [caution for caution in (warmup, rare, unreached_warning(model)) if caution],
        costs=summary.item_intervals(),
        cost_rates=summary.item_intervals(per="duration"),
    )
