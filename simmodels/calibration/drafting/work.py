"""The work at a drafted phase and the ways on from it, by type and by visit where they differ."""

from typing import TYPE_CHECKING

from simmodels.calibration.drafting.times import choices_differ, law_of, times_differ
from simmodels.calibration.drafting.writing import Lines, Route, flow, rules, setting, shares
from simmodels.calibration.measuring.stations import FEW
from simmodels.wording.figures import plural

if TYPE_CHECKING:
    import pandas as pd

_MOST_VISITS_TOLD_APART = 4


def work_lines(visits: "pd.DataFrame", work: "pd.Series[float]", is_alone: bool) -> Lines:
    """The keys `service`, `next` and `by_type`.

    `visit` numbers a job's visits to this phase. It is NaN if the log may lack the earlier ones.
    """
    done = visits.loc[work.index].assign(time=work)
    moves = visits[visits.is_move]
    by_type: dict[str, Lines] = {}
    lines: Lines = []
    if done.empty:
        lines += setting("service", 0, 4, "no visit here was finished; put in the real time")
    elif not done.time.any():
        lines += setting("service", 0, 4, plural(len(done), "visit"))
    elif times_differ(done.time, done.type):
        lines += _pooled_service(done, 4)
        for kind, of_type in done.groupby("type", observed=True):
            by_type[str(kind)] = [*_service(of_type, 8)]
    else:
        lines += _service(done, 4)
    way = shares(moves.to) if len(moves) else "exit"
    if len(moves) and choices_differ(moves.to, moves.type):
        lines.append(Route("next", [way], 4))
        for kind, of_type in moves.groupby("type", observed=True):
            by_type.setdefault(str(kind), []).append(_next(of_type, 8))
    elif not is_alone or way != "exit":
        lines.append(_next(moves, 4) if len(moves) else Route("next", [way], 4))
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
    laws = [law_of(of_round.to_numpy(), "visit") for _, of_round in done.time.groupby(rounds)]
    return rules("service", list(laws), indent)


def _next(moves: "pd.DataFrame", indent: int) -> Route:
    rounds = _rounds(moves)
    ways = [of_round for _, of_round in moves.to.groupby(rounds)]
    # The last rule holds for all later visits, so it must let jobs get away.
    if not choices_differ(moves.to, rounds) or moves.comes_back[rounds == rounds.max()].all():
        return Route("next", [shares(moves.to)], indent)
    return Route("next", [shares(way) for way in ways], indent)


def _rounds(visits: "pd.DataFrame") -> "pd.Series[float]":
    """The number of each visit, with the later ones as one where they are few."""
    last = 1
    while last < _MOST_VISITS_TOLD_APART:
        if min((visits.visit == last).sum(), (visits.visit > last).sum()) < FEW:
            break
        last += 1
    return visits.visit.clip(upper=last)
