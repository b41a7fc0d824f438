"""An account of the rows of a data file that were left out, moved or doubted."""

from collections.abc import Iterable
from pathlib import Path

from simmodels.errors import quote

_MOST_LINES_NAMED = 10
SHEET = 10**9  # among pooled sheets, a line is its row plus this many times its sheet's number


def line_name(line: int) -> str:
    """The number of a line, with its sheet if sheets were pooled."""
    sheet, row = divmod(line, SHEET)
    return f"{row} of sheet {sheet}" if sheet else str(row)


def name_lines(lines: Iterable[int]) -> str:
    """Some lines in words, as `lines 3, 8`. Of many, only the first are named."""
    numbers = sorted(set(lines))
    named = "s" * (len(numbers) > 1) + " " + ", ".join(map(line_name, numbers[:_MOST_LINES_NAMED]))
    more = len(numbers) - _MOST_LINES_NAMED
    return f"line{named}" + (f" and {more:,} more" if more > 0 else "")


class Notes:
    """Collects sentences such as "log.csv: left out lines 3, 8: an empty cell"."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.sentences: tuple[str, ...] = ()

    def add(self, action: str, lines: Iterable[int], reason: str, example: str = "") -> None:
        """Says what was done with these lines, if there are any, and why."""
        if numbers := list(lines):
            shown = f" ({quote(example)})" if example else ""
            self.say(f"{action} {name_lines(numbers)}: {reason}{shown}")

    def say(self, sentence: str) -> None:
        """Says something about the file."""
        self.sentences += (f"{self.file.name}: {sentence}",)

    def require_rows(self, good: int, faults: int = 0) -> None:
        """Refuses a file with no good rows, or with fewer than it has faults."""
        if good < max(faults, 1):
            raise ValueError("; ".join(["too few rows can be used", *self.sentences]))


class GatheredNotes(Notes):
    """Gathers the lines of many groups of rows, so that each reason is given once."""

    def __init__(self, file: Path) -> None:
        super().__init__(file)
        self.lines: dict[tuple[str, str, str], list[int]] = {}

    def add(self, action: str, lines: Iterable[int], reason: str, example: str = "") -> None:
        self.lines.setdefault((action, reason, example), []).extend(lines)

    def pass_to(self, notes: Notes) -> None:
        """Adds all that was gathered to other notes."""
        for (action, reason, example), lines in self.lines.items():
            notes.add(action, lines, reason, example)
