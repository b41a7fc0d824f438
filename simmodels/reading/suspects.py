"""Rows that hold a time and still are no observation: summaries, stand-ins and slips of the pen."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from simmodels.reading.series import Flags, Floats
from simmodels.reading.stamps import DAY, HOUR

SUMMARY_LABEL = re.compile(
    r"\s*(?:(?:(?:grand |sub)?totals?|sum|average|avg|mean|итого|всего|сумма|среднее)(?: \w+){0,2}"
    r"|(?P<or_name>(?:min|max)(?:imum)?|median|count|sd|std?\.? ?dev|variance))\W*",
    re.I,
)
_STATISTICS: dict[str, Callable[[Floats], Any]] = {
    "min": np.min,
    "max": np.max,
    "med": np.median,
    "cou": len,
}
_ENOUGH = 8  # rows; among fewer, anything may be chance


def summaries(values: Floats, labels: dict[int, str], is_numbered: bool) -> Flags:
    """Max may be a clerk and Total a customer, so a label needs the support of other signs."""
    found = np.zeros(len(values), dtype=bool)
    plain = np.delete(np.arange(len(values)), list(labels))
    names = set()
    block = slice(0, 0)
    for row, label in labels.items():
        follows = bool(row and found[row - 1])
        block = block if follows else slice(block.start, row)
        may_be_name = bool((match := SUMMARY_LABEL.fullmatch(label)) and match["or_name"])
        signs = sum([not may_be_name, is_numbered, follows, row > plain[-1:].sum()])
        if signs == 1 and label not in names:
            signs += any(_sums_up(values[row], label, values[rows]) for rows in (block, plain))
        found[row] = signs > 1 and not (may_be_name and label in names)
        if not found[row]:
            names.add(label)
        elif row + 1 not in labels:
            block = slice(row + 1, row + 1)
    return found


def _sums_up(value: float, label: str, rows: Floats) -> bool:
    rows = rows[~np.isnan(rows)]
    if len(rows) < 2:
        return False
    if statistic := _STATISTICS.get(label[:3].casefold()):
        return bool(np.isclose(value, statistic(rows), rtol=1e-12))
    is_spread = label.casefold().startswith(("sd", "st", "var"))
    spreads = [rows.std(), rows.std(ddof=1), rows.var(), rows.var(ddof=1)]
    return bool(np.isclose(value, spreads if is_spread else [rows.sum(), rows.mean()], 0.02).any())


def ends_in_total(lengths: Floats) -> bool:
    """Whether the last value is the sum of those above it."""
    above = lengths[:-1]
    return bool(np.count_nonzero(above) >= _ENOUGH and np.isclose(above.sum(), lengths[-1]))


def stand_ins(stamps: Floats, has_date: bool) -> Flags:
    """The rows where 0:00:00 stands for "never": nothing happens near that midnight."""
    is_zero = stamps % DAY == 0 if has_date else stamps == 0
    real = stamps[~is_zero]
    if is_zero.all(axis=0).any() or len(real) < 2:
        return np.zeros(len(stamps), dtype=bool)

    def apart(steps: Floats) -> Floats:
        return np.abs(steps if has_date else (steps + DAY / 2) % DAY - DAY / 2)

    near = max(HOUR / 2, 5 * float(np.median(apart(np.diff(real)))))
    following = np.cumsum(~is_zero).reshape(stamps.shape)[is_zero]
    neighbours = real[np.clip([following - 1, following], 0, len(real) - 1)]
    is_empty = is_zero.all(axis=1) & (np.ptp(stamps, axis=1) == 0) & (stamps.shape[1] > 1)
    is_zero[is_zero.copy()] = apart(neighbours - stamps[is_zero]).min(axis=0) > near
    return is_zero.any(axis=1) | is_empty


def wrong_hours(starts: Floats, lengths: Floats) -> Flags:
    """Where jobs take turns, the few that last over an hour while their neighbours come and go."""
    ends = starts + lengths
    covers = np.append((starts[:-1] < starts[1:]) & (ends[:-1] > ends[1:]), False)
    covers |= np.append(False, (starts[1:] < starts[:-1]) & (ends[1:] > ends[:-1]))
    wrong = covers & (lengths >= HOUR) & (lengths > 2 * lengths[~covers].max(initial=0))
    take_turns = (covers & ~wrong).sum() <= 0.02 * len(lengths)
    return wrong & (take_turns and wrong.sum() * _ENOUGH <= len(lengths))


def far_above(times: Floats, factor: float) -> Flags:
    """The few times, if any, that are `factor` times as long as all the rest."""
    ordered = np.sort(times[times > 0])
    top = ordered[-(len(ordered) // _ENOUGH + 1) :]
    jumps = np.flatnonzero(top[1:] > factor * top[:-1])
    return times > (top[jumps[0]] if len(jumps) else np.inf)
