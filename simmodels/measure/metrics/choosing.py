"""The metrics that names and patterns such as `*.wait_p95` stand for."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from simmodels.measure.metrics.catalog import catalog, channel_numbers, find_metric, listed_metrics
from simmodels.model.fields import name_key
from simmodels.model.model import Model

ALL = "all"


@dataclass(frozen=True)
class Details:
    """Which to count of the metrics that take extra work; see `Metric.is_detail`."""

    named: tuple[str, ...] = ()
    listed: bool = False  # also all of `listed_metrics`
    usual: tuple[str, ...] = ()  # those that were named with them, but are no details
    only: tuple[str, ...] | None = None  # if given, the usual metrics that are not these may go

    @classmethod
    def read(cls, model: Model, typed: Iterable[str] | str) -> "Details":
        """The details among these names and patterns, or a ModelError if one means nothing."""
        words = [typed] if isinstance(typed, str) else list(map(str, typed))
        others = [word for word in words if word.casefold() != ALL]
        names = [
            name for w in others for name in matching(model, w) or [find_metric(model, w).name]
        ]
        usual = tuple(name for name in names if not catalog(model).is_detail(name))
        return cls(listed=len(others) < len(words), usual=usual).and_also(model, names)

    def names_a_few(self, model: Model) -> bool:
        """Whether some of the usual metrics were named but not all, so that the others can wait."""
        return bool(self.usual) and not (
            self.listed or set(usual_metrics(model)) <= set(self.usual)
        )

    def and_also(self, model: Model, names: Iterable[str]) -> "Details":
        """These details, and those among the full names given."""
        more = (name for name in names if catalog(model).is_detail(name))
        named = tuple(dict.fromkeys((*self.named, *more)))
        return self if named == self.named else replace(self, named=named)

    def nothing_but(self, model: Model, names: Iterable[str]) -> "Details":
        """The named details and the full names given, with leave to count no other metric."""
        only = tuple(dict.fromkeys((*names, *self.named)))
        return replace(self.and_also(model, only), listed=False, only=only)

    def names(self, model: Model) -> list[str]:
        """Their full names, without those of channels that this design lacks."""
        known = catalog(model)
        names = [n for n in listed_metrics(model) if known[n].is_detail] if self.listed else []
        names += (name for name in self.named if has_metric(model, name))
        return list(dict.fromkeys(names))


def usual_metrics(model: Model) -> list[str]:
    """The metrics that a result has unless it is brief: all but the details."""
    return [name for name, metric in catalog(model).items() if not metric.is_detail]


def has_metric(model: Model, name: str) -> bool:
    """Whether a design has the metric with this full name, which another design may have."""
    if name in catalog(model):
        return True
    if not catalog(model).is_detail(name):
        return False
    phase, number, _ = name.split(".")
    return int(number) in channel_numbers(model, phase)


def matching(model: Model, typed: str) -> list[str]:
    """The metrics that fit a pattern. To fit those of channels, it must have three parts."""
    if typed.casefold() == ALL:
        return listed_metrics(model)
    known = catalog(model)
    if typed in known or known.of_channel(typed):
        return [typed] if has_metric(model, typed) else []
    pattern = name_key(typed)
    names = [name for name in known if fnmatchcase(name_key(name), pattern)]
    if len(parts := pattern.split(".")) == 3:
        for phase, own in known.of_a_channel.items():
            endings = [ending for ending in own if fnmatchcase(ending, parts[2])]
            if endings and fnmatchcase(name_key(phase), parts[0]):
                numbers = (
                    n for n in channel_numbers(model, phase) if fnmatchcase(str(n), parts[1])
                )
                names += (f"{phase}.{number}.{ending}" for number in numbers for ending in endings)
    return names
