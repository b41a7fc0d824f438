"""Results as data for other programs: JSON and CSV."""

import csv
import io
import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

from simmodels.loading.designs import write_value
from simmodels.output.files import as_text
from simmodels.statistics.estimate import Interval
from simmodels.studies.fitting.fit import FitResult
from simmodels.studies.results import RunResult, SearchResult, SweepResult, TheoryResult

FORMAT = 1
Result = RunResult | SweepResult | TheoryResult | FitResult
Rows = list[dict[str, Any]]


def intervals(figures: Mapping[str, Interval], only: Sequence[str] = ()) -> dict[str, Any]:
    return {name: figures[name]._asdict() for name in only or figures if name in figures}


def _preamble(result: RunResult | SweepResult) -> dict[str, Any]:
    model = result.model
    return {
        "format": FORMAT,
        "name": model.name,
        "time_unit": model.time_unit,
        "engine": result.engine,
        "seed": model.run.seed,
        "confidence": model.run.confidence,
        "replications": model.run.replications,
        "warmup": float(model.run.warmup_time),
        "warnings": [warning._asdict() for warning in result.warnings],
    }


def _design(result: RunResult, metrics: Sequence[str]) -> dict[str, Any]:
    return {
        "replications": result.replication_count,
        "metrics": intervals(result.metrics, metrics),
        **({"costs": intervals(result.costs)} if result.costs else {}),
        "warnings": [warning._asdict() for warning in result.warnings],
    }


def document(result: Result, metrics: Sequence[str] = ()) -> dict[str, Any]:
    if isinstance(result, RunResult):
        periods = [
            {"begin": period.begin, "end": period.end, "metrics": intervals(period.metrics)}
            for period in result.course
        ]
        return (
            _preamble(result) | _design(result, metrics) | ({"periods": periods} if periods else {})
        )
    if isinstance(result, FitResult):
        facts = {key: getattr(result, key) for key in ("count", "mean", "sd", "time_unit", "best")}
        warnings = [warning._asdict() for warning in result.warnings]
        return {"format": FORMAT, **facts, "candidates": result.rows(), "warnings": warnings}
    if isinstance(result, TheoryResult):
        exact = {
            name: value for name, value in result.metrics.items() if name in (metrics or [name])
        }
        about = {"name": result.model.name, "time_unit": result.model.time_unit}
        return {"format": FORMAT, **about, "method": result.method, "metrics": exact}
    designs = []
    for design in result.designs:
        entry = {"set": plain(design.settings), **_design(design, metrics), "status": design.status}
        if not isinstance(result, SearchResult):
            entry["difference"] = design.difference and intervals(design.difference, metrics)
        designs.append(entry)
    answer: dict[str, Any] = {"best": result.best and plain(result.best), "answer": result.sentence}
    if isinstance(result, SearchResult):
        answer |= {
            "ties": list(map(plain, result.ties)),
            "nearest_miss": result.nearest_miss and plain(result.nearest_miss.settings),
            "jobs_simulated": result.jobs_simulated,
            "promise": result.promise,
        }
    return _preamble(result) | {"designs": designs} | answer


def plain(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {path: "unlimited" if value == math.inf else value for path, value in settings.items()}


def rows(result: Result, metrics: Sequence[str] = ()) -> Rows:
    """A row for each metric of a run, or for each design of a sweep."""
    if isinstance(result, RunResult) and result.course:
        whole_run = [{"begin": None, "end": None, **row} for row in result.rows()]
        return [
            row
            for row in result.period_rows() + whole_run
            if row["metric"] in (metrics or result.metrics)
        ]
    if not isinstance(result, SweepResult):
        return [row for row in result.rows() if not metrics or row["metric"] in metrics]
    table = []
    for design in result.designs:
        row = plain(design.settings) | {"replications": design.replication_count}
        row |= {"status": design.status} if design.status else {}
        for name, figures in intervals(design.metrics, metrics).items():
            row |= {name: figures["mean"], f"{name}_low": figures["low"]}
            row[f"{name}_high"] = figures["high"]
        table.append(row | {"warnings": " ".join(warning.kind for warning in design.warnings)})
    return table


def columns(table: Rows) -> list[str]:
    return list({column: None for row in table for column in row})


def cell(value: Any) -> Any:
    return value if isinstance(value, str | int | float | None) else write_value(value)


def render(form: str, result: Result, metrics: Sequence[str], events: Rows) -> str:
    """As `json` or `csv`. A CSV holds one table, so steps take the place of the figures."""
    if form == "json":
        return to_json(document(result, metrics) | ({"events": events} if events else {}))
    return to_csv(events or rows(result, metrics))


def to_json(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False, allow_nan=False, default=write_value) + "\n"


def to_csv(table: Rows) -> str:
    text, header = io.StringIO(), columns(table)
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(as_text, header))
    writer.writerows([as_text(cell(row.get(column))) for column in header] for row in table)
    return text.getvalue()
