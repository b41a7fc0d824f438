"""Results as pandas frames, and as a notebook shows them."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from simmodels.cautions import Caution
from simmodels.model.model import Model
from simmodels.runs.counting import can_repeat
from simmodels.statistics.estimate import Interval

if TYPE_CHECKING:
    import pandas as pd

Records = list[dict[str, Any]]  # the rows of a table, each by its columns' names


def frame(data: Records | Mapping[str, Any]) -> "pd.DataFrame":
    """A frame of these rows or columns, in which undefined means and limits are NaN."""
    import pandas as pd  # a third of a second that the command line does not need

    table = pd.DataFrame(data)
    return table.astype({column: float for column in Interval._fields if column in table})


def metric_frame(rows: Records) -> "pd.DataFrame":
    """A frame of these records of metrics. With none, it still has its columns."""
    return frame(rows or {column: [] for column in ("metric", *Interval._fields, "unit")})


def notebook_view(title: str, warnings: Iterable[Caution], table: "pd.DataFrame") -> str:
    """The HTML with which a notebook shows a result."""
    from html import escape

    notes = "".join(f"<p>Warning: {escape(warning.message)}</p>" for warning in warnings)
    shown = table.to_html(float_format="{:.5g}".format, na_rep="", max_rows=200)
    return f"<p><b>{escape(title)}</b></p>{notes}{shown}"


def replay_view(design: Model) -> str:
    """The replay for a notebook. Merely looking at a result must not run the user's code again."""
    from simmodels.diagram.replay.page import in_a_frame  # Jinja and Graphviz are slow to import

    return in_a_frame(design) if can_repeat(design) else ""
