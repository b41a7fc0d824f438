"""Reads numbers, lengths of time and rates, as people type them.

Values are exact fractions. Text that cannot be read raises a ValueError that says how to mend it.
"""

import re
import unicodedata
from fractions import Fraction
from itertools import pairwise

from simmodels.errors import quote, suggest

SECONDS = {
    "us": Fraction(1, 10**6),
    "ms": Fraction(1, 1000),
    "s": Fraction(1),
    "min": Fraction(60),
    "h": Fraction(3600),
    "d": Fraction(86400),
    "week": Fraction(7 * 86400),
    "y": Fraction(365 * 86400),
}
_SPELLINGS = {
    # The micro sign and the Greek mu look alike.
    "us": "us \u00b5s \u03bcs usec microsecond microseconds "
    "мкс микросекунда микросекунды микросекунд",
    "ms": "ms msec millisecond milliseconds мс",
    "s": "s sec secs second seconds с сек секунда секунды секунд секунду",
    "min": "min mins minute minutes мин минута минуты минут минуту",
    "h": "h hr hrs hour hours ч час часа часов часы",
    "d": "d day days сут сутки суток д дн день дня дней дни",
    "week": "week weeks wk wks нед неделя недели недель неделю",
    "y": "y yr yrs year years год года лет",
}
UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
_UNLIMITED = {"unlimited", "inf", ".inf", "+inf", "+.inf", "infinite", "infinity", "∞"}
NO_TIME_UNIT = "has a unit, but there is no time_unit"
CURRENCY_SIGNS = "$€£₽¥"
_LONGEST_TEXT = 200
_LARGEST = Fraction(10**30)

_DECIMAL = re.compile(r"[+-]?(\d+(_\d+)*\.?\d*|\.\d+)(e[+-]?\d{1,3})?")
_GROUPED = re.compile(r"([+-]?[1-9]\d{0,2}([ ,.'])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")
_TERM = re.compile(r"\s*([+-]?[\d.,][\d.,_' /]*(?:e[+-]?\d+)?)\s*([^\W\d_]+)\.?")
_CLOCK = re.compile(r"(\d+):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?")
_RATE = re.compile(r"(.+?)\s*(?:/|\s(?:per|an?|в)\s)\s*([\d.,]*\s*[^\W\d_]+\.?)")


def tidy(text: str) -> str:
    """Text in lower case, with single spaces and plain minus signs and apostrophes."""
    if len(text) > _LONGEST_TEXT:
        raise ValueError(f"{quote(text)} is too long for one value")
    if not text.isascii():
        # Not NFKC: it would turn 10² into 102.
        text = unicodedata.normalize("NFC", text).replace("−", "-").replace("’", "'")
    return " ".join(text.casefold().split())


def without_currency(text: str) -> str:
    """The text with no sign such as $ or €, which only tells the reader that it is money."""
    return text.translate(dict.fromkeys(map(ord, CURRENCY_SIGNS))).strip()


def is_unlimited(text: str) -> bool:
    """Whether the text is a word for no limit, such as `unlimited` or `inf`."""
    return tidy(text) in _UNLIMITED


def could_be_thousands(text: str) -> bool:
    """Whether a count such as 5.000 may be five thousand."""
    return re.fullmatch(r"[1-9]\d{0,2}\.000", tidy(text)) is not None


def read_number(text: str) -> Fraction:
    """Reads a number such as 1.5, 1,5, 1e6, 1/3 or 20%."""
    number = tidy(text)
    if number.endswith("%"):
        return _read_decimal(number[:-1].strip()) / 100
    top, slash, bottom = number.partition("/")
    if slash and _DECIMAL.fullmatch(bottom.strip()):
        if divisor := _read_decimal(bottom.strip()):
            return _read_decimal(top.strip()) / divisor
        raise ValueError(f"{quote(text)} divides by zero")
    return _read_decimal(number)


def _read_decimal(text: str) -> Fraction:
    plain = text
    if not _DECIMAL.fullmatch(text):
        grouped = _GROUPED.fullmatch(text)
        if grouped and text.count(",") == 1 and grouped[2] == "," and not grouped[3]:
            whole = text.replace(",", "")
            decimal = text.replace(",", ".").rstrip("0").rstrip(".")
            raise ValueError(f"{quote(text)} is ambiguous; write {whole} or {decimal}")
        if grouped:
            plain = f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}"
        else:
            plain = text.replace(",", ".")
        if not _DECIMAL.fullmatch(plain):
            raise ValueError(f"{quote(text)} is not a number; write one such as 5, 1.5 or 1e6")
    value = Fraction(plain)
    if value and not 1 / _LARGEST <= abs(value) <= _LARGEST:
        raise ValueError(f"{quote(text)} is out of range; numbers go from 1e-30 to 1e30")
    return value


