"""A result in the kind of file that a path's name asks for."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from simmodels.output import data
from simmodels.output.files import csv_encoding, whole_file

DATA_SUFFIXES = (".csv", ".json", ".xlsx")
REPORT_SUFFIXES = (".html", ".htm")


class Saver(Protocol):
    def __call__(
        self, result: data.Result, metrics: list[str], events: data.Rows | None = None
    ) -> None: ...


@contextmanager
def saver(path: Path, suffixes: tuple[str, ...], inputs: Iterable[Path]) -> Iterator[Saver]:
    with whole_file(path, suffixes, inputs) as draft:
        yield lambda result, metrics, events=None: _write(
            result, metrics, events or [], draft, path.suffix.lower()
        )


def _write(
    result: data.Result, metrics: list[str], events: data.Rows, draft: Path, suffix: str
) -> None:
    if suffix == ".xlsx":
        from simmodels.output.workbook import write_workbook

        return write_workbook(result, draft, metrics, events)
    if suffix in REPORT_SUFFIXES:
        from simmodels.output.report import render_report

        text = render_report(result)
    else:
        text = data.render(suffix.removeprefix("."), result, metrics, events)
    draft.write_text(
        text, csv_encoding(text) if suffix == ".csv" else "utf-8", "replace", newline=""
    )
    return None
