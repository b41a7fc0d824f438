"""What a run must count for the metrics that are wanted, and for the tests that warn of it."""

from collections.abc import Iterator

from simmodels.goals.costs import cost_items
from simmodels.measure.metrics.catalog import COSTS, INVESTMENT, catalog, find_metric
from simmodels.measure.metrics.choosing import has_metric
from simmodels.measure.selection import Selection
from simmodels.model.model import Model, once_for_all_sizes

_ALWAYS = ("simulated", "duration", "arrived", "served", "lost", "abandoned")


@once_for_all_sizes
def named_in(model: Model) -> list[str]:
    """The metrics that the model's prices and precision rest on."""
    names = [item.term.name for item in cost_items(model) if item.term.metric]
    return names + [find_metric(model, name).name for name in model.run.precision]


def selection_for(model: Model, wanted: tuple[str, ...]) -> Selection:
    """What to count for these metrics, but for those that this design does not have."""
    names = tuple(name for name in (*wanted, *named_in(model)) if has_metric(model, name))
    known = _selections(model)
    if names not in known:
        priced = (*COSTS, INVESTMENT) if model.costs else ()
        metrics = dict.fromkeys([*(catalog(model)[name] for name in names), *priced])
        known[names] = Selection.of(metrics, [*_ALWAYS, *_read_by_tests(model)])
    return known[names]


@once_for_all_sizes
def _selections(model: Model) -> dict[tuple[str, ...], Selection]:
    return {}


def _read_by_tests(model: Model) -> Iterator[str]:
    """The tallies that the tests for a short warm-up and for overload read."""
    for phase in model.phases:
        endings: list[str] = []
        if model.run.warmup_time:
            endings += "entered", "gone", "present_time", "present_end"
        if not model.has_limited_room:
            endings += "entered", "starved_time", "channel_time"
        if endings and phase.causes:
            endings += "channel_time", "calendar_time", "down_time", "busy_time", "finished"
        yield from (f"{phase.name}.{ending}" for ending in endings)
