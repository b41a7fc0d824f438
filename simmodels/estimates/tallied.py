"""The metrics that are a mean, a ratio or an sd of tallies, worked out for many designs at once."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from simmodels.arrays import Flags, Floats, Integers
from simmodels.estimates.findings import ERRORS, Findings, numbered, parted, stretches
from simmodels.measure.metrics.catalog import Catalog
from simmodels.measure.metrics.metric import Kind, Metric
from simmodels.measure.tallies import Tallies
from simmodels.model.model import Model, once_for_all_sizes
from simmodels.statistics.estimate import UNSEEN_TAIL, Estimates, pooled_sd
from simmodels.statistics.limits import most_events

FEW = 5  # an event that fewer replications saw is rare, unless that is all of them
_SPELL = 2  # an unseen spell is taken to last so many of the model's longest mean time
_ROWS_OF_TALLIES = 5  # the first columns of a recipe


class Design(NamedTuple):
    """One design's replications, and the metrics that they are read as."""

    model: Model
    tallies: Tallies
    metrics: Catalog


class _Recipe(NamedTuple):
    """How a metric is worked out: whole numbers for one metric, and arrays for many."""

    top: Any  # these five are rows of the tallies; one that does not apply is that of `top`
    per: Any
    total: Any  # of the times whose sd this is
    event: Any
    trials: Any  # the jobs that could have met the event; as a rule, `per`
    is_ratio: Any
    is_sd: Any
    has_event: Any
    is_share: Any
    is_of_time: Any  # and not of jobs
    is_length: Any  # if its event was never seen, nothing tells how large it would be
    can_be_negative: Any


def find_tallied(designs: Sequence[Design]) -> list[Findings]:
    """Each design's findings, for every such metric whose tallies it has.

    The designs must be alike in their confidence and their number of replications.
    """
    known = [_recipes(d.metrics, tuple(d.tallies.names), d.tallies.details) for d in designs]
    sizes = [len(rows) for rows, _ in known]
    recipes = np.concatenate([recipe for _, recipe in known], axis=1)
    parts = [design.tallies.values for design in designs]
    tallies = np.concatenate(parts) if len(parts) > 1 else parts[0]  # one may be very large
    firsts = np.cumsum([0, *(len(design.tallies.values) for design in designs[:-1])])
    recipes[:_ROWS_OF_TALLIES] += np.repeat(firsts, sizes)
    durations = tallies[firsts + [design.tallies.names["duration"] for design in designs]]
    pairs = zip(designs, known, strict=True)
    spells = np.concatenate([_spells(design.model, rows) for design, (rows, _) in pairs])
    spells = np.minimum(spells, np.repeat(durations.mean(axis=1), sizes))
    is_random = np.repeat([design.model.is_random for design in designs], sizes)

    risk = (1 - designs[0].model.run.confidence) / 2
    table = np.empty((sum(sizes), ERRORS + tallies.shape[1]))
    for rows in stretches(*table.shape):
        sources = recipes[:_ROWS_OF_TALLIES, rows]
        flags = recipes[_ROWS_OF_TALLIES:, rows].astype(bool)
        recipe = _Recipe(*sources, *flags)
        table[rows] = _find(recipe, tallies, is_random[rows], spells[rows], risk)
    tables = zip(known, parted(table, sizes), strict=True)
    return [Findings(rows, part) for (rows, _), part in tables]


def _spells(model: Model, rows: dict[str, int]) -> Floats:
    """For the metric of each row, how long an event that was never seen is taken to last."""
    usual, of_repairs = _lengths_of_spells(model)
    spells = np.full(len(rows), usual)
    for name, row in rows.items() if of_repairs else ():
        if name.endswith((".down_time", ".down_share")):
            spells[row] = of_repairs.get(model.steps_of(name)[0], usual)
    return spells


@once_for_all_sizes
def _lengths_of_spells(model: Model) -> tuple[float, dict[str, float]]:
    """The allowance for any spell, and the length of a stop of each phase or resource."""
    causes = {phase.name: phase.causes for phase in model.phases}
    causes |= {name: resource.breakdowns for name, resource in model.resources.items()}
    uptimes = {id(cause.uptime) for of_owner in causes.values() for cause in of_owner}
    means = (law.expected for law in model.distributions() if id(law) not in uptimes)
    usual = _SPELL * max([float(model.period or 0), *means])
    of_repairs = {
        name: max(cause.repair.expected + (usual if cause.needs else 0) for cause in of_owner)
        for name, of_owner in causes.items()
        if of_owner
    }
    return usual, of_repairs


@lru_cache(maxsize=256)
def _recipes(
    metrics: Catalog, tallies: tuple[str, ...], details: tuple[str, ...]
) -> tuple[dict[str, int], Integers]:
    """The rows of the metrics that these tallies give, and a column with each one's recipe."""
    rows = numbered(tallies)
    usual = (name for name, metric in metrics.items() if not metric.is_detail)
    recipes = {}
    for name in (*usual, *details):
        metric = metrics[name]
        total = metric.sd_of and f"{metric.sd_of}_total"
        named = metric.tally, metric.per, total, metric.event, metric.trials or metric.per
        sources = [source or metric.tally for source in named]
        if metric.is_tallied and all(source in rows for source in sources):
            recipes[name] = _recipe(metric, [rows[source] for source in sources])
    table = np.array(list(recipes.values()), dtype=np.int64).reshape(-1, len(_Recipe._fields))
    return numbered(tuple(recipes)), table.T


