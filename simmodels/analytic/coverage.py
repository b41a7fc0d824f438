"""Refuses the features that no method covers. Each method refuses what it alone cannot do."""

from collections.abc import Collection, Iterator

from simmodels.errors import NoAnswer, quote
from simmodels.model.flow.thresholds import steering
from simmodels.model.line.phase import Phase
from simmodels.model.model import Model
from simmodels.model.routing.network import network

# Keys that are not listed here are refused, so a new one cannot be overlooked. Among equal channels
# `pick` changes no metric, and among equal priorities nobody is preempted.
_UNDERSTOOD = ("next", "when_full", "patience", "by_type", "breakdowns", "pick", "preempt")
_REFUSED_BY_THEIR_TEXT = ("formulas",)
_WORDS = {
    "by_channel": "unequal channels",
    "discipline": "a queue that is not first in, first out",
    "needs": "shared resources",
    "takes": "units that a job takes and keeps",
    "gives": "units that a job gives",
    "priority": "a priority for a phase's requests",
    "each": "a time for each piece",
    "preempt": "jobs that are scrapped for more urgent ones",
    "steps": "work in several steps",
    "setup": "setups between types",
    "cleanup": "work after each job",
    "shifts": "channels that go off shift",
    "split": "jobs that split into pieces",
    "batch": "batches",
    "join": "copies that wait for each other",
    "becomes": "jobs that change their type",
    "when_impatient": "jobs that go elsewhere when they give up",
    "open_when": "channels that open on a condition",
    "close_when": "channels that close on a condition",
}

_OF_THE_MODEL = {
    "types.route": "types with a 'route:' beside a batch, a fork or saturated machines that fail",
    "types.counted": "types that are not counted ('counted: false')",
    "arrivals.shared": "several streams of one type",
    "arrivals.size": "jobs of several pieces ('size:')",
    "arrivals.due": "due dates ('due:')",
    "arrivals.choice": "a choice of where to enter, except in an open network of plain phases",
}


def check_coverage(model: Model, also: Collection[str] = ()) -> None:
    """Raises NoAnswer if the model has a feature that no exact method covers.

    `also` names the features that the caller deals with itself.
    """
    for source in model.arrivals:
        if not source.most_jobs:
            raise NoAnswer("no exact method covers arrivals with a rate of 0; remove them")
        if not source.is_endless:
            key = next(k for k in ("times", "count", "until") if getattr(source, k) is not None)
            raise NoAnswer(f"the arrivals end (they have '{key}:'), so there is no steady state")
    if model.processes:
        raise NoAnswer("no exact method covers processes of your own")
    if feature := next(_uncovered_in_arrivals(model, also), None):
        raise NoAnswer(f"no exact method covers {feature}")
    for phase, stages in zip(model.phases, network(model).stages, strict=True):
        if not stages:
            raise not_covered("a phase that no job reaches", f"phase {quote(phase.name)}")
        if feature := next(_uncovered_in_phase(phase, also), None):
            raise not_covered(feature, f"phase {quote(phase.name)}")
    if formulas := steering(model):
        raise NoAnswer(
            f"no exact method covers formulas and rules, such as {quote(formulas[0].text)}"
        )
    for at in (stream.at for stream in model.streams if stream.at):
        if at.to_all or (at.depends_on_state and len(at.targets) > 1):
            raise NoAnswer(
                "no exact method covers arrivals whose 'at:' chooses other than by shares"
            )


def not_covered(feature: str, label: str) -> NoAnswer:
    """The error which says that no method covers a feature of the phase with this label."""
    return NoAnswer(f"no exact method covers {feature}, as in {label}")


def _uncovered_in_arrivals(model: Model, also: Collection[str]) -> Iterator[str]:
    sources = model.arrivals
    used = set(model.features).difference(also)
    yield from (words for feature, words in _OF_THE_MODEL.items() if feature in used)
    if any(source.is_mixed and source.mix and source.mix.order for source in sources):
        yield "types that come in a fixed sequence"
    if any(source.is_mixed and source.population for source in sources):
        yield "a mix of types in a closed loop ('population:')"
    if any(source.schedule for source in sources):
        yield "arrival rates that change through a period"
    if any(source.batch and source.batch.expected != 1 for source in sources):
        yield "arrivals in batches"
    if model.has_priorities:
        yield "types with different priorities"
    if len(sources) > 1 and any(source.population for source in sources):
        yield "a closed loop ('population:') beside other types of job"


def _uncovered_in_phase(phase: Phase, also: Collection[str]) -> Iterator[str]:
    for key in phase.features:
        if key not in (*_UNDERSTOOD, *_REFUSED_BY_THEIR_TEXT, *also):
            yield _in_words(phase, key)
    treatments = phase.treatments.values()
    if len(phase.routines) > 1 or any(
        treatment.visit.split or treatment.visit.becomes for treatment in treatments
    ):
        yield _in_words(phase, "by_type.work")
    if any(
        treatment.next and treatment.next.to_all and treatment.where[0] == "types"
        for treatment in treatments
    ):
        yield _in_words(phase, "next.all")
    for route in phase.routes():
        if route.depends_on_state and not route.rules and len(route.targets) > 1:
            yield "routing to the shortest queue" if route.shortest else "routing by a function"


def _in_words(phase: Phase, feature: str) -> str:
    if feature == "breakdowns.causes":
        crew = "repairs by a crew in a model that is more than one plain saturated phase"
        return beyond_one_resumed_cause(phase) or crew
    if feature == "channels":
        return "a phase with no channels"
    if feature == "next.all":
        return "sending a copy to several phases ('next: {all: ...}')"
    if feature == "next.ends":
        return "routes that lose or scrap jobs, except in an open network of plain phases"
    if feature == "by_channel.types":
        return "channels that are kept for some types"
    if feature == "by_type.work":
        return "steps, units, splits or changes of type that differ by type"
    key = feature.partition(".")[0]
    return f"{_WORDS[key]} ('{key}:')" if key in _WORDS else f"'{key}:'"


def beyond_one_resumed_cause(phase: Phase) -> str | None:
    """Says how a phase's breakdowns go beyond one timed cause after which the job resumes."""
    cause, *others = phase.causes
    if others:
        return "several causes of breakdowns"
    if cause.clock == "jobs":
        return "stops after so many jobs ('clock: jobs')"
    return None if cause.job == "resume" else f"breakdowns with 'job: {cause.job}'"
