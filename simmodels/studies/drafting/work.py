"""A phase's times and its way on, by type or by the number of the visit where these differ."""

from typing import TYPE_CHECKING, Any

from simmodels.studies.drafting.times import FEW, choices_differ, law_of, times_differ
from simmodels.studies.drafting.writing import comment, flow, setting, shares

if TYPE_CHECKING:
    import pandas as pd

_MOST_VISITS_TOLD_APART = 4


def work_lines(visits: "pd.DataFrame", is_alone: bool) -> list[str]:
    """The keys `service`, `next` and `by_type`.

    `visit` numbers a job's visits to this phase. It is NaN if the log may lack the earlier ones.
    """
    done = visits.assign(time=visits.end - visits.start)[visits.end.notna()]
    moves = visits[visits.is_move]
    by_type: dict[str, list[str]] = {}
    if done.empty:
        lines = setting("service", 0, 4, "no visit here was finished; put in the real time")
    elif times_differ(done.time, done.type):
        lines = _pooled_service(done, 4)
        for kind, own in done.groupby("type", observed=True):
            by_type[str(kind)] = _service(own, 8)
    else:
        lines = _service(done, 4)
    way = shares(moves.to) if len(moves) else "exit"
    if len(moves) and choices_differ(moves.to, moves.type):
        lines += setting("next", way, 4)
        for kind, own in moves.groupby("type", observed=True):
            by_type.setdefault(str(kind), []).extend(_next(own, 8))
    elif not is_alone or way != "exit":
        lines += _next(moves, 4) if len(moves) else setting("next", way, 4)
    if by_type:
        lines.append("    by_type:")
    for kind, keys in by_type.items():
        lines += [f"      {flow(kind)}:", *keys]
    return lines


def _pooled_service(done: "pd.DataFrame", indent: int) -> list[str]:
    value, remark = law_of(done.time.to_numpy(), "visit")
    return setting("service", value, indent, remark)


def _service(done: "pd.DataFrame", indent: int) -> list[str]:
    rounds = _rounds(done)
    if not times_differ(done.time, rounds):
        return _pooled_service(done, indent)
    laws = [law_of(own.to_numpy(), "visit") for _, own in done.time.groupby(rounds)]
    return _rules("service", list(laws), indent)


def _next(moves: "pd.DataFrame", indent: int) -> list[str]:
    rounds = _rounds(moves)
    ways = [own for _, own in moves.to.groupby(rounds)]
    # The last rule holds for all later visits, so it must let jobs get away.
    if not choices_differ(moves.to, rounds) or moves.comes_back[rounds == rounds.max()].all():
        return setting("next", shares(moves.to), indent)
    return _rules("next", [(shares(own), "") for own in ways], indent)


def _rounds(visits: "pd.DataFrame") -> "pd.Series[float]":
    """The number of each visit, with the later ones as one where they are few."""
    last = 1
    while last < _MOST_VISITS_TOLD_APART:
        if min((visits.visit == last).sum(), (visits.visit > last).sum()) < FEW:
            break
        last += 1
    return visits.visit.clip(upper=last)


def _rules(key: str, choices: list[tuple[Any, str]], indent: int) -> list[str]:
    """A rule for a job's first visit, one for its second, and so on; each with its remark."""
    lines = [f"{' ' * indent}{key}:  # it depends on how often the job has been here"]
    for visit, (choice, remark) in enumerate(choices, 1):
        rule = f"if: job.visit == {visit}, then:" if visit < len(choices) else "else:"
        lines += comment(remark, indent + 2)
        lines.append(f"{' ' * indent}  - {{{rule} {flow(choice)}}}")
    return lines
