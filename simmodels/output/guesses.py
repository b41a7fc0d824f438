"""What a page shows of `--uncertain`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from simmodels.output.cells import MOST_METRICS_DRAWN, Chart, Row, Table, from_columns, series
from simmodels.output.formats import intervals, plain_settings
from simmodels.statistics.estimate import Interval
from simmodels.studies.effects import CANNOT_COPE
from simmodels.studies.frames import Records
from simmodels.studies.results import Guess


@dataclass(frozen=True)
class GuessView:
    """The guesses of one result, which has some.

    Attributes:
        asked: The metrics that the user named.
        is_of_a_study: Whether there is a recommendation that they could upset.
        gain: What the recommended change does to their metric, if there is one.
    """

    guesses: Sequence[Guess]
    asked: Sequence[str]
    is_of_a_study: bool = False
    gain: Interval | None = None

    @property
    def table(self) -> Table:
        """A row for the model's own guesses, and one for each end."""
        first = self.guesses[0]
        lines = [first.before, *(guess.line for guess in self.guesses)]
        columns: list[Row] = [["guess", "as written", *(guess.words for guess in self.guesses)]]
        if self.is_of_a_study:
            verdicts = ("changes" if guess.instead else "stands" for guess in self.guesses)
            columns.append(["advice", "", *verdicts])
        if any(line.status in CANNOT_COPE for line in lines):
            states = (line.status if line.status in CANNOT_COPE else "" for line in lines)
            columns.append(["status", *states])
        named = [name for name in self.asked if name in first.before.metrics]
        is_few = 0 < len(named) <= MOST_METRICS_DRAWN
        others = named if is_few else ("throughput", "time_in_system_mean")
        for metric in dict.fromkeys((first.metric, *others)):
            values = [line.metrics.get(metric) for line in lines]
            columns.append(series(first.before.model, metric, values))
        whose = "recommended line" if self.is_of_a_study else "line"
        note = f"The {whose} with one guess off at a time, on the same jobs."
        return from_columns("If the guesses are wrong", columns, note)

    @property
    def chart(self) -> Chart:
        """What each guess does, beside what the recommended change does."""
        from simmodels.output.charts import gains

        beside = ", beside what the recommended change does" if self.gain else ""
        return Chart(
            "guesses",
            partial(gains.guesses, self.guesses, self.gain),
            "What a wrong guess does",
            f"to the result{beside}. A dark line is a confidence interval.",
        )

    @property
    def options(self) -> list[tuple[str, str]]:
        """The guesses as on the command line."""
        return [("uncertain", f"{g.path}=+-{100 * g.change:g}%") for g in self.guesses[1::2]]

    def rows(self) -> Records:
        """What CSV holds: a row for each end and metric."""
        rows = []
        for entry in self.as_data():
            metrics = entry.pop("metrics")
            rows += [{**entry, "metric": name, **figure} for name, figure in metrics.items()]
        return rows

    def as_data(self) -> Records:
        """What JSON holds."""
        return [
            {
                "path": guess.path,
                "change": guess.change,
                "best": guess.best and plain_settings(guess.best),
                "stands": not guess.instead if self.is_of_a_study else None,
                **({"recommended": guess.recommended} if guess.recommended else {}),
                "metrics": intervals(guess.metrics, self.asked),
            }
            for guess in self.guesses
        ]
