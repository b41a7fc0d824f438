"""The errors that users meet. Each has a message that needs no traceback."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Problem:
    """One mistake in the input, with where it was found."""

    message: str
    file: str | None = None
    line: int | None = None
    setting: str | None = None

    def __str__(self) -> str:
        place = f"{self.file}, line {self.line}" if self.line else self.file
        return ": ".join(part for part in (place, self.setting, self.message) if part)


class ModelError(ValueError):
    """The input is bad. `problems` holds every mistake that was found."""

    def __init__(self, *problems: Problem | str) -> None:
        super().__init__(*problems)
        self.problems = tuple(Problem(p) if isinstance(p, str) else p for p in problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class Clash(ModelError):
    """Each value of a model could be right, but they do not fit together."""


class TooManyDesigns(ModelError):
    """There are more designs than can be tried one by one."""


class NotWritten(ModelError):
    """The work is done, but a file could not be written.

    `kept` is where its contents are instead, if anywhere. From `simulate`, `result` is the result.
    """

    def __init__(self, path: Path, reason: str, kept: Path | None = None) -> None:
        rescue = f"; its contents are in {kept}" if kept else ""
        super().__init__(Problem(f"cannot be written: {reason}{rescue}", str(path)))
        self.args = (path, reason, kept)  # from which pickle makes a copy
        self.reason = reason
        self.kept = kept
        self.result: Any = None


class NoAnswer(RuntimeError):
    """The input is valid, but the question has no answer."""


class Deadlock(NoAnswer):
    """Jobs are blocked in a way that no future event can release."""


class SearchStopped(KeyboardInterrupt):
    """Ctrl-C ended a search or a comparison. `best` has the settings of the best so far."""

    def __init__(self, message: str, best: dict[str, Any]) -> None:
        super().__init__(message, best)
        self.best = best

    def __str__(self) -> str:
        return str(self.args[0])


def quote(text: object) -> str:
    """The user's text for a message, on one short line."""
    shown = " ".join(str(text).split())
    return f"'{shown[:57]}...'" if len(shown) > 60 else f"'{shown}'"


def listing(parts: Sequence[str]) -> str:
    """The parts as a list in words, as `a, b and c`."""
    return " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))


def suggest(word: str, choices: Iterable[str]) -> str:
    """Advice for a word that is none of the choices: the nearest one, or a list of them."""
    known = {choice.casefold(): choice for choice in choices}
    if close := get_close_matches(word[:100].casefold(), known, n=1, cutoff=0.7):
        return f"did you mean '{known[close[0]]}'?"
    listed = list(known.values())
    if not listed:
        return "there are none"
    return "use one of " + ", ".join(listed[:24]) + (", ..." if len(listed) > 24 else "")
