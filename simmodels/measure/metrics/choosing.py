"""The metrics that names, patterns such as `*.wait_p95`, and the textbook's symbols stand for."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from fnmatch import fnmatchcase

from simmodels.errors import ModelError, listing, quote
from simmodels.measure.metrics.catalog import (
    Owner,
    catalog,
    channel_numbers,
    find_metric,
    listed_metrics,
)
from simmodels.model.fields import name_key
from simmodels.model.model import Model

ALL = "all"

_OF_THE_LINE = {"arrived": "N_in", "served": "N_out", "time_in_system_total": "St_u"}
SYMBOLS = _OF_THE_LINE | {
    "no_wait": "N0",
    "queue_max": "Nq_max",
    "queue_end": "N_q, M1",
    "busy_end": "F",
    "service_total": "St_в",
    "wait_total": "St_w, Q2, Q5",
    "blocked_time": "Q3",
    "starved_time": "Q1, Q4",
}
_NUMBERED_SYMBOLS = {  # the phase, and its metric
    "q1": (0, "starved_time"),
    "q2": (0, "wait_total"),
    "q3": (0, "blocked_time"),
    "q4": (1, "starved_time"),
    "q5": (1, "wait_total"),
}
_RUNNING_OF_THE_LINE = ("arrived", "served", "lost", "time_in_system_total")
_RUNNING_OF_A_PHASE = (
    "no_wait",
    "queue_max",
    "service_total",
    "starved_time",
    "wait_total",
    "blocked_time",
)


class Breadth(IntEnum):
    """Which metrics a `MetricSet` has, besides those that it names."""

    NAMED = 0  # no others
    USUAL = 1  # all but the details, which take extra work to count: see `Metric.is_detail`
    ALL = 2  # all of `listed_metrics`


@dataclass(frozen=True)
class MetricSet:
    """Some metrics, in a form that suits every design of a study.

    `MetricSet(("main.wait_sd",), Breadth.USUAL)` is the usual metrics and that one detail.
    """

    named: tuple[str, ...] = ()  # full names; a design may lack some
    breadth: Breadth = Breadth.NAMED

    @classmethod
    def read(
        cls, model: Model, typed: Iterable[str] | str, variants: Iterable[Model] = ()
    ) -> "MetricSet":
        """The metrics that names, patterns and symbols stand for, as `named_by` finds them."""
        words = [typed] if isinstance(typed, str) else list(map(str, typed))
        others = [word for word in words if word.casefold() != ALL]
        named = cls().plus(named_by(others, model, variants))
        if len(others) < len(words):
            return named.widened(Breadth.ALL)
        has_the_usual = set(named.named).issuperset(usual_metrics(model))
        return named.widened(Breadth.USUAL) if has_the_usual else named

    def plus(self, names: Iterable[str]) -> "MetricSet":
        """These metrics, and then those with the full names given."""
        return replace(self, named=tuple(dict.fromkeys((*self.named, *names))))

    def widened(self, breadth: Breadth) -> "MetricSet":
        """These metrics, with at least this breadth."""
        return replace(self, breadth=max(self.breadth, breadth))

    def names(self, model: Model) -> list[str]:
        """The full names of those that this design has."""
        names = [name for name in self.named if has_metric(model, name)]
        if self.breadth == Breadth.NAMED:
            return names
        others = listed_metrics(model) if self.breadth == Breadth.ALL else usual_metrics(model)
        return list(dict.fromkeys((*others, *names)))

    def named_details(self, model: Model) -> list[str]:
        """Those of its named metrics that are details."""
        return list(filter(catalog(model).is_detail, self.named))


USUAL_METRICS = MetricSet(breadth=Breadth.USUAL)
ALL_METRICS = MetricSet(breadth=Breadth.ALL)


def usual_metrics(model: Model) -> list[str]:
    """The names of all metrics but the details."""
    return [name for name, metric in catalog(model).items() if not metric.is_detail]


def has_metric(model: Model, name: str) -> bool:
    """Whether a design has the metric with this full name, which another design may have."""
    known = catalog(model)
    if name in known or not known.unlisted(name):
        return name in known
    phase, _, channel = known.owner_of(name) or Owner()
    return not (phase and channel) or channel in channel_numbers(model, phase)


def named_by(words: Sequence[str], model: Model, variants: Iterable[Model] = ()) -> list[str]:
    """The metrics that the words stand for in a model or in its variants, such as its scenarios.

    Raises ModelError if one of them means nothing.
    """
    models = [model, *variants] if words else []
    names: list[str] = []
    for word in words:
        found = [name for each in models for name in matching(each, word)]
        names += found or textbook_metrics(model, word) or [find_metric(model, word).name]
    return list(dict.fromkeys(names))


def matching(model: Model, typed: str) -> list[str]:
    """The metrics that fit a pattern. To fit an unlisted one, it must have as many parts."""
    if typed.casefold() == ALL:
        return listed_metrics(model)
    known = catalog(model)
    if known.find(typed):
        return [typed] if has_metric(model, typed) else []
    pattern = name_key(typed)
    names = [name for name in known if fnmatchcase(name_key(name), pattern)]
    *of_owner, of_ending = model.steps_of(pattern)
    for owner in _unlisted_owners(model, of_owner):
        endings = (ending for ending in known.endings(owner) if fnmatchcase(ending, of_ending))
        names += (f"{owner}.{ending}" for ending in endings)
    return names


def _unlisted_owners(model: Model, patterns: list[str]) -> Iterator[Owner]:
    """Those that fit a pattern for each part. A type fits only at the phases that it can get to."""
    known = catalog(model)

    def fits(name: object, place: int) -> bool:
        return fnmatchcase(name_key(str(name)), patterns[place])

    owners = [Owner(job_type=name) for name in known.types if len(patterns) == 1 and fits(name, 0)]
    for name, phase in known.phases.items():
        if len(patterns) == 2 and fits(name, 0):
            visitors = (each for each in known.types if each in phase.visitors)
            owners += (Owner(name, each) for each in visitors if fits(each, 1))
            owners += (Owner(name, channel=n) for n in channel_numbers(model, name) if fits(n, 1))
    return (owner for owner in owners if owner not in known.listed)


def with_siblings(model: Model, name: str) -> MetricSet:
    """A metric and, if it is of a type, the same metric of the other types."""
    owner = catalog(model).owner_of(name)
    if not (owner and owner.job_type):
        return MetricSet((name,))
    ending = name.rpartition(".")[2]
    return MetricSet(tuple(f"{owner._replace(job_type=each)}.{ending}" for each in model.types))


def running_metrics(model: Model) -> list[str]:
    """The metrics that a hand simulation keeps up from step to step."""
    of_phases = (f"{p.name}.{metric}" for p in model.phases for metric in _RUNNING_OF_A_PHASE)
    return [*_RUNNING_OF_THE_LINE, *of_phases]


def symbols_of(model: Model, name: str) -> list[str]:
    """The symbols that stand for a metric, such as St_w and Q2 for the first phase's waits."""
    symbols = SYMBOLS.get(name.rpartition(".")[2], "").split(", ")
    return [symbol for symbol in symbols if name in _meanings(model, symbol)]


