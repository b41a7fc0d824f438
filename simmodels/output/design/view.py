"""All that a page shows of one design: its answer, key figures, stations, tables and charts."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

from simmodels.errors import NoAnswer
from simmodels.goals.costs import main_cost
from simmodels.measure.states import STATES, State
from simmodels.output.cells import Chart, Table
from simmodels.output.design import outcome
from simmodels.output.design.stations import Station, phase_stations, pool_stations
from simmodels.output.design.tables import (
    frequency_tables,
    period_table,
    run_tables,
    theory_table,
    type_table,
)
from simmodels.statistics.estimate import Interval
from simmodels.studies.results import RunResult
from simmodels.studies.theory import solve_exactly
from simmodels.wording.figures import figure, fitting_unit, number, unit_words

_ROUGHEST = 1.3  # an upper limit, over its figure
_IF_ABOVE_ZERO = {"loss_share": "lost", "abandon_share": "gave up"}
_IF_DEFINED = {"yield_share": "yield", "on_time_share": "on time"}
_CHECKED = ("throughput", "loss_share", "abandon_share", "time_in_system_mean", "cost_rate")
_CHECKED_BY_PHASE = ("wait_mean", "queue_mean", "busy_share", "blocked_share")
_MOST_PHASES_CHECKED = 6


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
    """

    result: RunResult
    heading: str = "The line"
    told: tuple[str, ...] | None = None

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
        """What it turns out, what becomes of the other jobs, and what holds it back."""
        told = [outcome.describe_output(self.result), outcome.describe_fates(self.result)]
        return told + ([outcome.describe_bottleneck(self.result)] if self._seeks_bottleneck else [])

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

    @property
    def types(self) -> Table:
        """The main figures of each type of job, if there are several."""
        result = self.result
        types = result.model.types if len(result.model.types) > 1 else []
        seen = [m for m in _IF_ABOVE_ZERO if any(result.mean(f"{name}.{m}") for name in types)]
        metrics = ["throughput", "time_in_system_mean", "in_system_mean", *seen, *_IF_DEFINED]
        return type_table(result, metrics, types)

    def tables(self) -> list[Table]:
        """All its figures that are worth reading."""
        return [*run_tables(self.result), period_table(self.result), *frequency_tables(self.result)]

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

    def charts(self) -> list[Chart]:
        """Its charts, in the order of a report."""
        from simmodels.output.charts import diagram, places, queues, shares, timeline

        result = self.result
        most = queues.MOST_QUEUES
        has_more = len(queues.phases_with_queues(result, most + 1)) > most
        which = f" Only the {most} longest queues are drawn." if has_more else ""
        history = timeline.history(result.model)
        return [
            Chart(
                "diagram", partial(diagram.diagram, result, self.bottlenecks), "The flow of jobs."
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
                "The longest queue is averaged over the replications.",
            ),
            Chart(
                "waits",
                lambda _: queues.waits(result),
                "How long jobs wait.",
                f"Read a time below, and the share that waits longer on the left.{which}",
            ),
            Chart(
                "queue_lengths",
                lambda _: queues.queue_lengths(result),
                "How long the queues are,",
                f"sampled over the measured period.{which}",
            ),
            Chart(
                "stocks",
                partial(queues.stocks, result),
                "The level of each stock,",
                "sampled through the run. The time empty is of all runs, after the warm-up.",
            ),
            Chart(
                "queues_over_time",
                partial(queues.queues_over_time, result),
                "Queues over time,",
                f"averaged over up to 20 replications.{which}",
            ),
            Chart(
                "periods", partial(queues.periods, result), "Period by period,", "with intervals."
            ),
            Chart(
                "timeline",
                partial(timeline.timeline, result, history, bottlenecks=self.bottlenecks),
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
