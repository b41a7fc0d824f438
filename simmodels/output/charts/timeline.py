"""What each channel does, job by job."""

import numpy as np
from matplotlib.figure import Figure

from simmodels.measure.states import BUSY, STATES
from simmodels.model.model import Model
from simmodels.output.charts import timeline_data
from simmodels.output.charts.rows import Rows
from simmodels.output.charts.style import LETTER, SMALL, legend, look_of
from simmodels.output.charts.timeline_data import History, Row, Stretch
from simmodels.output.charts.units import clock_axis, clock_unit
from simmodels.palette import ACCENT
from simmodels.studies.results import RunResult
from simmodels.wording.figures import plural, short, time_in_unit

_JOBS_PER_INCH = 3.6  # on the busiest channel
_MOST_ROWS_WITH_NUMBERS = 12
_MARGINS = 0.3  # inches beside the names and the bars


def timeline(result: RunResult, history: History, width: float) -> Figure | None:
    """Draws a row for each channel, or for as many as fit, with a bar for each job."""
    model = result.model
    marked = _bottlenecks(result) if history.is_long else []
    channels = timeline_data.rows_around(history, marked[0] if marked else _busiest(result))
    stretches = timeline_data.excerpt(history, channels, int(_JOBS_PER_INCH * width))
    if not stretches:
        return None
    names = [_row_name(model, row) for row in channels]
    rows = Rows(width, names)
    start = min(s.begin for s in stretches)
    end = max(s.end for s in stretches)
    zero = start if history.is_long or start > end - start else 0
    factor = clock_axis(rows.axes, model.time_unit, start - zero, end - zero)
    place = {row: y for y, row in enumerate(channels)}
    bars = [(place[s.row], (s.begin - zero) * factor, (s.end - zero) * factor) for s in stretches]
    entries = {}
    for state in STATES:
        if own := [bar for bar, s in zip(bars, stretches, strict=True) if s.state is state]:
            y, begins, ends = zip(*own, strict=True)
            entries[state.words] = rows.bars(y, begins, ends, linewidth=0.5, **look_of(state))
    if not history.is_long and len(channels) <= _MOST_ROWS_WITH_NUMBERS:
        letters = (width - _MARGINS) / LETTER - max(map(len, names))
        _number_jobs(rows, bars, stretches, letters / (end - start))
    bold = [name for name, row in zip(rows.names, channels, strict=True) if row[0] in marked]
    for name in bold:
        name.set(color=ACCENT, weight="bold")
    remarks = ["the bottleneck is in bold"] if bold else []
    if left_out := len({s.row for s in history.stretches}) - len(channels):
        remarks.append(f"{plural(left_out, 'channel')} left out")
    title = f"{rows.axes.get_xlabel()} {_since(zero, model.time_unit)}"
    rows.axes.set_xlabel("\n".join([title, *remarks]))
    legend(rows.figure, entries)
    return rows.figure


def _bottlenecks(result: RunResult) -> list[int]:
    """The indices of the phases that are the bottleneck. A resource is none."""
    index = {phase.name: k for k, phase in enumerate(result.model.phases)}
    names = result.bottleneck.names if result.bottleneck else ()
    return [index[name] for name in names if name in index]


def _busiest(result: RunResult) -> int:
    return int(np.argmax([result.mean(f"{p.name}.busy_share") for p in result.model.phases]))


def _since(zero: float, time_unit: str | None) -> str:
    if not zero:
        return "from an empty start"
    return f"from {time_in_unit(zero, clock_unit(time_unit, zero), 3)} into the run"


def _number_jobs(
    rows: Rows,
    bars: list[tuple[int, float, float]],
    stretches: list[Stretch],
    letters_per_time: float,
) -> None:
    """Writes the jobs' numbers on the bars that have room for them."""
    for (row, left, right), stretch in zip(bars, stretches, strict=True):
        room = letters_per_time * (stretch.end - stretch.begin) - 0.3
        words = next((words for words in _job_labels(stretch) if len(words) < room), None)
        if words and stretch.state is BUSY:
            label = rows.axes.text((left + right) / 2, row, words, ha="center", va="center")
            label.set(color="white", size=SMALL, in_layout=False)


def _row_name(model: Model, row: Row) -> str:
    phase = model.phases[row[0]]
    name = short(phase.name, 16)
    return f"{name} #{row[1]}" if phase.channels > 1 else name


def _job_labels(stretch: Stretch) -> list[str]:
    """The ways to name the jobs of a bar, the fullest first: "1–3, 7", and then "×4"."""
    if len(stretch.batch) < 2:
        return [str(stretch.job)]
    runs: list[list[int]] = []
    for job in stretch.batch:
        if runs and job == runs[-1][-1] + 1:
            runs[-1].append(job)
        else:
            runs.append([job])
    numbers = (f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return [", ".join(numbers), f"×{len(stretch.batch)}"]
