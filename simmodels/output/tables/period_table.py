"""The table of `--every`, as text for people."""

from collections.abc import Sequence

from simmodels.output.tables.sheets import Sheet, from_columns, series
from simmodels.studies.results import RunResult
from simmodels.text.quantities import SECONDS, write_time
from simmodels.text.units import clock_time


def period_sheet(result: RunResult, metrics: Sequence[str] = ()) -> Sheet:
    """A table with a row for each period of `--every` in which something happened."""
    model = result.model
    periods = result.by_period
    known = list(periods[0].metrics) if periods else []
    seen = [name for name in known if any(period.metrics[name].mean for period in periods)]
    counts = [n for n in ("arrived", "served", "lost", "abandoned", "scrapped") if n in seen]
    own = [name for name in ("on_time_share", *model.measures) if name in known][:4]
    waits = [name for name in seen if name.endswith((".wait_mean", ".busy_share"))][:6]
    names = [name for name in metrics if name in known] or [*counts, *own, *waits]

    # Not the hours when it is closed.
    periods = [p for p in periods if any(interval.mean for interval in p.metrics.values())]
    columns = [["from", *(_period_name(result, period.begin) for period in periods)]]
    for name in names:
        values = [period.metrics[name] for period in periods]
        heading, *cells = series(model, name, values)
        # Quiet hours are many, and their limits would only crowd the table.
        cells = ["0" if v.mean == 0 else cell for v, cell in zip(values, cells, strict=True)]
        columns.append([heading, *cells])
    return from_columns(columns)


def _period_name(result: RunResult, time: float) -> str:
    unit = result.model.time_unit
    every = result.every
    if unit and every and every * SECONDS[unit] % 60 == 0 and every * SECONDS[unit] < SECONDS["d"]:
        return clock_time(round(time * SECONDS[unit] / 60))
    return write_time(time, unit)