def _recipe(metric: Metric, sources: list[int]) -> _Recipe:
    top, per, total, event, trials = sources
    return _Recipe(
        top,
        per,
        total,
        event,
        trials,
        is_ratio=bool(metric.per),
        is_sd=bool(metric.sd_of),
        has_event=bool(metric.event),
        is_share=metric.kind is Kind.SHARE,
        is_of_time=metric.of_channel_time,
        is_length=metric.kind is Kind.TIME or (metric.kind is Kind.LEVEL and bool(metric.per)),
        can_be_negative=metric.can_be_negative,
    )


@np.errstate(all="ignore")
def _find(recipe: _Recipe, tallies: Floats, is_random: Flags, spell: Floats, risk: float) -> Floats:
    """The rows of the findings. `spell` is how long an event that was never seen could last."""
    estimates = _estimate(recipe, tallies)
    mean = estimates.values
    down, up = estimates.reaches(risk)
    low = mean - down
    high = mean + up * np.where(recipe.is_sd, 1 + UNSEEN_TAIL, 1)

    seen = _sightings(recipe, tallies)
    is_rare = recipe.has_event & is_random & (seen < min(FEW, tallies.shape[1]))
    is_open = is_rare & (seen == 0) & recipe.is_length
    unseen = np.zeros(len(mean))  # what spells that were never seen could add
    rare = np.flatnonzero(is_rare & ~np.isnan(low))
    if len(rare):
        of_rare = _Recipe(*(column[rare] for column in recipe))
        given = of_rare, tallies, mean[rare], seen[rare], spell[rare]
        least, most, share = _poisson_limits(*given, risk)
        low[rare] = np.minimum(low[rare], least)
        high[rare] = np.maximum(high[rare], most)
        unseen[rare] = spell[rare] * np.where(of_rare.is_sd, np.sqrt(share), share)
    low = np.where(recipe.can_be_negative, low, np.maximum(low, 0))
    high = np.where(recipe.is_share, np.minimum(high, 1), high)
    high[is_open] = np.nan

    has_own_reach = ~np.isnan(low) & (is_rare | recipe.is_sd)
    reach_down = np.where(has_own_reach, mean - low, 0)
    reach_up = np.where(has_own_reach, np.where(is_open, unseen, high - mean), 0)
    rare_sightings = np.where(is_rare, seen, np.nan)
    known = [mean, low, high, reach_down, reach_up, rare_sightings]
    return np.column_stack([*known, estimates.freedom, estimates.errors])


def _sightings(recipe: _Recipe, tallies: Floats) -> Integers:
    """How many replications saw each metric's event. All of the jobs may be as rare as none."""
    seen = np.count_nonzero(tallies[recipe.event], axis=1)
    shares = np.flatnonzero(recipe.is_share & ~recipe.is_of_time)
    some = tallies[recipe.top[shares]]
    others = tallies[recipe.per[shares]] - some
    seen[shares] = np.count_nonzero([some, others], axis=2).min(axis=0)
    return seen


def _poisson_limits(
    recipe: _Recipe, tallies: Floats, mean: Floats, seen: Integers, spell: Floats, risk: float
) -> tuple[Floats, Floats, Floats]:
    """The limits that so few sightings allow, and the most events there could be for each job."""
    count = tallies.shape[1]
    most = np.array([most_events(few, risk) for few in range(FEW)])[seen]
    # A box of ten is lost as one, so it is the fewer of boxes and arrivals that could be.
    trials = np.minimum(tallies[recipe.per].sum(axis=1), tallies[recipe.trials].sum(axis=1))
    whole = np.where(recipe.is_ratio, trials, count)
    is_nearly_all = recipe.is_share & ~recipe.is_of_time & (mean > 0.5)
    if_seen = np.where(is_nearly_all, 1 - mean, mean) * most / seen
    is_share_of_time = recipe.is_share & recipe.is_of_time
    # Each event takes a spell out of the whole time, and at most a replication's part of it.
    if_not = np.where(is_share_of_time, most * np.minimum(spell / whole, 1 / count), most / whole)
    amount = np.where(seen > 0, if_seen, if_not)
    low = np.where(is_nearly_all, 1 - amount, np.inf)
    high = np.where(is_nearly_all, -np.inf, amount)
    return low, high, most / whole


def _estimate(recipe: _Recipe, tallies: Floats) -> Estimates:
    """A mean is a ratio to the number of replications in which the tally is defined."""
    tops = tallies[recipe.top]
    bottoms = tallies[recipe.per]
    is_mean = ~recipe.is_ratio[:, None]
    is_defined = ~np.isnan(tops)
    estimates = Estimates.ratio(
        np.where(is_mean & ~is_defined, 0, tops), np.where(is_mean, is_defined, bottoms)
    )
    sds = np.flatnonzero(recipe.is_sd)
    if len(sds):
        estimates[sds] = pooled_sd(bottoms[sds], tallies[recipe.total[sds]], tops[sds])
    # A short window may lose more jobs than arrive in it.
    estimates.values[recipe.is_share & (estimates.values > 1)] = 1
    return estimates
