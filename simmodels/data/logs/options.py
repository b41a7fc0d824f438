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


class LogOptions(NamedTuple):
    """The columns of a log, each by its heading or its number from 1, and how to read them."""

    job: str | None = None
    phase: str | None = None
    start: str | None = None
    end: str | None = None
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
        """The column for each role, stamps first. Those of our own log need not be named."""
        roles = ("start", "end", "arrived", "time", "job", "phase", "type", "channel", "event")
        named = {role: name for role in roles if (name := getattr(self, role))}
        headings = list(headings)
        known = {heading.strip().casefold() for heading in headings}
        if known >= set(_OWN_COLUMNS.values()):
            return _OWN_COLUMNS | ({"type": "type"} if "type" in known else {}) | named
        if self.time or self.event:
            if self.start or self.end:
                raise ValueError("give --start and --end, or --time and --event, but not both")
            if not (self.time and self.event and self.job):
                raise ValueError("a log with a row for each event needs --job, --time and --event")
        elif not (self.start and self.end):
            raise ValueError(self._ask_for_stamps(headings))
        if self.phase and not self.job:
            raise ValueError("--phase needs --job, the column that tells whose visit a row is")
        return named

    def _ask_for_stamps(self, cells: list[str]) -> str:
        if self.arrived and self.end:
            return (
                "with no --start, the log cannot tell waiting from work. If it has the length of "
                "the work, add a column with the end less that length"
            )
        advice = "name the columns of a visit's --start and --end, or --time and --event if each "
        words = [cell.strip() for cell in takewhile(lambda cell: not has_value(cell), cells)]
        found = listing([quote(word) for word in dict.fromkeys(words) if word][:_MOST_LISTED])
        return advice + "has a row of its own" + (f". It has {found}" if found else "")
