"""A result in the kind of file that a path's name asks for."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from simmodels.output import data
from simmodels.output.files import csv_encoding, whole_file

DATA_SUFFIXES = (".csv", ".json", ".xlsx")
REPORT_SUFFIXES = (".html", ".htm")
Saver = Callable[[data.Result, list[str]], None]


@contextmanager
def saver(path: Path, suffixes: tuple[str, ...], inputs: Iterable[Path]) -> Iterator[Saver]:
    with whole_file(path, suffixes, inputs) as draft:
        yield lambda result, metrics: _write(result, metrics, draft, path.suffix.lower())


def _write(result: data.Result, metrics: list[str], draft: Path, suffix: str) -> None:
    if suffix == ".xlsx":
        from simmodels.output.workbook import write_workbook

        return write_workbook(result, draft, metrics)
    if suffix in REPORT_SUFFIXES:
        from simmodels.output.report import render_report

        text = render_report(result)
    elif suffix == ".json":
        text = data.to_json(data.document(result, metrics))
    else:
        text = data.to_csv(data.rows(result, metrics))
    draft.write_text(
        text, csv_encoding(text) if suffix == ".csv" else "utf-8", "replace", newline=""
    )
    return None
