"""Results as data for other programs: JSON and CSV."""

import csv
import io
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from simmodels.calibration.checking.result import CheckResult
from simmodels.calibration.fitting.results import AnyFit
from simmodels.estimates.findings import numbers_by_name
from simmodels.loading.designs import write_value
from simmodels.measure.metrics.catalog import catalog
from simmodels.measure.metrics.choosing import USUAL_METRICS, MetricSet
from simmodels.output.files import as_text
from simmodels.statistics.estimate import Interval
from simmodels.studies.comparing.result import CompareResult
from simmodels.studies.decisions.optimize import SearchResult
from simmodels.studies.decisions.results import StudyResult
from simmodels.studies.results import RunResult
from simmodels.studies.theory import TheoryResult

FORMAT = 1
Result = RunResult | StudyResult | TheoryResult | AnyFit | CheckResult
Rows = list[dict[str, Any]]


@dataclass(slots=True)
class _Intervals:
    """Figures in a document. They become dicts one set at a time, or a sweep would fill memory."""

    figures: Mapping[str, Interval]
    only: Sequence[str] = ()

    def written_out(self) -> dict[str, Any]:
        found = numbers_by_name(self.figures)
        if self.only:
            found = {name: found[name] for name in self.only if name in found}
        return {
            name: {"mean": m, "low": low, "high": high} for name, (m, low, high) in found.items()
        }


def _preamble(result: RunResult | StudyResult) -> dict[str, Any]:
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
        "warnings": [
            {"kind": warning.kind, "message": warning.message} for warning in result.warnings
        ],
    }


def _design(result: RunResult, metrics: Sequence[str]) -> dict[str, Any]:
    return {
        "replications": result.replication_count,
        "metrics": _Intervals(result.metrics, metrics),
        **({"costs": _Intervals(result.costs)} if result.costs else {}),
        "warnings": [
            {"kind": warning.kind, "message": warning.message} for warning in result.warnings
        ],
    }


def document(result: Result, metrics: Sequence[str] = ()) -> dict[str, Any]:
    """What `to_json` writes for a result, with these metrics or with all."""
    if isinstance(result, RunResult):
        run = _preamble(result) | _design(result, metrics)
        if result.by_period:
            run["periods"] = [
                {"begin": period.begin, "end": period.end, "metrics": _Intervals(period.metrics)}
                for period in result.by_period
            ]
        if result.frequencies:
            run["histograms"] = {table.classes.subject: table.rows for table in result.frequencies}
        return run
    if isinstance(result, AnyFit):
        warnings = [
            {"kind": warning.kind, "message": warning.message} for warning in result.warnings
        ]
        return {"format": FORMAT, **result.facts(), "warnings": warnings}
    if isinstance(result, CheckResult):
        return _check(result)
    if isinstance(result, TheoryResult):
        exact = {row["metric"]: row["mean"] for row in rows(result, metrics)}
        about = {"name": result.model.name, "time_unit": result.model.time_unit}
        return {"format": FORMAT, **about, "method": result.method, "metrics": exact}
    return _preamble(result) | _comparison(result, metrics)


def _check(result: CheckResult) -> dict[str, Any]:
    model = result.model
    about = {"name": model.name, "time_unit": model.time_unit, "seed": model.run.seed}
    facts = ("visits", "length", "replications", "agrees", "p_value", "outside")
    return {
        "format": FORMAT,
        **about,
        "log": result.log_name,
        **{key: getattr(result, key) for key in facts},
        "answer": result.sentence,
        "metrics": {row.pop("metric"): row for row in result.rows()},
        "warnings": [
            {"kind": warning.kind, "message": warning.message} for warning in result.warnings
        ],
    }


def _comparison(result: StudyResult, metrics: Sequence[str]) -> dict[str, Any]:
    designs = []
    for design in result.designs_with(MetricSet(tuple(metrics)) if metrics else USUAL_METRICS):
        entry = {"set": plain_settings(design.settings), **_design(design, metrics)}
        entry["status"] = design.status
        if not isinstance(result, SearchResult):
            entry["difference"] = design.difference and _Intervals(design.difference, metrics)
        designs.append(entry)
    best = result.best and plain_settings(result.best)
    answer: dict[str, Any] = {"designs": designs, "best": best, "answer": result.sentence}
    if isinstance(result, SearchResult):
        answer["ties"] = list(map(plain_settings, result.ties))
        answer["nearest_miss"] = result.nearest_miss and plain_settings(
            result.nearest_miss.settings
        )
        answer["jobs_simulated"] = result.jobs_simulated
        answer["promise"] = result.promise
        answer["search"] = result.search
        answer["designs_tried"] = result.designs_tried
    return _with_names(result, answer) if isinstance(result, CompareResult) else answer


