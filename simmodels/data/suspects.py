"""Rows that hold a time and still are no observation: summaries, stand-ins and slips of the pen."""

import re

import numpy as np

from simmodels.arrays import Flags, Floats
from simmodels.data.stamps import DAY, HOUR

TOTAL = re.compile(
    r"\s*((grand |sub)?totals?|sum|average|avg|mean|итого|всего|сумма|среднее)( \w+){0,2}\W*", re.I
)
_STATISTIC = r"\s*((min|max)(imum)?|median|count|sd|std?\.? ?dev|variance)\W*"
SUMMARY_LABEL = re.compile(f"{TOTAL.pattern}|{_STATISTIC}", re.I)
_ENOUGH = 8  # rows; among fewer, anything may be chance


def summaries(values: Floats, labels: dict[int, str], is_numbered: bool) -> Flags:
    """Max may be a clerk and Total a customer, so a label needs the support of two signs."""
    found = np.zeros(len(values), dtype=bool)
    plain = np.delete(np.arange(len(values)), list(labels))
    total = np.nansum(values[plain])
    names = set()
    start = 0
    for row, label in labels.items():
        is_total = TOTAL.fullmatch(label) is not None
        signs = sum([is_total, is_numbered, row > 0 and found[row - 1], row > plain[-1:].sum()])
        if is_total and label not in names:
            sums = [total, np.nansum(values[start:row])]
            means = [total / max(len(plain), 1), sums[1] / max(row - start, 1)]
            signs += np.isclose(values[row], sums + means, rtol=0.01).any()
        found[row] = signs > 1 and (is_total or label not in names)
        if found[row]:
            start = row + 1
        else:
            names.add(label)
    return found


def unlabelled_total(lengths: Floats) -> Flags:
    """The last row, if it is the sum of those above it."""
    is_sum = np.isclose(2 * lengths, lengths.sum()) & (np.count_nonzero(lengths) > _ENOUGH)
    return is_sum & (np.arange(len(lengths)) == len(lengths) - 1)


def stand_ins(stamps: Floats, has_date: bool) -> Flags:
    """The rows where 0:00:00 stands for "never": nothing happens near that midnight."""
    is_zero = stamps % DAY == 0 if has_date else stamps == 0
    is_real = ~is_zero & ~np.isnan(stamps)
    real = stamps[is_real]
    if not is_zero.any() or not is_real.any(axis=0).all() or len(real) < 2:
        return np.zeros(len(stamps), dtype=bool)

    def apart(steps: Floats) -> Floats:
        return np.abs(steps if has_date else (steps + DAY / 2) % DAY - DAY / 2)

    near = max(HOUR / 2, 5 * float(np.median(apart(np.diff(real)))))
    following = np.cumsum(is_real).reshape(stamps.shape)[is_zero]
    neighbours = real[np.clip([following - 1, following], 0, len(real) - 1)]
    is_empty = is_zero.all(axis=1) & (np.ptp(stamps, axis=1) == 0) & (stamps.shape[1] > 1)
    is_zero[is_zero.copy()] = apart(neighbours - stamps[is_zero]).min(axis=0) > near
    return is_zero.any(axis=1) | is_empty


def wrong_hours(starts: Floats, ends: Floats) -> Flags:
    """Where jobs take turns, the few that last over an hour while their neighbours come and go."""
    lengths = ends - starts
    covers = np.append((starts[:-1] < starts[1:]) & (ends[:-1] > ends[1:]), False)
    covers |= np.append(False, (starts[1:] < starts[:-1]) & (ends[1:] > ends[:-1]))
    slip = HOUR if np.median(lengths) < HOUR / 2 else DAY
    wrong = covers & (lengths >= slip) & (lengths > 2 * lengths[~covers].max(initial=0))
    take_turns = (covers & ~wrong).sum() <= 0.02 * len(lengths)
    return wrong & (take_turns and wrong.sum() * _ENOUGH <= len(lengths))


def far_above(times: Floats, factor: float, one_in: int = _ENOUGH) -> Flags:
    """The few times, at most one in so many, that are `factor` times as long as all the rest."""
    ordered = np.sort(times[times > 0])
    top = ordered[-(len(ordered) // one_in + 1) :]
    jumps = np.flatnonzero(top[1:] > factor * top[:-1])
    return times > (top[jumps[0]] if len(jumps) else np.inf)
