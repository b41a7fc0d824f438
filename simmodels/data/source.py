"""Says what to take from a data file."""

from pathlib import Path
from typing import NamedTuple

Conditions = tuple[tuple[str, tuple[str, ...]], ...]  # each column, and the values that it may have


class Source(NamedTuple):
    """A data file, and the keys that say what to take from it."""

    file: Path
    sheet: str | None = None
    encoding: str | None = None
    column: str | None = None
    unit: str | None = None
    start: str | None = None
    end: str | None = None
    gaps: str | None = None
    date: str | None = None
    format: str | None = None
    where: Conditions = ()
    within: str | None = None
    by: str | None = None
    is_log: bool = False  # the column holds times of arrival
    for_rates: bool = False  # so it matters when the log was being kept
    content: bytes | None = None  # of the file, once it has been read

    @property
    def has_stamps(self) -> bool:
        """Whether the cells are moments, and not lengths of time."""
        return bool(self.start or self.gaps or self.is_log)

    @property
    def wanted(self) -> list[str | None]:
        """The columns that hold the times."""
        return [self.start, self.end] if self.start else [self.gaps or self.column]

    @property
    def dates(self) -> list[str] | None:
        """The columns that hold the day, or None if they are to be found."""
        if not self.has_stamps or (self.date or "").casefold() == "none":
            return []
        return self.date.split(",", len(self.wanted) - 1) if self.date else None

    @property
    def keys(self) -> list[str]:
        """The columns by which rows are selected or grouped."""
        names = [*(name for name, _ in self.where), self.within, self.by]
        return list(dict.fromkeys(filter(None, names)))
