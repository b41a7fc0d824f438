"""What a study took for granted: its model and its run, in words."""

import math
from collections.abc import Iterable, Iterator

from simmodels.goals.costs import cost_items
from simmodels.loading.designs import write_value
from simmodels.measure.metrics.metric import Kind
from simmodels.model.model import LIFE, Model
from simmodels.model.typed_tree import entry
from simmodels.output import repeating
from simmodels.output.cells import Cell, Row, Table, exact
from simmodels.text.quantities import write_time
from simmodels.wording.figures import formula_text, percent
from simmodels.wording.glossary import plain_words
from simmodels.wording.model import Describer, time_in_words

_PRICED = {
    "channel_time": "a channel's time, unless it is off",
    "channels": "channels",
    "queue": "waiting places",
    "units": "units",
}
_USUAL_FLOW = (
    "Unless a route or a rule says otherwise, a job goes on to the phase in the next row, and "
    "blocks its channel while that is full."
)


def line_assumptions(model: Model) -> Iterator[Table]:
    """The arrivals, phases, types, resources, stocks, prices and the rest."""
    phrases = Describer(model.time_unit)
    yield Table("Assumed arrivals", (), list(_arrivals(model, phrases)))
    phases = [
        (
            phase.name,
            _count(phase.channels),
            _count(model.places(k)),
            _lines(phrases.phrases(phase)),
        )
        for k, phase in enumerate(model.phases)
    ]
    header = ("phase", "channels", "waiting places", "time for a job, and rules")
    note = _USUAL_FLOW if len(phases) > 1 else ""
    yield Table("Assumed phases", header, phases, note, len(header))
    types = [
        (name, _lines(phrases.phrases(settings))) for name, settings in model.type_settings.items()
    ]
    yield Table("Assumed types of job", (), [row for row in types if row[1]])
    resources = [
        (name, _count(resource.units), _lines(phrases.phrases(resource)) or "always there")
        for name, resource in model.resources.items()
    ]
    yield Table("Assumed resources", ("resource", "units", "rules"), resources, keys=3)
    stocks = [
        (name, _count(stock.start), _count(stock.capacity), _lines(phrases.phrases(stock)))
        for name, stock in model.stocks.items()
    ]
    yield Table("Assumed stocks", ("stock", "at the start", "capacity", ""), stocks, keys=4)
    yield Table("Assumed prices", (), list(_prices(model)))
    yield Table("Other assumptions", (), list(_others(model, phrases)))


def _count(count: float) -> Cell:
    return "unlimited" if count == math.inf else exact(count)


def _lines(phrases: Iterable[str]) -> str:
    return "\n".join(filter(None, phrases))


def _arrivals(model: Model, phrases: Describer) -> Iterator[Row]:
    for stream in model.streams:
        name = "a mix of types" if stream.is_mixed else stream.type or "jobs"
        yield name, _lines(phrases.phrases(stream))
    if model.demand != 1:
        yield "demand", f"{percent(float(model.demand))} of the above"


def _prices(model: Model) -> Iterator[Row]:
    for item, price in zip(cost_items(model), model.prices.values(), strict=True):
        metric = item.term.metric
        charged = ""
        if item.purchase_price:
            charged = " to buy one"
        elif item.is_charged_once:
            charged = ", once in a run"
        elif not metric or metric.kind in (Kind.COUNT, Kind.LEVEL):
            charged = " for each"
        yield _priced(model, item.term.name), price + charged
    if life := entry(model.costs, LIFE):
        yield "life of what is bought", life


def _priced(model: Model, name: str) -> str:
    owner, _, key = name.removeprefix("resources.").rpartition(".")
    if key in _PRICED:
        return f"{owner}: {_PRICED[key]}"
    return plain_words(model, name) or name.removeprefix("resources.")


def _others(model: Model, phrases: Describer) -> Iterator[Row]:
    if model.time_target is not None:
        yield "target", phrases.phrase(Model.known_keys()["time_target"], model.time_target)
    yield from (
        (f"parameter {name}", write_value(value)) for name, value in model.parameters.items()
    )
    yield from (
        (f"measure {name}", formula_text(formula)) for name, formula in model.measures.items()
    )
    if names := repeating.process_names(model):
        yield "processes in Python", ", ".join(names)


def run_assumptions(model: Model, replications: int | None) -> Table:
    """How long and how often the line was simulated. With None, that differs between designs."""
    run = model.run
    length = f"until {run.jobs:,} jobs are served" if run.jobs else "until the last job leaves"
    warmup = time_in_words(run.warmup_time, model.time_unit)
    rows = [
        ("length of a run", write_time(run.duration, model.time_unit) if run.duration else length),
        ("warm-up", f"{warmup} before that, not measured" if run.warmup_time else "none"),
        ("runs (replications)", f"{replications:,}" if replications else "differ between designs"),
        ("seed", f"{run.seed}; the same seed gives the same figures"),
    ]
    if model.is_random and replications == 1:
        rows.append(("confidence", "none: one run cannot tell how much of a figure is chance"))
    elif model.is_random:
        rows.append(("confidence", f"{run.confidence * 100:g}% for each range from low to high"))
    return Table("The simulation", (), rows)
