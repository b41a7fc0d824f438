"""An account of the rows of a data file that were left out: none is dropped silently."""

from simmodels.errors import quote

_MOST_LINES_NAMED = 10


class Omissions:
    def __init__(self) -> None:
        self.lines: dict[str, list[int]] = {}
        self.examples: dict[str, str] = {}

    def add(self, line: int, reason: str, example: str = "") -> None:
        if reason not in self.lines:
            self.lines[reason] = []
            self.examples[reason] = f" ({quote(example)})" if example else ""
        self.lines[reason].append(line)

    def notes(self) -> list[str]:
        return [
            f"left out {_name(sorted(set(lines)))}: {reason}{self.examples[reason]}"
            for reason, lines in self.lines.items()
        ]


def _name(lines: list[int]) -> str:
    named = ", ".join(map(str, lines[:_MOST_LINES_NAMED]))
    if len(lines) > _MOST_LINES_NAMED:
        named += f" and {len(lines) - _MOST_LINES_NAMED:,} more"
    return f"line {named}" if len(lines) == 1 else f"lines {named}"
