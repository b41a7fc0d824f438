"""All that a page shows of one design: its answer, key figures, stations, tables and charts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import NamedTuple

from simmodels.errors import NoAnswer, listing
from simmodels.estimates.differences import clear_sign, pair
from simmodels.goals.costs import main_cost
from simmodels.measure.states import STATES, State
from simmodels.model.working_time import working_days
from simmodels.output.cells import Chart, Table
from simmodels.output.design import outcome
from simmodels.output.design.orders import all_orders, describe_orders, late_orders
from simmodels.output.design.stations import Station, phase_stations, pool_stations
from simmodels.output.design.tables import (
    frequency_tables,
    load_table,
    period_table,
    run_tables,
    theory_table,
)
from simmodels.statistics.estimate import Interval
from simmodels.studies.diagnosis.bottleneck import Limits
from simmodels.studies.effects import describe_limits
from simmodels.studies.results import RunResult
from simmodels.studies.theory import solve_exactly
from simmodels.studies.uncertain import describe_spread
from simmodels.wording.figures import figure, fitting_unit, number, unit_words

_ROUGHEST = 1.3  # an upper limit, over its figure
_IF_ABOVE_ZERO = {"loss_share": "lost", "abandon_share": "gave up"}
_IF_DEFINED = {"yield_share": "yield", "on_time_share": "on time"}
_CHECKED = ("throughput", "loss_share", "abandon_share", "time_in_system_mean", "cost_rate")
_CHECKED_BY_PHASE = ("wait_mean", "queue_mean", "busy_share", "blocked_share")
_MOST_PHASES_CHECKED = 6
_MOST_ORDERS_SHOWN = 12
_MOST_ORDERS_LISTED = 2_000  # a workbook has any number


class KeyFigure(NamedTuple):
    """A figure in words, with its metric's name for whoever wants to look it up."""

    words: str
    value: str
    metric: str
    aside: str
    interval: Interval  # the numbers behind the value
    unit: str


