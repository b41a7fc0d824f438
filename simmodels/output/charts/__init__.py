"""Matplotlib figures of a result. Importing this takes half a second, so it is done late."""

from simmodels.output.charts import startup  # noqa: F401 (it must be first to import Matplotlib)

# isort: split
from collections.abc import Callable, Iterator
from functools import partial

from matplotlib.figure import Figure

from simmodels.calibration.checking.result import CheckResult
from simmodels.calibration.fitting.fit import FitResult
from simmodels.calibration.fitting.results import GroupedFit, RateFit
from simmodels.output.charts import checking, designs, fitting, gains, queues, shares, timeline_data
from simmodels.output.charts.diagram import diagram
from simmodels.output.charts.periods import periods
from simmodels.output.charts.places import places
from simmodels.output.charts.stocks import stocks
from simmodels.output.charts.style import FULL, HALF, chart_style, to_svg
from simmodels.output.charts.timeline import timeline
from simmodels.output.formats import Result, is_local
from simmodels.studies.comparing.result import CompareResult
from simmodels.studies.decisions.results import StudyResult
from simmodels.studies.results import RunResult

# A chart's name, and a function that draws it for a page that is so many inches wide.
_Drawing = tuple[str, Callable[[float], Figure | None]]
_ON_THE_FIRST_SCREEN = ("time_split",)  # a report has these as plain HTML


def draw_charts(result: Result) -> dict[str, Figure]:
    """Draws the charts that have something to show for this result, by name."""
    with chart_style():
        return {name: figure for name, draw in _drawings(result) if (figure := draw(FULL))}


def chart_svgs(result: Result) -> dict[str, str]:
    """A report's charts as SVG, by name. One too wide for a phone also has a NAME_narrow."""
    svgs = {}
    with chart_style():
        for name, draw in _drawings(result):
            if name not in _ON_THE_FIRST_SCREEN and (figure := draw(FULL)):
                svgs[name] = to_svg(figure, name)
                if figure.get_figwidth() > HALF and (narrow := draw(HALF)):
                    svgs[f"{name}_narrow"] = to_svg(narrow, f"{name}_narrow")
    return svgs


def _drawings(result: Result) -> Iterator[_Drawing]:
    if isinstance(result, RunResult):
        yield from _of_a_design(result)
    elif isinstance(result, StudyResult):
        if isinstance(result, CompareResult):
            yield "gains", partial(gains.gains, result)
            yield "savings", partial(gains.savings, result)
        elif is_local(result):
            yield "allocation", partial(designs.allocation, result)
        else:
            yield "designs", partial(designs.comparison, result)
        if design := result.featured:
            yield from _of_a_design(design)
    elif isinstance(result, CheckResult):
        yield "agreement", partial(checking.agreement, result)
    elif isinstance(result, FitResult):
        yield "histogram", partial(fitting.histogram, result)
        yield "quantiles", partial(fitting.quantiles, result)
    elif isinstance(result, RateFit | GroupedFit):
        yield "rates", partial(fitting.rates, result)
        if isinstance(result, GroupedFit):
            yield "groups", partial(fitting.groups, result)


def _of_a_design(design: RunResult) -> Iterator[_Drawing]:
    yield "diagram", lambda _: diagram(design)
    yield "time_split", lambda _: shares.time_split(design)
    yield "resources", lambda _: shares.resources(design)
    yield "places", lambda _: places(design)
    yield "waits", lambda _: queues.waits(design)
    yield "queue_lengths", lambda _: queues.queue_lengths(design)
    yield "stocks", partial(stocks, design)
    yield "queues_over_time", partial(queues.queues_over_time, design)
    yield "periods", partial(periods, design)
    yield "timeline", partial(timeline, design, timeline_data.history(design.model))
