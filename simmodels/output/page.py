"""A `Page` holds what there is to say about a result. Renderers only lay it out."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from simmodels.cautions import Caution
from simmodels.output.cells import Chart, Code, Table
from simmodels.output.design.view import DesignView
from simmodels.output.guesses import GuessView
from simmodels.output.repeating import Source
from simmodels.studies.frames import Records

Result = TypeVar("Result")


class Room(NamedTuple):
    """How large a table a renderer has room for."""

    rows: int
    columns: int


class Page(ABC, Generic[Result]):
    """The answer, figures, tables and charts of one result. Each kind of result has a subclass.

    The terminal prints `brief`. The report and the workbook open with `answer`, and go on with
    `tables`, the featured `design` and the `assumptions`; the report adds `charts`, and the
    workbook `sheets`. JSON is `document`, and CSV is `rows`. Each is worked out only if asked for.

    Attributes:
        metrics: The full names of the metrics to show; if empty, each part shows its usual ones.
        heading: Stands over `charts` and `tables` in a report.
        leads_with_design: Whether a report shows the design's key figures before those.
    """

    heading = ""
    leads_with_design = True

    def __init__(self, result: Result, metrics: Sequence[str] = ()) -> None:
        self.result = result
        self.metrics = list(metrics)

    @property
    @abstractmethod
    def title(self) -> str:
        """The name of the model or of the data."""

    @property
    @abstractmethod
    def about(self) -> str:
        """A sentence on how the result came about."""

    @property
    @abstractmethod
    def warnings(self) -> Sequence[Caution]:
        """What could make the answer misleading."""

    @property
    def answer(self) -> str:
        """The answer, with a line for each point. If empty, the design's own sentences are it."""
        return ""

    @property
    def reasons(self) -> list[str]:
        """Further points of the answer, which need not be on the first screen."""
        return []

    @abstractmethod
    def brief(self) -> list[str | Table | Code]:
        """What a terminal prints under the title: paragraphs and tables, with the answer last."""

    @abstractmethod
    def document(self) -> dict[str, Any]:
        """What JSON holds, but for its format. A large part is a function that makes it."""

    @abstractmethod
    def rows(self) -> Records:
        """The one table that a CSV file holds."""

    @abstractmethod
    def sheets(self) -> Iterable[Table]:
        """The tables that hold every figure, each for a sheet of a workbook."""

    def tables(self, room: Room) -> list[Table]:
        """The tables that the answer rests on."""
        return []

    def charts(self) -> list[Chart]:
        """The charts that the answer rests on. Those of one design come with `design`."""
        return []

    def assumptions(self) -> list[Table]:
        """What was taken for granted, in words."""
        return []

    def files(self) -> list[Path]:
        """The files that were read, which no output may replace."""
        return []

    @property
    def aim(self) -> str:
        """What the recommended design is best at."""
        return ""

    @property
    def promise(self) -> str:
        """How sure the answer is."""
        return ""

    @cached_property
    def design(self) -> DesignView | None:
        """The one design that is shown in full."""
        return None

    @property
    def guesses(self) -> GuessView | None:
        """What follows if the guesses are wrong."""
        return None

    def main_charts(self) -> Iterator[Chart]:
        """The charts that could stand for the whole page. The first that shows anything does."""
        yield from [self.guesses.chart] if self.guesses else ()
        yield from self.charts()
        yield from self.design.main_charts() if self.design else ()

    @property
    def paste(self) -> Code | None:
        """What belongs in a model file."""
        return None

    @property
    def source(self) -> Source | None:
        """How to repeat the study."""
        return None


def warnings_as_data(warnings: Iterable[Caution]) -> Records:
    """The warnings as JSON holds them."""
    return [{"kind": warning.kind, "message": warning.message} for warning in warnings]