def read_unit(text: str) -> str:
    """The short name of a unit of time in any spelling: `hours` gives `h`."""
    word = tidy(text).rstrip(".")
    if word == "m":
        raise ValueError("'m' is ambiguous; write min or ms")
    if word not in UNITS:
        raise ValueError(f"{quote(text)} is not a unit of time; {suggest(word, SECONDS)}")
    return UNITS[word]


def convert(amount: Fraction, unit: str, time_unit: str | None, text: str) -> Fraction:
    """An amount of `unit` in the model's `time_unit`. An error quotes `text`, as it was typed."""
    if time_unit is None:
        raise ValueError(
            f"{quote(text)} {NO_TIME_UNIT}; "
            f"add 'time_unit: {unit}' at the top of the model, or write plain numbers"
        )
    return amount * SECONDS[unit] / SECONDS[time_unit]


def read_time(text: str, time_unit: str | None) -> Fraction:
    """Reads a length of time such as 5, 90 s, 1 h 30 min or 0:01:30, in `time_unit`."""
    time = tidy(text)
    if _DECIMAL.fullmatch(time):
        return _read_decimal(time)
    if clock := _CLOCK.fullmatch(time):
        big = int(clock[1])
        small = int(clock[2])
        seconds = clock[3]
        if seconds is None:
            raise ValueError(
                f"{quote(text)} is ambiguous as a length of time; "
                f"write '{big} h {small} min' or '{big} min {small} s'"
            )
        total = big * 3600 + small * 60 + Fraction(seconds.replace(",", "."))
        return convert(total, "s", time_unit, text)
    time = re.sub(r"(?<=[^\W\d_])\.? ?, ?(?=\d)", " ", time)  # in 1 h,30 min it is no decimal comma
    terms = list(_TERM.finditer(time))
    if not terms:
        return read_number(text)
    if "".join(term[0] for term in terms) != time or re.search(r".[^e][+-]|/\s*[^\d\s]", time):
        raise ValueError(f"{quote(text)} is not a time; write one such as 90 s or 1 h 30 min")
    units = [read_unit(term[2]) for term in terms]
    if any(SECONDS[unit] <= SECONDS[following] for unit, following in pairwise(units)):
        raise ValueError(
            f"{quote(text)} is not one time; write each unit once, the largest first: 1 h 30 min"
        )
    parts = [
        convert(read_number(term[1]), unit, time_unit, text)
        for term, unit in zip(terms, units, strict=True)
    ]
    return parts[0] - sum(parts[1:]) if time.startswith("-") else sum(parts, Fraction())


def last_unit(text: str) -> str | None:
    """The unit that a time or a rate ends in."""
    word = re.search(r"[^\W\d_]+(?=\.?$)", tidy(text))
    return UNITS.get(word[0]) if word else None


def is_rate(text: str) -> bool:
    """Whether the text is an amount per unit of time, such as 5/h."""
    return _RATE.fullmatch(tidy(text)) is not None


def read_rate(text: str, time_unit: str | None) -> Fraction:
    """An amount per `time_unit`: 5, 5/h, 5 per hour or 3 per 10 min."""
    rate = _RATE.fullmatch(tidy(text))
    if rate is None:
        if unit := last_unit(text):
            raise ValueError(f"{quote(text)} is a time, not a rate; write a rate as 5/{unit}")
        return read_number(text)
    amount, per = rate.groups()
    if per[0].isalpha():
        return read_number(amount) / convert(Fraction(1), read_unit(per), time_unit, text)
    if not (length := read_time(per, time_unit)):
        raise ValueError(f"{quote(text)} divides by zero")
    return read_number(amount) / length


def write_time(value: Fraction | float, time_unit: str | None) -> str:
    """A length of time for a sentence, in hours where that is shorter."""
    if time_unit is None:
        return f"{float(value):,.10g}"
    written = [
        f"{float(f'{float(value * SECONDS[time_unit] / SECONDS[unit]):.6g}'):,.15g} {unit}"
        for unit in (time_unit, "h")
    ]
    return min(written, key=len) if value * SECONDS[time_unit] > 3600 else written[0]