def textbook_metrics(model: Model, typed: str) -> list[str]:
    """The metrics that a symbol such as N_out, Q3 or main.Stw stands for, if any."""
    owner, _, symbol = typed.rpartition(".")
    names = _meanings(model, symbol)
    if not names and _plain(symbol) in _NUMBERED_SYMBOLS:
        raise ModelError(f"there is no metric {quote(symbol)}; it needs a second phase")
    return [name for name in names if name_key(owner) in ("", name_key(name.rpartition(".")[0]))]


def metric_or_symbol(model: Model, typed: str) -> str:
    """The name of the one metric that a user means by a name or by a symbol."""
    try:
        return find_metric(model, typed).name
    except ModelError:
        names = textbook_metrics(model, typed)
        if not names:
            raise
    if len(names) > 1:
        raise ModelError(f"{quote(typed)} stands for {listing(names)}; name one of them")
    return names[0]


def _meanings(model: Model, symbol: str) -> list[str]:
    symbol = _plain(symbol)
    prefixes = [f"{phase.name}." for phase in model.phases]
    if symbol in _NUMBERED_SYMBOLS:
        phase, metric = _NUMBERED_SYMBOLS[symbol]
        return [prefix + metric for prefix in prefixes[phase : phase + 1]]
    for metric, symbols in SYMBOLS.items():
        if symbol in _plain(symbols).split(", "):
            names = [prefix + metric for prefix in prefixes]
            return [metric] if metric in _OF_THE_LINE else [n for n in names if n in catalog(model)]
    return []


def _plain(symbol: str) -> str:
    """Books print a subscript, which people type with or without an underscore."""
    return name_key(symbol).replace("_", "")
