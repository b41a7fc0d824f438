"""The words in the diagram of the line."""

import textwrap
from collections.abc import Iterator

from simmodels.errors import listing
from simmodels.model.fields import UNLIMITED
from simmodels.model.formulas.formula import Formula
from simmodels.model.line.amounts import mean_amount
from simmodels.model.line.phase import Phase
from simmodels.model.line.services import ByFormula, ByRules, without_speed
from simmodels.model.line.steps import VERBS
from simmodels.model.model import Model
from simmodels.output.tables.logic import describe_gate
from simmodels.studies.results import RunResult
from simmodels.text.units import Unit
from simmodels.wording.figures import (
    counted,
    fitting_unit,
    formula_text,
    number,
    plural,
    short,
    type_label,
    unit_words,
)

_WIDTH = 48  # of a box, in letters
_MOST_NOTES = 3


def _flow_unit(result: RunResult) -> Unit:
    """The unit of the rates of jobs, and the factor to it from a count in the window.

    A run of a fixed set of jobs, or with no unit of time, keeps its counts.
    """
    model = result.model
    duration = result.mean("duration")
    if not (model.time_unit and duration and model.run.duration):
        return Unit("", 1)
    unit = fitting_unit(model, "throughput", [result.metrics.get("throughput")])
    return Unit(unit.name, unit.factor / duration)


def arrivals(result: RunResult) -> str:
    """How many jobs come, and the share that is lost."""
    unit = _flow_unit(result)
    words = counted(result.mean("arrived") * unit.factor, "job arrives", "jobs arrive")
    lost = result.mean("loss_share")
    return words + unit_words(unit) + (f", {lost:.1%} are lost" if lost else "")


def departures(result: RunResult) -> str:
    """How many jobs are served, scrapped and joined."""
    unit = _flow_unit(result)
    words = counted(result.mean("served") * unit.factor, "is served", "are served")
    words += unit_words(unit)
    for fate in ("scrapped", "joined"):
        if jobs := result.mean(fate):
            words += f", {number(jobs * unit.factor, 3)} {fate}"
    return words


def equipment(model: Model, k: int) -> str:
    """A phase's channels and waiting places."""
    phase = model.phases[k]
    if not phase.has_queue:
        return "a pure delay"
    channels = "unlimited channels" if phase.is_delay else plural(int(phase.channels), "channel")
    places = model.places(k)
    room = "unlimited queue" if places == UNLIMITED else plural(int(places), "waiting place")
    return f"{channels}, {room}"


def activity(result: RunResult, k: int) -> str:
    """How busy a phase is. Unlimited channels have no share, so they show mean numbers of jobs."""
    phase = result.model.phases[k]
    if not phase.is_delay:
        return f"{result.mean(f'{phase.name}.busy_share'):.0%} working"
    at_work = result.mean(f"{phase.name}.busy_mean")
    waiting = result.mean(f"{phase.name}.queue_mean")
    counts = {"waiting": waiting, "at work": at_work}
    return ", ".join(f"{number(mean, 2)} {words}" for words, mean in counts.items() if mean)


def crews(phase: Phase) -> list[str]:
    """The resources that its repairs need."""
    return list(dict.fromkeys(name for cause in phase.causes for name in cause.needs))


def notes(phase: Phase) -> list[str]:
    """A few lines on what happens at a phase besides plain service."""
    text = "; ".join(_facts(phase))
    lines = textwrap.wrap(text, _WIDTH, max_lines=_MOST_NOTES, placeholder=" …")
    return [short(line, _WIDTH) for line in lines]  # some scripts have wide letters


def _facts(phase: Phase) -> Iterator[str]:
    if phase.gate:
        yield describe_gate(phase.gate)
    elif gated := sum(bool(own.gate) for own in phase.by_channel):
        yield f"{plural(gated, 'channel')} on call"
    if phase.has_skills:
        yield "channels kept for some types"
    laws = {type(without_speed(law)[0]) for law in phase.step_laws()}
    if laws & {ByFormula, ByRules}:
        yield "time by rule" if ByRules in laws else "time by formula"
    if phase.join:
        yield "joins the copies"
    if batch := phase.batch:
        sizes = f"{batch.fewest} to {batch.size}" if batch.fewest < batch.size else batch.size
        yield f"batches of {sizes}" + (", made into one" if batch.combine else "")
    for verb in VERBS:
        if units := _units(phase, verb):
            yield f"{verb} {listing(units)}"
    treatments = phase.treatments.values()
    splits = (own.visit.split for own in treatments if own.visit.split)
    if pieces := dict.fromkeys(f"{s.into} {'jobs' if s.separate else 'copies'}" for s in splits):
        yield f"splits into {' or '.join(pieces)}"
    if types := dict.fromkeys(
        n for own in treatments if own.visit.becomes for n in own.visit.becomes.names
    ):
        yield f"jobs may become {' or '.join(types)}"
    steps = {len(own.work) for own in treatments}
    if max(steps) > 1:
        yield ("up to " if len(steps) > 1 else "") + plural(max(steps), "step")
    if phase.setup:
        yield "setups"
    if phase.cleanup:
        yield "cleanup"
    if names := crews(phase):
        yield f"repairs need {listing(names)}"


def _units(phase: Phase, verb: str) -> list[str]:
    """What any of its steps takes, needs or gives, with the amount unless that is 1."""
    found = []
    for step in phase.all_steps.values():
        for name, amount in getattr(step, verb).items():
            if isinstance(amount, Formula):
                found.append(f"{name} ({formula_text(amount)})")
                continue
            count = number(mean_amount(amount), 3)
            about = "" if isinstance(amount, int) else "about "
            found.append(name if amount == 1 else f"{about}{count} {name}")
    return list(dict.fromkeys(found))


def mix(model: Model) -> str:
    """The types of job, with their shares if they all come in one stream."""
    first, *others = model.streams
    if first.mix and first.is_mixed and not others:
        shares = zip(first.mix.names, first.mix.shares, strict=True)
        return short(
            ", ".join(f"{share:.0%} {type_label(model, name)}" for name, share in shares), _WIDTH
        )
    names = [type_label(model, name) for name in model.types]
    return short(listing(names), _WIDTH) if len(model.types) > 1 else ""
