"""What the keys of a phase, a stream of arrivals, a type or a resource say, in words."""

import math
from collections.abc import Callable, Iterable
from typing import Any

from simmodels.errors import listing
from simmodels.model.distributions.base import Distribution
from simmodels.model.line.arrivals import Mix
from simmodels.model.line.breakdowns import Breakdowns
from simmodels.model.line.groups import Batch, Split
from simmodels.model.line.routes import Route
from simmodels.model.line.schedules import RateSchedule, Shifts
from simmodels.model.sections import Section
from simmodels.output.tables.logic import describe_choice
from simmodels.output.workbook.amounts import (
    amounts_in_words,
    law_in_words,
    rate_in_words,
    schedule_in_words,
    time_in_words,
)
from simmodels.wording.figures import formula_text, percent, plural

TOLD_ELSEWHERE = ("name", "channels", "queue", "units", "start", "capacity", "at")
CHOICES = {
    ("when_full", "lose"): "a job that finds it full is lost",
    ("discipline", "lifo"): "the last job in is served first",
    ("discipline", "random"): "jobs are served in random order",
    ("discipline", "shortest"): "the shortest job is served first",
    ("discipline", "same_type"): "jobs of the type in hand are served first",
    ("preempt", "resume"): "urgent jobs interrupt others, which resume later",
    ("preempt", "restart"): "urgent jobs interrupt others, which start again",
    ("pick", "first"): "a job takes the first free channel",
    ("order", "first_fit"): "a request may pass earlier ones that do not fit",
}
_CLOCKS = {"busy": "working time", "calendar": "time", "jobs": "jobs"}
_AT_A_STOP = {
    "resume": "",
    "pause": "; the job in hand waits",
    "restart": "; the job in hand starts again",
    "requeue": "; the job in hand goes back to the queue",
    "scrap": "; the job in hand is scrapped",
    "finish": "; the job in hand is finished first",
}


