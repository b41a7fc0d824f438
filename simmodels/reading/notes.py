"""An account of the rows of a data file that were left out, moved or doubted."""

from collections.abc import Iterable
from pathlib import Path

from simmodels.errors import quote

_MOST_LINES_NAMED = 10


class Notes:
    """Gathers line numbers by what there is to say about them."""

    def __init__(self) -> None:
        self.lines: dict[tuple[str, str], list[int]] = {}
        self.examples: dict[str, str] = {}

    def add(self, action: str, lines: Iterable[int], reason: str, example: str = "") -> None:
        """Records what was done with some lines, such as "left out", and why."""
        if numbers := list(map(int, lines)):
            self.lines.setdefault((action, reason), []).extend(numbers)
            self.examples.setdefault(reason, f" ({quote(example)})" if example else "")

    def sentences(self, file: Path | None = None) -> list[str]:
        """One for each action and reason, after the name of the file if that is given."""
        name = f"{file.name}: " if file else ""
        return [
            f"{name}{action} {_name(sorted(set(lines)))}: {reason}{self.examples[reason]}"
            for (action, reason), lines in self.lines.items()
        ]


def _name(lines: list[int]) -> str:
    named = ", ".join(map(str, lines[:_MOST_LINES_NAMED]))
    if len(lines) > _MOST_LINES_NAMED:
        named += f" and {len(lines) - _MOST_LINES_NAMED:,} more"
    return f"line {named}" if len(lines) == 1 else f"lines {named}"
