"""Turns the tallies of a model's replications into metrics with confidence intervals."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import islice

import numpy as np
from frozendict import frozendict

from simmodels.arrays import Floats, Integers
from simmodels.estimates.findings import ERRORS, SEEN, Figures, Findings, as_row, numbered
from simmodels.estimates.pooled import find_percentiles
from simmodels.estimates.tallied import FEW, Design, find_tallied
from simmodels.goals import costs
from simmodels.goals.requirements import Requirement
from simmodels.goals.terms import Term
from simmodels.measure.histogram import GROUPS
from simmodels.measure.metrics.catalog import COSTS, INVESTMENT, Catalog, catalog
from simmodels.measure.metrics.metric import Kind, Metric
from simmodels.measure.tallies import Tallies
from simmodels.model.model import Model
from simmodels.statistics.estimate import UNSEEN_TAIL, Estimate, Interval, Reach

_NO_COSTS: Mapping[str, Interval] = frozendict()  # one for all the designs of a study
_RUNS_AT_ONCE = 50
_RESOLUTION = 0.02  # the rounding of a percentile and its limits


class Summary:
    """The estimates and intervals of one model's metrics, or of the given ones.

    Means, ratios and percentiles are worked out all at once, and costs on demand.
    """

    def __init__(self, model: Model, tallies: Tallies, *, metrics: Catalog | None = None) -> None:
        self.model = model
        self.tallies = tallies.check()
        self.catalog = metrics or catalog(model)
        self._others: dict[str, tuple[Estimate, Interval]] = {}

    @cached_property
    def tallied(self) -> Findings:
        """The metrics that come straight from its tallies, which are all but the costs."""
        return _find([self])[0]

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The metrics that were counted: all but the details that nobody wanted."""
        only = self.tallies.only
        return _counted(self.catalog, self.tallies.details) if only is None else only

    def estimate(self, name: str) -> Estimate:
        """A metric's value with its sampling error."""
        if name not in self.tallied.rows:
            is_a_total = self.catalog[name].is_a_total_cost
            return self._totals[name] if is_a_total else self._other(name)[0]
        estimate = self.tallied.estimate(name)
        if self.catalog[name].percentile:  # it has an error for each group of replications
            estimate.errors = estimate.errors[:GROUPS]
        return estimate

    def interval(self, name: str) -> Interval:
        """A metric with its confidence interval."""
        return self.tallied.interval(name) if name in self.tallied.rows else self._other(name)[1]

    def findings(self, names: Iterable[str]) -> Findings:
        """All that is known of these metrics."""
        return Findings(*self._table(names, self.tallied.table.shape[1]))

    @cached_property
    def all_findings(self) -> Findings:
        """All that is known of every metric that was counted."""
        return self.findings(self.names)

    def _table(self, names: Iterable[str], width: int) -> tuple[dict[str, int], Floats]:
        """The rows of these metrics, with only the first columns of their findings."""
        rows, sources, others = _sources(tuple(self.tallied.rows), tuple(names))
        table = self.tallied.table[sources, :width]
        for name in others:
            estimate, interval = self._other(name)
            table[rows[name]] = as_row(estimate, interval, self.unseen_in(name), width - ERRORS)[
                :width
            ]
        return rows, table

    def intervals(self, names: Iterable[str]) -> Figures:
        """The intervals of these metrics, by name."""
        return Figures(*self._table(names, ERRORS))

    @cached_property
    def items(self) -> list[costs.Item]:
        """The things that the model puts a price on."""
        return costs.cost_items(self.model)

    @cached_property
    def item_costs(self) -> dict[str, Estimate]:
        """Each priced item's cost over the window."""
        return costs.itemise(self.model, self.items, self.estimate)

    def term(self, term: Term) -> Estimate:
        """The estimate of a metric, or the exact value of a setting."""
        if term.metric:
            return self.estimate(term.name)
        return Estimate.exact(term.setting_in(self.model))

    def unseen(self, term: Term) -> Reach:
        """As `unseen_in`, for a metric or a setting. A setting is exact."""
        return self.unseen_in(term.name) if term.metric else Reach()

    def unseen_in(self, name: str) -> Reach:
        """How far a metric could be off because of events that were seen rarely or never.

        This comes on top of its sampling error, which `Estimate.reach` gives.
        It is infinite above a percentile whose upper limit is open, so no decision rests on one.
        """
        metric = self.catalog[name]
        if metric.is_a_total_cost:
            per = {"cost_rate": "duration", "cost_per_job": "served"}.get(name)
            total = Reach.total(self.unseen_in_items.values())
            return total.scaled(1 / (self.estimate(per).value or math.inf)) if per else total
        if name in self.tallied.rows and not metric.percentile:
            reach = self.tallied.reach(name)
            is_a_usual_sd = metric.sd_of and not self.is_rare(name)
            # Of its upper limit, only the part that its errors do not tell.
            return Reach(0, reach.up * UNSEEN_TAIL / (1 + UNSEEN_TAIL)) if is_a_usual_sd else reach
        mean, low, high = self.interval(name)
        if not metric.percentile or mean is None or low is None:
            return Reach()
        if high is None:
            return Reach(mean - low, math.inf)
        # A tail that was little seen makes the interval lopsided.
        return Reach(0, max((high - mean) - (mean - low) - _RESOLUTION * mean, 0))

    @cached_property
    def unseen_in_items(self) -> dict[str, Reach]:
        """As `unseen_in`, for each priced item's cost."""
        duration = self.estimate("duration").value
        reaches = {}
        for item in self.items:
            unseen = Reach() if item.is_absent else self.unseen(item.term)
            price = item.price * (duration if item.over_window else 1)
            reaches[item.term.name] = unseen.scaled(price)
        return reaches

    def item_intervals(self, per: str | None = None) -> Mapping[str, Interval]:
        """Each priced item's cost, or that divided by a metric."""
        if not self.items:
            return _NO_COSTS
        whole = self.estimate(per) if per else Estimate.exact(1)
        intervals = {}
        for item in self.items:
            name = item.term.name
            interval = (self.item_costs[name] / whole).interval(self.model.run.confidence)
            reach = self.unseen_in_items[name].scaled(1 / (whole.value or math.inf))
            intervals[name] = interval.widened(reach).within(*costs.range_of([item]))
        return intervals

    def excess(self, requirement: Requirement) -> tuple[Estimate, Reach]:
        """By how much the design is past the bound, and how far rare events could move that."""
        total = Estimate.exact(-requirement.bound)
        unseen = []
        for weight, term in requirement.terms:
            total += self.term(term) * weight
            unseen.append(self.unseen(term).scaled(weight))
        sign = 1 if "<" in requirement.sign else -1
        return total * sign, Reach.total(unseen).scaled(sign)

    @cached_property
    def _totals(self) -> dict[str, Estimate]:
        return costs.totals(self.item_costs, self.estimate)

    def _other(self, name: str) -> tuple[Estimate, Interval]:
        """A cost, or a metric of a channel that this design does not have."""
        if name not in self._others:
            self._others[name] = self._work_out(self.catalog[name])
        return self._others[name]

    def _work_out(self, metric: Metric) -> tuple[Estimate, Interval]:
        confidence = self.model.run.confidence
        if metric.is_a_total_cost:
            estimate = self._totals[metric.name]
            interval = estimate.interval(confidence).widened(self.unseen_in(metric.name))
            return estimate, interval.within(*costs.range_of(self.items))
        if metric.kind is Kind.COST:
            estimate = Estimate.exact(costs.investment(self.model))
        elif metric.name in self.catalog:
            raise KeyError(f"{metric.name} was not counted")
        else:
            estimate = Estimate(math.nan, np.zeros(len(self.tallies)), 0)
        return estimate, estimate.interval(confidence)

    def rare_sightings(self, name: str) -> int | None:
        """How many replications saw a metric's event, if too few for their spread to be trusted."""
        metric = self.catalog[name]
        if name in self.tallied.rows and not metric.percentile:
            seen = float(self.tallied.table[self.tallied.rows[name], SEEN])
            return None if math.isnan(seen) else int(seen)
        if not (metric.percentile and metric.event and self.model.is_random):
            return None
        seen = int(np.count_nonzero(self.tallies[metric.event]))
        return seen if seen < min(FEW, len(self.tallies)) else None

    def is_rare(self, name: str) -> bool:
        """Whether a metric has `rare_sightings`."""
        return self.rare_sightings(name) is not None

    def of_first(self, count: int) -> "Summary":
        """The summary of the first replications. If that is not all, it has no percentiles."""
        if count == len(self.tallies):
            return self
        return Summary(self.model, self.tallies.first(count))

    def by_replication(self) -> dict[str, Floats]:
        """Every metric but the percentiles, which exist only for all jobs pooled."""
        columns = {}
        for name in self.names:
            metric = self.catalog[name]
            if not metric.percentile and metric.tally in self.tallies.names:
                per = self.tallies[metric.per] if metric.per else np.ones(1)
                values = self.tallies[metric.tally] / np.where(per > 0, per, math.nan)
                columns[name] = (
                    np.sqrt(values) if metric.sd_of else np.minimum(values, _most(metric))
                )
        if self.model.costs:
            columns[INVESTMENT.name] = np.full(len(self.tallies), costs.investment(self.model))
            undefined = np.full(len(self.tallies), math.nan)

            def column(name: str) -> Floats:
                return columns.get(name, undefined)

            with np.errstate(all="ignore"):
                itemised = costs.itemise(self.model, self.items, column)
                totals = costs.totals(itemised, column)
            columns |= {name: np.where(np.isinf(x), math.nan, x) for name, x in totals.items()}
        return columns


