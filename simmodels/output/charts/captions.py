"""The words in the diagram of the line."""

import textwrap
from collections.abc import Iterator

from simmodels.errors import listing
from simmodels.model.fields import UNLIMITED
from simmodels.model.line.amounts import mean_amount
from simmodels.model.line.phase import Phase
from simmodels.model.line.steps import VERBS
from simmodels.model.model import Model
from simmodels.output.charts.style import short
from simmodels.studies.estimates.wording import number, plural
from simmodels.studies.results import RunResult, mean_of

_WIDTH = 48  # of a box, in letters
_MOST_NOTES = 3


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
        return f"{mean_of(result, f'{phase.name}.busy_share'):.0%} working"
    at_work = mean_of(result, f"{phase.name}.busy_mean")
    waiting = mean_of(result, f"{phase.name}.queue_mean")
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
    if phase.join:
        yield "joins the copies"
    if batch := phase.batch:
        sizes = f"{batch.fewest} to {batch.size}" if batch.fewest < batch.size else batch.size
        yield f"batches of {sizes}" + (", made into one" if batch.combine else "")
    for verb in VERBS:
        if units := _units(phase, verb):
            yield f"{verb} {listing(units)}"
    if phase.split:
        yield f"splits into {phase.split.into} {'jobs' if phase.split.separate else 'copies'}"
    if len(phase.steps) > 1:
        yield plural(len(phase.steps), "step")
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
            count = number(mean_amount(amount), 3)
            about = "" if isinstance(amount, int) else "about "
            found.append(name if amount == 1 else f"{about}{count} {name}")
    return list(dict.fromkeys(found))


def mix(model: Model) -> str:
    """The types of job, with their shares if they all come in one stream."""
    first, *others = model.streams
    if first.mix and first.is_mixed and not others:
        shares = zip(first.mix.names, first.mix.shares, strict=True)
        return short(", ".join(f"{share:.0%} {name}" for name, share in shares), _WIDTH)
    return short(listing(model.types), _WIDTH) if len(model.types) > 1 else ""
