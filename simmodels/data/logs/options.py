"""Which column of an event log holds what."""

from collections.abc import Iterable, Mapping
from itertools import takewhile
from typing import Any, NamedTuple

from simmodels.data.cells import has_value
from simmodels.data.logs.pairing import JOB_NAMES
from simmodels.data.selection import read_conditions
from simmodels.data.source import Conditions
from simmodels.errors import ModelError, listing, quote, suggest
from simmodels.text.quantities import read_unit

STAMP_ROLES = ("start", "end", "arrived", "time", "left")
_MOST_LISTED = 20
_OWN_COLUMNS = {  # of the log that `run --log` writes
    "start": "started",
    "end": "finished",
    "arrived": "entered",
    "left": "left",
    "job": "job",
    "phase": "phase",
    "channel": "channel",
    "replication": "replication",
    "outcome": "outcome",
}
_XES_COLUMNS = {  # tables that are exported from such logs have them too
    "time": "time:timestamp",
    "job": "case:concept:name",
    "phase": "concept:name",
    "channel": "org:resource",
    "event": "lifecycle:transition",
    "start": "start_timestamp",
}
_ROLES = ("start", "end", "arrived", "time", "duration", "job", "phase", "type", "channel", "event")


class LogOptions(NamedTuple):
    """The columns of a log, each by its heading or its number from 1, and how to read them."""

    job: str | None = None
    phase: str | None = None
    start: str | None = None
    end: str | None = None
    duration: str | None = None
    arrived: str | None = None
    type: str | None = None
    channel: str | None = None
    time: str | None = None
    event: str | None = None
    date: str | None = None
    stamp_format: str | None = None
    sheet: str | None = None
    unit: str | None = None
    encoding: str | None = None
    job_names: str | None = None
    where: Conditions = ()

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "LogOptions":
        """Checks the options that a user gave."""
        for key in given:
            if key not in cls._fields:
                raise ModelError(f"there is no option {quote(key)}; {suggest(key, cls._fields)}")
        texts: dict[str, Any] = {
            key: str(value) for key, value in given.items() if value is not None
        }
        if texts.setdefault("job_names", "").casefold() not in ("", *JOB_NAMES):
            raise ModelError(f"job_names: {suggest(texts['job_names'], JOB_NAMES)}")
        texts["job_names"] = texts["job_names"].casefold()
        texts["where"] = read_conditions(given.get("where") or ())
        if "unit" in texts:
            try:
                texts["unit"] = read_unit(texts["unit"])
            except ValueError as error:
                raise ModelError(f"unit: {error}") from None
        return cls(**texts)

    def columns(self, headings: Iterable[str]) -> dict[str, str]:
        """The column for each role, stamps first. Our own and those of XES need not be named."""
        named = {role: name for role in _ROLES if (name := getattr(self, role))}
        headings = list(headings)
        known = {heading.strip().casefold() for heading in headings}
        if known >= set(_OWN_COLUMNS.values()):
            return _OWN_COLUMNS | ({"type": "type"} if "type" in known else {}) | named
        named = self._of_xes(known) | named
        of_a_visit = len(named.keys() & {"start", "end", "duration"})
        if "time" in named or "event" in named:
            if of_a_visit:
                raise ValueError(
                    "--time is for rows with one stamp; with two, give --start instead"
                )
            if not named.keys() >= {"time", "job"}:
                raise ValueError("a log with a row for each event needs --job and --time")
        elif of_a_visit > 2:
            raise ValueError("give two of --start, --end and --duration, not all three")
        elif of_a_visit < 2:
            raise ValueError(self._ask_for_stamps(headings))
        if "phase" in named and "job" not in named:
            raise ValueError("--phase needs --job, the column that tells whose visit a row is")
        return {role: named[role] for role in _ROLES if role in named}

    def _of_xes(self, known: set[str]) -> dict[str, str]:
        """The standard columns that the log has."""
        found = {role: name for role, name in _XES_COLUMNS.items() if name in known}
        if "time" not in found:
            return {}
        if self.time:
            found.pop("start", None)
        elif "start" in found or self.start or self.end or self.duration:  # a row is a whole visit
            found.pop("event", None)
            stamp = found.pop("time")
            given = [found.get("start") or self.start, self.end, self.duration]
            if sum(map(bool, given)) < 2:
                found["start" if self.end else "end"] = stamp
        return found

    def _ask_for_stamps(self, cells: list[str]) -> str:
        if self.arrived and self.end:
            return (
                "with no --start, the log cannot tell waiting from work. If it has the length of "
                "the work, name that with --duration"
            )
        advice = "name the columns of a visit's --start and --end (or --duration), or --time if a "
        words = [cell.strip() for cell in takewhile(lambda cell: not has_value(cell), cells)]
        found = listing([quote(word) for word in dict.fromkeys(words) if word][:_MOST_LISTED])
        return advice + "row has one stamp" + (f". It has {found}" if found else "")
