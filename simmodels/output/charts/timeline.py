"""What each channel does, job by job."""

from matplotlib.figure import Figure

from simmodels.measure.states import BUSY, STATES
from simmodels.model.model import Model
from simmodels.output import timeline_data
from simmodels.output.charts.rows import Rows
from simmodels.output.charts.style import ACCENT, LETTER, SMALL, legend, look_of, short
from simmodels.output.charts.units import clock_axis, time_in_words
from simmodels.output.timeline_data import History, Row, Stretch
from simmodels.studies.results import RunResult, mean_of

_JOBS_PER_INCH = 3.6  # on the busiest channel
_MOST_ROWS_WITH_NUMBERS = 12
_MARGINS = 0.3  # inches beside the names and the bars


def timeline(result: RunResult, history: History, width: float) -> Figure | None:
    """Draws a row for each channel, or for as many as fit, with a bar for each job."""
    model = result.model
    focus = _focus(result)
    channels = timeline_data.rows_around(history, focus)
    stretches = timeline_data.excerpt(history, channels, int(_JOBS_PER_INCH * width))
    if not stretches:
        return None
    names = [_row_name(model, row) for row in channels]
    rows = Rows(width, names)
    start = min(s.begin for s in stretches)
    end = max(s.end for s in stretches)
    zero = start if history.is_long or start > end - start else 0
    factor = clock_axis(rows.axes, model.time_unit, start - zero, end - zero)
    since = f"from {time_in_words(zero, model.time_unit)} into the run"
    rows.axes.set_xlabel(f"{rows.axes.get_xlabel()} {since if zero else 'from an empty start'}")
    place = {row: y for y, row in enumerate(channels)}
    bars = [(place[s.row], (s.begin - zero) * factor, (s.end - zero) * factor) for s in stretches]
    entries = {}
    for state in STATES:
        if own := [bar for bar, s in zip(bars, stretches, strict=True) if s.state is state]:
            y, begins, ends = zip(*own, strict=True)
            entries[state.words] = rows.bars(y, begins, ends, linewidth=0.5, **look_of(state))
    letters = (width - _MARGINS) / LETTER - max(map(len, names))
    for (row, begin, finish), stretch in zip(bars, stretches, strict=True):
        if stretch.state is BUSY and len(channels) <= _MOST_ROWS_WITH_NUMBERS:
            room = letters * (stretch.end - stretch.begin) / (end - start)
            if words := next((w for w in _job_labels(stretch) if len(w) + 0.3 < room), None):
                label = rows.axes.text((begin + finish) / 2, row, words, ha="center", va="center")
                label.set(color="white", size=SMALL, in_layout=False)
    for name, (phase, _) in zip(rows.names, channels, strict=True):
        if history.is_long and model.phases[phase].name in _bottlenecks(result):
            name.set(color=ACCENT, weight="bold")
    legend(rows.figure, entries)
    return rows.figure


def _bottlenecks(result: RunResult) -> tuple[str, ...]:
    is_sought = len(result.model.phases) > 1
    return result.bottleneck.names if is_sought and result.bottleneck else ()


def _focus(result: RunResult) -> int:
    """The index of the phase that is the bottleneck, or else of the busiest."""
    names = [phase.name for phase in result.model.phases]
    busiest = max(names, key=lambda name: mean_of(result, f"{name}.busy_share"))
    is_needed = len(names) > timeline_data.MOST_ROWS
    candidates = _bottlenecks(result) if is_needed else ()
    return names.index(next((name for name in candidates if name in names), busiest))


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
