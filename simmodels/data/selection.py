"""Selects and groups rows by what their other columns hold."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from simmodels.arrays import Floats, Integers
from simmodels.data.notes import Notes
from simmodels.data.source import Conditions
from simmodels.data.stamps import DAY
from simmodels.errors import ModelError, Problem, quote, suggest

EMPTY = -1
STRAY_ENDS = " .,;:"  # a label means the same with or without these after it


class Key(NamedTuple):
    """A column of labels, such as stations or sessions."""

    names: list[str]  # in order of first use
    codes: Integers  # for each row, the index of its name, or EMPTY


def plain_label(text: str) -> str:
    """A label without its letter case, extra spaces, closing stop, or what a spreadsheet adds."""
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(STRAY_ENDS)
    added = re.fullmatch(r"(-?\d+)[.,]0|(\d{4}-\d\d-\d\d) 00:00:00", text)
    return added[1] or added[2] if added else text


def read_conditions(given: Any) -> Conditions:
    """Reads a dict, or texts such as station=A. A column given twice may have either value."""
    if isinstance(given, Mapping):  # a date or a flag is matched as it is written
        return tuple(
            (
                str(column),
                tuple(map(str, values if isinstance(values, list | tuple | set) else [values])),
            )
            for column, values in given.items()
        )
    values: dict[str, tuple[str, ...]] = {}
    for condition in given if isinstance(given, list | tuple) else [given]:
        column, sign, value = str(condition).partition("=")
        if not sign or column.endswith(("!", "<", ">")):
            message = f"write {quote(condition)} as COLUMN=VALUE, such as station=A"
            raise ModelError(Problem(message, setting="where"))
        column = column.strip().casefold()
        values[column] = (*values.get(column, ()), value.removeprefix("="))
    return tuple(values.items())


def read_keys(labels: dict[str, list[str]], days: dict[str, list[str]]) -> dict[str, Key]:
    """The columns of labels, by name. `days` holds the columns of dates."""
    dates = list(days.values())
    return {name: _read_key(texts, texts in dates) for name, texts in labels.items()}


def _read_key(texts: list[str], holds_dates: bool) -> Key:
    names: list[str] = []
    known = {"": EMPTY}
    code_of = {}
    for text in dict.fromkeys(texts):
        if (label := plain_label(text)) not in known:
            known[label] = len(names)
            names.append(" ".join(text.split()))
        code_of[text] = known[label]
    codes = np.fromiter(map(code_of.get, texts), dtype=np.int64)
    if holds_dates:  # a date may stand only on the first of its rows
        codes = codes[np.maximum.accumulate(np.where(codes == EMPTY, 0, np.arange(len(codes))))]
    return Key(names, codes)


def selected_rows(
    keys: dict[str, Key], where: Conditions, lines: Integers, notes: Notes
) -> Integers:
    """The indices of the rows that meet `where`, and that have every label that is needed."""
    is_kept = np.ones(len(lines), dtype=bool)
    for column, values in where:
        key = keys[column]
        is_kept &= np.isin(key.codes, [EMPTY, *_codes_of(values, column, key)])
    for column, key in keys.items():
        is_empty = is_kept & (key.codes == EMPTY)
        notes.add("left out", lines[is_empty], f"an empty cell in {quote(column)}")
        is_kept &= ~is_empty
    if not is_kept.any():
        raise ValueError("; ".join(["no row is selected; check 'where'", *notes.sentences]))
    return np.flatnonzero(is_kept)


def _codes_of(values: Iterable[str], column: str, key: Key) -> Iterable[int]:
    known = {plain_label(name): code for code, name in enumerate(key.names)}
    for value in values:
        if plain_label(value) not in known:
            advice = suggest(value, key.names[:1000]) if key.names else "that column is empty"
            raise ValueError(f"no row has {quote(value)} in {quote(column)}; {advice}")
        yield known[plain_label(value)]


def signs_of_watching(times: Floats, keys: list[Key], chosen: Integers) -> Floats:
    """The stamps that show that the log was being kept, even if no chosen row was written.

    Rows of other stations show that. Rows of other dates or weekdays do not: those days were
    not asked for.
    """
    order = np.flatnonzero(~np.isnan(times))
    order = order[times[order].argsort()]
    days = times[order] // DAY
    is_sign = np.ones(len(order), dtype=bool)
    for key in keys:
        is_met = np.isin(key.codes[order], key.codes[chosen])
        own_days = np.unique(days[is_met])
        stretches = np.count_nonzero(np.diff(is_met.astype(int), prepend=0) > 0)
        if stretches <= len(own_days) and is_met[np.isin(days, own_days)].mean() > 0.5:
            is_sign &= is_met  # it takes whole days
    return times[order][is_sign]


def split(codes: Integers, most: int, option: str) -> list[Integers]:
    """The indices that have each code."""
    order = codes.argsort(kind="stable")
    cuts = np.flatnonzero(np.diff(codes[order])) + 1
    if len(cuts) >= most:
        problem = f"'{option}' makes {len(cuts) + 1:,} groups, past the limit of {most:,}"
        raise ValueError(f"{problem}; name a column with fewer different values")
    return np.split(order, cuts)
