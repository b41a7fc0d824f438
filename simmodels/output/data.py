"""Results as data for other programs: JSON and CSV."""

import csv
import io
import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

from simmodels.output.files import as_text
from simmodels.studies.estimate import Interval
from simmodels.studies.results import RunResult, SweepResult

FORMAT = 1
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
        "warmup": float(model.run.warmup),
        "warnings": [warning._asdict() for warning in result.warnings],
    }


def _design(result: RunResult, metrics: Sequence[str]) -> dict[str, Any]:
    return {
        "replications": result.replication_count,
        "metrics": intervals(result.metrics, metrics),
        "warnings": [warning._asdict() for warning in result.warnings],
    }


def document(result: RunResult | SweepResult, metrics: Sequence[str] = ()) -> dict[str, Any]:
    if isinstance(result, RunResult):
        return _preamble(result) | _design(result, metrics)
    designs = [{"set": plain(d.settings), **_design(d, metrics)} for d in result.designs]
    return _preamble(result) | {"designs": designs}


def plain(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {path: "unlimited" if value == math.inf else value for path, value in settings.items()}


def rows(result: RunResult | SweepResult, metrics: Sequence[str] = ()) -> Rows:
    """A row for each metric of a run, or for each design of a sweep."""
    if isinstance(result, RunResult):
        return [row for row in result.rows() if not metrics or row["metric"] in metrics]
    table = []
    for design in result.designs:
        row = plain(design.settings) | {"replications": design.replication_count}
        for name, figures in intervals(design.metrics, metrics).items():
            row |= {name: figures["mean"], f"{name}_low": figures["low"]}
            row[f"{name}_high"] = figures["high"]
        table.append(row | {"warnings": " ".join(warning.kind for warning in design.warnings)})
    return table


def columns(table: Rows) -> list[str]:
    return list({column: None for row in table for column in row})


def to_json(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False, allow_nan=False, default=str) + "\n"


def to_csv(table: Rows) -> str:
    text, header = io.StringIO(), columns(table)
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(as_text, header))
    writer.writerows([as_text(row.get(column)) for column in header] for row in table)
    return text.getvalue()
