"""Designs of a plain line that differ from a checked one only in their channels and places.

Reading and checking a model takes longer than a short run of it. These numbers cannot make such a
line wrong, so the design is a copy of the checked one, and shares what is worked out from that.
"""

from dataclasses import replace
from typing import Any

from simmodels import limits
from simmodels.errors import ModelError
from simmodels.goals.costs import cost_items
from simmodels.loading.settings import load_design, with_value
from simmodels.measure.metrics.catalog import catalog
from simmodels.model.line.phase import Phase
from simmodels.model.model import Model, once_for_all_sizes
from simmodels.model.paths import locate
from simmodels.model.typed_tree import entry

_LEAST = {"channels": 1, "queue": 0}

_Place = tuple[int, str]  # the index of a phase, and one of those keys
_Sizes = tuple[tuple[str, int], ...]  # those keys of one phase, with their values


class Designer:
    """Builds the designs of one model, by copying where it can and else by reading."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._places: dict[str, _Place | None] = {}  # by the path of a setting
        self._originals: dict[tuple[Any, ...], _Original] = {}  # by what their copies share

    def build(self, settings: dict[str, Any], design: str) -> Model:
        """The same model as `load_design` gives, or the same error."""
        sizes = {}
        kind: list[tuple[str, object]] = []
        for path, value in settings.items():
            place = self._place_of(path)
            if place and type(value) is int and _LEAST[place[1]] <= value <= limits.CHANNELS:
                sizes[place] = value
                kind.append((path, value > 0))  # with no queue, some metrics cannot be above 0
            else:
                kind.append((path, _Other(value)))
        original = self._originals.get(key := tuple(kind))
        if original and original.can_take(sizes):
            return original.resized(sizes, design)
        model = load_design(self.model, settings, design)
        if sizes and _can_be_resized(model) and not self._is_overridden(settings):
            self._originals[key] = _Original(model)
        return model

    def _place_of(self, path: str) -> _Place | None:
        if path not in self._places:
            match self._location(path):
                case ("phases", int(k), "channels" | "queue" as key):
                    self._places[path] = (k, key)
                case _:
                    self._places[path] = None
        return self._places[path]

    def _location(self, path: str) -> tuple[Any, ...]:
        try:
            return locate(self.model.document, path)
        except (ModelError, ValueError):  # reading the design reports it
            return ()

    def _is_overridden(self, settings: dict[str, Any]) -> bool:
        """Whether a setting may move or replace the phases, so that paths point elsewhere."""
        locations = [self._location(path) for path in settings]
        is_whole = (len(where) < 3 and where[:1] in ((), ("phases",)) for where in locations)
        return any(is_whole) or len(set(locations)) < len(locations)


class _Other:
    """The value of any other setting. The designs of a grid share the very object."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Other) and other.value is self.value


class _Original:
    """A design that was read and checked, and the phases that its copies have had so far."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.document = model.document
        self.typed = entry(self.document.tree, "phases")
        self.key = next(key for key, value in self.document.tree.items() if value is self.typed)
        self._phases: dict[tuple[int, _Sizes], tuple[Phase, Any]] = {}

    def can_take(self, sizes: dict[_Place, int]) -> bool:
        if _has_free_channels(self.model):
            return True
        channels = ((k, count) for (k, key), count in sizes.items() if key == "channels")
        return all(self.model.phases[k].channels == count for k, count in channels)

    def resized(self, sizes: dict[_Place, int], design: str) -> Model:
        by_phase: dict[int, _Sizes] = {}
        for (k, key), count in sizes.items():
            by_phase[k] = (*by_phase.get(k, ()), (key, count))
        phases = list(self.model.phases)
        typed = list(self.typed)
        for k, changes in by_phase.items():
            phases[k], typed[k] = self._phase(k, changes)
        tree = self.document.tree | {self.key: typed}
        return self.model.resized(tuple(phases), replace(self.document, tree=tree, design=design))

    def _phase(self, k: int, sizes: _Sizes) -> tuple[Phase, Any]:
        """A phase with these numbers, and its text."""
        if (k, sizes) not in self._phases:
            typed = self.typed[k]
            for key, count in sizes:
                typed = with_value(typed, key, count)
            self._phases[k, sizes] = self.model.phases[k].resized(dict(sizes)), typed
        return self._phases[k, sizes]


def _can_be_resized(model: Model) -> bool:
    """Whether no check of the model, and no other setting, depends on its numbers of places."""
    has_references = model.parameters or model.type_settings or model.scope.settings.are_needed
    return not (model.simpy_features or has_references or model.resources)


@once_for_all_sizes
def _has_free_channels(model: Model) -> bool:
    """Whether the numbers of channels bear neither on the size of a run nor on its prices."""
    is_paced = model.run.duration and all(source.is_open for source in model.arrivals)
    can_fail = any(phase.causes for phase in model.phases)
    priced = (item.term for item in cost_items(model))
    names_a_channel = any(term.metric and term.name not in catalog(model) for term in priced)
    return bool(is_paced) and not (can_fail or names_a_channel or model.run.precision)