def _with_names(result: CompareResult, answer: dict[str, Any]) -> dict[str, Any]:
    """Adds what `compare` has beyond a sweep."""
    designs = []
    for outcome, entry in zip(result.outcomes, answer["designs"], strict=True):
        payback = {"payback": outcome.payback._asdict()} if outcome.payback else {}
        designs.append({"name": outcome.name, **entry, **payback})
    answer = answer | {"designs": designs}
    if not result.has_scenarios:
        found = result.bottleneck
        answer["bottleneck"] = {
            "names": list(found.names) if found else [],
            "metric": result.metric,
            "gain": (found.gain if found else Interval(None))._asdict(),
        }
    return answer


def plain_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings as JSON can hold them, with `unlimited` for infinity."""
    return {path: "unlimited" if value == math.inf else value for path, value in settings.items()}


def rows(result: Result, metrics: Sequence[str] = ()) -> Rows:
    """A row for each metric of a run, or for each design of a sweep."""
    if isinstance(result, CompareResult):
        figures = rows(as_sweep(result), metrics)
        return [gains | own for gains, own in zip(result.gain_rows(), figures, strict=True)]
    if not isinstance(result, StudyResult):
        table = result.rows()
        if isinstance(result, RunResult) and result.by_period:
            table = result.period_rows() + [{"begin": None, "end": None, **row} for row in table]
        return [row for row in table if not metrics or row["metric"] in metrics]
    table = []
    headings = [(n, f"{n}_low", f"{n}_high") for n in metrics or design_columns(result)]
    for design in result.designs_with(MetricSet(tuple(metrics)) if metrics else USUAL_METRICS):
        row = plain_settings(design.settings) | {"replications": design.replication_count}
        if design.status:
            row["status"] = design.status
        found = numbers_by_name(design.metrics)
        for name, low, high in headings:
            if name in found:
                row[name], row[low], row[high] = found[name]
        table.append(row | {"warnings": " ".join(warning.kind for warning in design.warnings)})
    return table


def design_columns(result: StudyResult) -> list[str]:
    """The metrics in a row for each design. Details would make it too wide, unless they matter."""
    known = catalog(result.model)
    measured = dict.fromkeys(name for design in result.designs_with() for name in design.metrics)
    names = [name for name in (*known, *measured) if not known.is_detail(name)]
    if is_local(result):  # its line is long, and every phase would add a hundred columns
        names = [name for name in names if "." not in name]
    return list(dict.fromkeys(names + result.headline()))


def is_local(result: Result) -> bool:
    """Whether it is that of a local search, whose designs are a few finalists."""
    return isinstance(result, SearchResult) and result.search == "local"


def columns(table: Rows) -> list[str]:
    """The names of all the columns of a table, in order of first use."""
    return list(dict.fromkeys(chain.from_iterable(table)))


def cell(value: Any) -> Any:
    """A value as a cell can hold it: a number, text or nothing."""
    return value if isinstance(value, str | int | float | None) else write_value(value)


def render(form: str, result: Result, metrics: Sequence[str], events: Rows) -> str:
    """The result as `json` or `csv` text. A CSV has one table: steps, histograms or figures."""
    if form == "json":
        return to_json(document(result, metrics) | ({"events": events} if events else {}))
    classes = result.histogram_rows() if isinstance(result, RunResult) else []
    return to_csv(events or classes or rows(result, metrics))


def to_json(data: Any) -> str:
    """The data as one line of strict JSON."""
    options: dict[str, Any] = {"ensure_ascii": False, "allow_nan": False, "check_circular": False}
    return json.dumps(data, default=_as_json, **options) + "\n"


def _as_json(value: Any) -> Any:
    return value.written_out() if isinstance(value, _Intervals) else write_value(value)


def to_csv(table: Rows) -> str:
    """The rows as CSV text with a header."""
    text = io.StringIO()
    header = columns(table)
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(as_text, header))
    for row in table:
        values = map(row.get, header)
        writer.writerow([x if type(x) is float else as_text(cell(x)) for x in values])
    return text.getvalue()


def as_sweep(result: CompareResult) -> StudyResult:
    pairs = zip(result.labels, result.designs, strict=True)
    designs = [replace(design, settings=labels) for labels, design in pairs]
    return StudyResult(result.model, designs, result.warnings, result.requirements)