def summarise(designs: Iterable[tuple[Model, Tallies | None]]) -> Iterator[Summary | None]:
    """The summary of each design that has tallies, worked out some at a time."""
    designs = iter(designs)
    while some := list(islice(designs, _RUNS_AT_ONCE)):
        summaries = [Summary(model, tallies) if tallies else None for model, tallies in some]
        work_out_together(filter(None, summaries))
        yield from summaries


def work_out_together(summaries: Iterable[Summary]) -> None:
    """Works out the `tallied` of many summaries, which is far quicker than one at a time."""
    alike = defaultdict(list)
    for summary in summaries:
        alike[len(summary.tallies), summary.model.run.confidence].append(summary)
    for group in alike.values():
        for summary, findings in zip(group, _find(group), strict=True):
            summary.tallied = findings


def _find(summaries: Sequence[Summary]) -> list[Findings]:
    designs = [Design(each.model, each.tallies, each.catalog) for each in summaries]
    means = find_tallied(designs)
    if not any(design.tallies.histograms for design in designs):
        return means
    return list(map(Findings.joined, means, find_percentiles(designs)))


@lru_cache(maxsize=256)
def _counted(metrics: Catalog, details: tuple[str, ...]) -> tuple[str, ...]:
    wanted = set(details)
    names = [name for name, metric in metrics.items() if not metric.is_detail or name in wanted]
    return (*names, *(name for name in details if name not in metrics))


@lru_cache(maxsize=256)
def _sources(
    tallied: tuple[str, ...], names: tuple[str, ...]
) -> tuple[dict[str, int], Integers, list[str]]:
    """The rows of these names, the tallied rows that they come from, and the names with none.

    Those get row 0, which stands in until they are worked out.
    """
    rows = numbered(tuple(dict.fromkeys(names)))
    known = numbered(tallied)
    sources = np.array([known.get(name, 0) for name in rows], dtype=np.int64)
    return rows, sources, [name for name in rows if name not in known]


def _most(metric: Metric) -> float:
    """The cap on a metric: 1 for a share, though a short window may lose more jobs than arrive."""
    return 1 if metric.kind is Kind.SHARE else math.inf


def needs_percentiles(model: Model, name: str) -> bool:
    """Whether a metric rests on a percentile or a longest queue."""
    metric = catalog(model).find(name)
    if metric in COSTS:
        return any(needs_percentiles(model, item.term.name) for item in costs.cost_items(model))
    return bool(metric and metric.percentile) or name.endswith(".queue_max")
