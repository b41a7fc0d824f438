"""An account of the rows of a data file that were left out, moved or doubted."""

from collections.abc import Iterable
from pathlib import Path

from simmodels.errors import quote

_MOST_LINES_NAMED = 10


class Notes:
    """Collects sentences such as "log.csv: left out lines 3, 8: an empty cell"."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.sentences: tuple[str, ...] = ()

    def add(self, action: str, lines: Iterable[int], reason: str, example: str = "") -> None:
        """Says what was done with these lines, if there are any, and why."""
        if not (numbers := sorted(set(lines))):
            return
        named = "s" * (len(numbers) > 1) + " " + ", ".join(map(str, numbers[:_MOST_LINES_NAMED]))
        if len(numbers) > _MOST_LINES_NAMED:
            named += f" and {len(numbers) - _MOST_LINES_NAMED:,} more"
        shown = f" ({quote(example)})" if example else ""
        self.sentences += (f"{self.file.name}: {action} line{named}: {reason}{shown}",)

    def require_rows(self, good: int, faults: int = 0) -> None:
        """Refuses a file with no good rows, or with fewer than it has faults."""
        if good < max(faults, 1):
            raise ValueError("; ".join(["too few rows can be used", *self.sentences]))