@dataclass(frozen=True)
class DesignView:
    """What an engineer asks about one design, which must have all the usual metrics.

    Attributes:
        told: The bottleneck's names, if the page tells of it elsewhere or must not seek it.
        asked: The metrics that the user named.
        is_changed: Whether it differs from the model as it is written.
    """

    result: RunResult
    heading: str = "The line"
    told: tuple[str, ...] | None = None
    asked: Sequence[str] = ()
    is_changed: bool = False

    @property
    def _seeks_bottleneck(self) -> bool:
        return self.told is None and outcome.may_have_bottleneck(self.result.model)

    @property
    def bottlenecks(self) -> tuple[str, ...]:
        """The phases or resources to mark; several if they cannot be told apart."""
        found = self.result.bottleneck if self._seeks_bottleneck else None
        return found.names if found else self.told or ()

    @property
    def sentences(self) -> list[str]:
        """What holds it back, what it turns out, and what becomes of the other jobs."""
        result = self.result
        told = [outcome.describe_overload(result), *describe_orders(result), self.limits]
        told.append(f"{outcome.describe_output(result)} {outcome.describe_fates(result)}".strip())
        told.append(describe_spread(result.uncertain))
        return list(filter(None, told))

    @property
    def limits(self) -> str:
        """What the bottleneck is, unless the page tells of it elsewhere."""
        if not self._seeks_bottleneck:
            return ""
        return describe_limits(self.result, Limits(self.result.bottleneck, self.result.shortage))

    @property
    def remarks(self) -> str:
        """What its key figures do not tell."""
        limits = self.limits
        if limits and self.is_changed:
            limits = f"Once that change is made, {limits[0].lower()}{limits[1:]}"
        told = *describe_orders(self.result), outcome.describe_fates(self.result), limits
        return " ".join(told)

    @property
    def key_figures(self) -> list[KeyFigure]:
        return key_figures(self.result)

    @cached_property
    def phases(self) -> list[Station]:
        return phase_stations(self.result)

    @cached_property
    def pools(self) -> list[Station]:
        return pool_stations(self.result)

    @property
    def states(self) -> list[State]:
        """The states that the stations' bars show."""
        seen = {state for row in self.phases + self.pools for state, _ in row.shares}
        return [state for state in STATES if state in seen]

    @cached_property
    def late_orders(self) -> Table:
        """The orders that are likeliest to be late. It has no rows without a table of orders."""
        return late_orders(self.result, _MOST_ORDERS_SHOWN)

    @property
    def order_chart(self) -> Chart:
        """Their operations on a timeline."""
        from simmodels.output.charts.orders import order_timeline

        caption = "in the first replication. A thick bar is work, and a thin one the wait for it."
        draw = partial(order_timeline, self.result)
        return Chart("orders", draw, "Where these orders spend their time,", caption)

    def tables(self) -> list[Table]:
        """All its figures that are worth reading."""
        result = self.result
        asked = [period_table(result, self.asked), *frequency_tables(result)]
        tables = [load_table(result), *asked, *run_tables(result)]
        if 0 < len(result.outlooks) <= _MOST_ORDERS_LISTED:
            tables.append(all_orders(result))
        return sorted(tables, key=lambda table: bool(table.folded))

    def beside_theory(self) -> Table | None:
        """Its main figures beside their exact values, if theory has any."""
        model = self.result.model
        try:
            exact = solve_exactly(model)
        except NoAnswer:
            return None
        phases = model.phases[:_MOST_PHASES_CHECKED]
        names = [*_CHECKED, *(f"{p.name}.{name}" for p in phases for name in _CHECKED_BY_PHASE)]
        table = theory_table(exact, list(filter(exact.metrics.get, names)), self.result)
        note = "These hold in the long run; a short run from an empty start may differ from them."
        return table._replace(note=f"{exact.method}. {note}")

    def main_charts(self) -> list[Chart]:
        """The charts that could stand for the design, the likeliest first."""
        charts = {chart.name: chart for chart in replace(self, told=()).charts()}
        split = charts["time_split"]._replace(title="Where the time goes.")
        return [
            charts["periods"],
            self.order_chart,
            split,
            charts["queues_over_time"],
            charts["diagram"],
        ]

    def charts(self) -> list[Chart]:
        """Its charts, in the order of a report."""
        from simmodels.output.charts import diagram, places, queues, shares, timeline

        result = self.result
        model = result.model
        jobs = "Every type of job is counted" if len(model.types) > 1 else "Every job is counted"
        closed = ", closed hours included" if model.period or model.has_gates else ""
        left_out = [each.name or "" for each in model.job_types if not each.counted]
        counts = f" The counts leave out {listing(left_out)}." if left_out else ""
        most = queues.MOST_QUEUES
        has_more = len(queues.phases_with_queues(result, most + 1)) > most
        which = f" Only the {most} longest queues are drawn." if has_more else ""
        history = cache(partial(timeline.history, model))
        return [
            Chart(
                "diagram",
                partial(diagram.diagram, result, self.bottlenecks),
                "The flow of jobs.",
                f"Rates are of all the time after the warm-up{closed}.{counts}",
            ),
            Chart("time_split", lambda _: shares.time_split(result)),
            Chart(
                "resources",
                lambda _: shares.resources(result),
                "Where the resources' time goes,",
                "and how long a request waits for one. A unit is in use while a job or a repair "
                "holds it. Other shares on this page leave out the time off.",
            ),
            Chart(
                "places",
                lambda _: places.places(result),
                "Waiting places, and how many are used.",
                f"{jobs}{closed}. The longest queue is averaged over the replications.",
            ),
            Chart(
                "waits",
                lambda _: queues.waits(result),
                "How long jobs wait.",
                "Read a time below, and the share that waits longer on the left. Every job that "
                f"got its turn is counted, with all its wait{closed}.{which}",
            ),
            Chart(
                "queue_lengths",
                lambda _: queues.queue_lengths(result),
                "How long the queues are,",
                f"sampled after the warm-up. {jobs}{closed}.{which}",
            ),
            Chart(
                "stocks",
                partial(queues.stocks, result),
                "The level of each stock,",
                "sampled through the run. The time empty is of all runs, after the warm-up"
                f"{closed}.",
            ),
            Chart(
                "queues_over_time",
                partial(queues.queues_over_time, result),
                "Queues over time,",
                f"averaged over up to 20 replications. {jobs}{closed}.{which}",
            ),
            Chart(
                "periods",
                partial(queues.periods, result, self.asked),
                "Period by period,",
                f"with intervals.{counts}",
            ),
            Chart(
                "timeline",
                lambda width: timeline.timeline(
                    result, history(), width, bottlenecks=self.bottlenecks
                ),
                "Job by job,",
                "in the first replication. A row is a channel, and white is starved.",
            ),
        ]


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
    if found and (days := working_days(model)):  # the mean of an hour has the closed ones in it
        daily = result.metrics["served"].scaled(1 / days)
        aside = f"{found[0].value}{found[0].words.removeprefix('output')}, round the clock"
        words = "output per working day"
        found[0] = KeyFigure(words, figure(daily), "served", aside, daily, "/working day")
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


def changes_in_key_figures(result: RunResult, base: RunResult) -> dict[str, str]:
    """By its metric, whether each key figure is clearly up or down from another design's."""
    if result.model.time_unit != base.model.time_unit:
        return {}
    before = {key.metric: key for key in key_figures(base)}
    changes = {}
    for key in key_figures(result):
        if not (old := before.get(key.metric)):
            continue
        # Output per working day is no count, so it does not grow with the length of the run.
        name = key.metric.replace("served", "throughput").removeprefix("−")
        difference = pair(result.estimates(), base.estimates(), [name]).difference()[name]
        change = difference.scaled(-1 if key.metric.startswith("−") else 1)
        told = {1: "▲ up from", -1: "▼ down from", 0: "no clear change from"}[clear_sign(change)]
        was = number(old.interval.mean or 0, 3) + ("%" if old.unit == "%" else "")
        changes[key.metric] = f"{told} {was}" + (f" {old.unit}" if old.unit != key.unit else "")
    return changes


def _most_within(result: RunResult) -> str:
    unit = fitting_unit(
        result.model, "time_in_system_mean", [result.metrics["time_in_system_mean"]]
    )
    time, _, high = result.metrics.get("time_in_system_p95", Interval(None)).scaled(unit.factor)
    if not time or (result.model.is_random and (high is None or high > _ROUGHEST * time)):
        return ""  # with no interval beside it, the figure would look surer than it is
    return f"95% within {number(time, 3)}{unit_words(unit)}"
