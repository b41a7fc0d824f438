"""The report's first screen for one design: the answer, key figures, types and stations."""

from typing import NamedTuple

from simmodels.goals.costs import main_cost
from simmodels.measure.states import STATES, State
from simmodels.output.answer import outcome
from simmodels.output.answer.stations import Station, phase_stations, pool_stations
from simmodels.output.tables.sheets import Sheet, by_owner
from simmodels.statistics.estimate import Interval
from simmodels.studies.diagnosis.bottleneck import Bottleneck
from simmodels.studies.results import RunResult
from simmodels.wording.figures import figure, fitting_unit, number, type_label, unit_words

_ROUGHEST = 1.3  # an upper limit, over its figure
_IF_ABOVE_ZERO = {"loss_share": "lost", "abandon_share": "gave up"}
_IF_DEFINED = {"yield_share": "yield", "on_time_share": "on time"}


class KeyFigure(NamedTuple):
    """A figure in words, with its metric's name for whoever wants to look it up."""

    words: str
    value: str
    metric: str
    aside: str
    interval: Interval  # the numbers behind the value
    unit: str


class Overview(NamedTuple):
    """What an engineer asks first about a line."""

    sentences: list[str]
    key_figures: list[KeyFigure]
    types: Sheet
    phases: list[Station]
    pools: list[Station]
    states: list[State]  # those that the bars show
    bottlenecks: tuple[str, ...]
    has_shifts: bool


def overview(result: RunResult, found: Bottleneck | None = None) -> Overview:
    """The overview of a design. Unless its bottleneck was `found` and told, it is sought."""
    sentences = [outcome.describe_output(result), outcome.describe_fates(result)]
    if found is None and outcome.may_have_bottleneck(result.model):
        sentences.append(outcome.describe_bottleneck(result))
        found = result.bottleneck
    phases = phase_stations(result)
    pools = pool_stations(result)
    seen = {state for row in phases + pools for state, _ in row.shares}
    return Overview(
        sentences,
        key_figures(result),
        _type_sheet(result),
        phases,
        pools,
        states=[state for state in STATES if state in seen],
        bottlenecks=found.names if found else (),
        has_shifts=any(phase.has_gates for phase in result.model.phases),
    )


def key_figures(result: RunResult) -> list[KeyFigure]:
    """The few figures that sum up a design."""
    model = result.model
    found = []

    def add(metric: str, words: str, aside: str = "", sign: int = 1) -> None:
        value = result.metrics.get(metric)
        if not value or value.mean is None:
            return
        unit = fitting_unit(model, metric, [value])
        scaled = value.scaled(sign * unit.factor)
        text = figure(scaled)
        if unit.name == "%":
            text = outcome.rough_percent(value)
        elif unit.name.startswith("/"):
            words += unit_words(unit)
        else:
            text += unit_words(unit)
        name = metric if sign > 0 else f"−{metric}"
        found.append(KeyFigure(words, text, name, aside, scaled, unit.name))

    add("throughput", "output", outcome.daily_output(result))
    add("time_in_system_mean", "mean lead time", _most_within(result))
    add("in_system_mean", "work in progress", "jobs, on average")
    for metric, words in _IF_ABOVE_ZERO.items():
        if result.mean(metric):
            add(metric, words, "of arrivals")
    for metric, words in _IF_DEFINED.items():
        add(metric, words)
    if model.costs:
        per_job = result.mean("cost_per_job")
        aside = f"{number(abs(per_job), 3)} per job" if per_job else ""
        words, sign = ("cost", 1) if result.mean(main_cost(model)) >= 0 else ("earnings", -1)
        add(main_cost(model), words, aside, sign)
    if result.mean("investment"):
        add("investment", "all purchases")
    return found


def _most_within(result: RunResult) -> str:
    unit = fitting_unit(
        result.model, "time_in_system_mean", [result.metrics["time_in_system_mean"]]
    )
    time, _, high = result.metrics.get("time_in_system_p95", Interval(None)).scaled(unit.factor)
    if not time or (result.model.is_random and (high is None or high > _ROUGHEST * time)):
        return ""  # with no interval beside it, the figure would look surer than it is
    return f"95% within {number(time, 3)}{unit_words(unit)}"


def _type_sheet(result: RunResult) -> Sheet:
    model = result.model
    types = model.types if len(model.types) > 1 else []
    seen = [m for m in _IF_ABOVE_ZERO if any(result.mean(f"{name}.{m}") for name in types)]
    metrics = ["throughput", "time_in_system_mean", "in_system_mean", *seen, *_IF_DEFINED]
    sheet = by_owner(result, "Types", metrics, types)
    for row in sheet.rows:
        row[0] = type_label(model, row[0])
    return sheet