class Phrases:
    """Words for the sections of a model that has this unit of time."""

    def __init__(self, time_unit: str | None) -> None:
        self.time_unit = time_unit
        self.by_key = self._of_work() | self._of_phases() | self._of_jobs()

    def of(self, section: Section, first: Iterable[str] = ("service", "steps")) -> list[str]:
        """A phrase for each key that is not at its default. These keys come first."""
        fields = type(section).model_fields
        found = []
        for key in dict.fromkeys((*first, *fields)):
            if key not in fields or key in TOLD_ELSEWHERE:
                continue
            value = getattr(section, key)
            if value != fields[key].default:
                found.append(self.by_key[key](value) if key in self.by_key else CHOICES[key, value])
        return found

    def _in_a_line(self, section: Section) -> str:
        return ", ".join(self.of(section))

    def _time(self, value: Any) -> str:
        return time_in_words(value, self.time_unit)

    def _law(self, law: Distribution) -> str:
        return law_in_words(law, self.time_unit)

    def _of_work(self) -> dict[str, Callable[[Any], str]]:
        return {
            "service": self._law,
            "steps": self._steps,
            "speed": lambda speed: f"speed {percent(float(speed))}, which divides the times",
            "takes": lambda amounts: f"takes {amounts_in_words(amounts)}",
            "needs": lambda amounts: f"needs {amounts_in_words(amounts)}",
            "gives": lambda amounts: f"gives {amounts_in_words(amounts)}",
            "priority": lambda priority: f"priority {priority} (lower goes first)",
            "setup": lambda setup: f"setup when the type changes: {self._in_a_line(setup)}",
            "between": self._changeovers,
            "cleanup": lambda cleanup: f"cleanup after each job: {self._in_a_line(cleanup)}",
        }

    def _of_phases(self) -> dict[str, Callable[[Any], str]]:
        return {
            "wait_target": lambda target: f"a wait of up to {self._time(target)} is on time",
            "next": lambda route: f"next: {route_in_words(route)}",
            "patience": lambda law: f"a job gives up after {self._law(law)}",
            "when_impatient": lambda route: f"after giving up: {route_in_words(route)}",
            "becomes": lambda becomes: f"new type: {describe_choice(becomes)}",
            "by_type": lambda types: self._each((f"for {n}", own) for n, own in types.items()),
            "by_channel": lambda channels: self._each(
                (f"channel {k}", own) for k, own in enumerate(channels, 1)
            ),
            "types": lambda types: f"only for {listing(types)}",
            "breakdowns": lambda causes: "\n".join(map(self._stops, causes)),
            "shifts": self._shifts,
            "open_when": lambda condition: f"opens when {formula_text(condition)}",
            "close_when": lambda condition: f"closes when {formula_text(condition)}",
            "batch": self._batch,
            "split": _split,
            "join": lambda _: "the copies of a job wait for each other, and enter as one",
        }

    def _of_jobs(self) -> dict[str, Callable[[Any], str]]:
        return {
            "mix": _mix,
            "interval": lambda law: f"one every {self._law(law)}",
            "rate": self._rate,
            "times": lambda times: (
                f"at {plural(len(times), 'listed time')}"
                + (f" from {times.file.name}" if times.file else "")
            ),
            "saturated": lambda _: "there is always a job to start",
            "population": lambda count: f"a closed loop of {plural(count, 'job')}",
            "attributes": lambda laws: "\n".join(
                f"{name}: {law_in_words(law, None)}" for name, law in laws.items()
            ),
            "first": lambda time: f"the first comes at {self._time(time)}",
            "count": lambda count: f"no more than {plural(count, 'job')}",
            "until": lambda time: f"none after {self._time(time)}",
            "route": self._route,
            "counted": lambda _: "left out of the whole line's figures",
            "time_target": lambda target: f"a lead time of up to {self._time(target)} is on time",
        }

    def _each(self, sections: Iterable[tuple[str, Section]]) -> str:
        return "\n".join(f"{who}: {self._in_a_line(own) or 'as usual'}" for who, own in sections)

    def _steps(self, steps: Any) -> str:
        return "\n".join(
            f"{step.name or f'step {k}'}: {self._in_a_line(step) or 'no time'}"
            for k, step in enumerate(steps, 1)
        )

    def _route(self, operations: Any) -> str:
        details = map(self._in_a_line, operations)
        pairs = zip(operations, details, strict=True)
        return " → ".join(f"{own.at} [{words}]" if words else own.at for own, words in pairs)

    def _changeovers(self, between: Any) -> str:
        return ", ".join(
            f"from {before} to {after} {self._law(law)}"
            for before, laws in between.items()
            for after, law in laws.items()
        )

    def _stops(self, cause: Breakdowns) -> str:
        uptime = law_in_words(cause.uptime, None if cause.clock == "jobs" else self.time_unit)
        text = f"{_CLOCKS[cause.clock]} between stops: {uptime}; a stop lasts "
        text += self._law(cause.repair)
        text += f" and needs {amounts_in_words(cause.needs)}" if cause.needs else ""
        text += f" at priority {cause.priority}" if cause.priority else ""
        return text + _AT_A_STOP[cause.job]

    def _shifts(self, shifts: Shifts) -> str:
        def on(count: float) -> str:
            return "all" if count == math.inf else f"{count:,}" if count else "none"

        return (
            f"on shift: {schedule_in_words(shifts, self.time_unit, on)}{_AT_A_STOP[shifts.at_end]}"
        )

    def _rate(self, rate: Any) -> str:
        def write(value: Any) -> str:
            is_steady = not isinstance(rate, RateSchedule)
            return rate_in_words(value, self.time_unit, is_steady) if value else "none"

        if isinstance(rate, RateSchedule):
            return f"at random: {schedule_in_words(rate, self.time_unit, write)}"
        return f"{write(rate)} on average, at random"

    def _batch(self, batch: Batch | Distribution) -> str:
        if isinstance(batch, Distribution):
            return f"jobs that come together: {law_in_words(batch, None)}"
        sizes = f"{batch.fewest:,} to " if batch.fewest < batch.size else ""
        text = f"works on batches of {sizes}{batch.size:,}"
        text += " of one type" if batch.same_type else ""
        if batch.wait is not None:
            text += f", and waits up to {self._time(batch.wait)} for a full one"
        return text + ("; a batch goes on as one job" if batch.combine else "")


def route_in_words(route: Route) -> str:
    """Where jobs go."""
    return f"a copy each to {listing(route.targets)}" if route.to_all else describe_choice(route)


def _split(split: Split) -> str:
    return f"a job goes on as {split.into:,} {'separate jobs' if split.separate else 'copies'}"


def _mix(mix: Mix) -> str:
    if len(mix.names) == 1:
        return ""  # the row is named after it
    shares = listing([f"{percent(s)} {n}" for n, s in zip(mix.names, mix.shares, strict=True)])
    return f"{shares}, in a fixed order" if mix.order else shares
