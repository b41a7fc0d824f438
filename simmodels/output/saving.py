"""Saves a result in the kind of file that a path's name asks for."""

import tempfile
from contextlib import suppress
from pathlib import Path

from simmodels.errors import NotWritten
from simmodels.output import formats
from simmodels.output.files import csv_encoding, spare_name, whole_file

DATA_SUFFIXES = (".csv", ".json", ".xlsx")
REPORT_SUFFIXES = (".html", ".htm")


def save_result(
    result: formats.Result, path: Path, metrics: list[str], events: formats.Rows
) -> None:
    """Writes the file, or raises NotWritten after trying to keep its contents somewhere else."""
    content = None
    try:
        with whole_file(path) as draft:
            content = _render(result, path.suffix.lower(), metrics, events)
            draft.write_bytes(content)
    except NotWritten as failure:
        if failure.kept:
            raise
        kept = None
        with suppress(OSError, NotWritten):  # the temporary folder may be on another disk
            spare = Path(tempfile.gettempdir(), spare_name(path))
            with whole_file(spare) as draft:
                draft.chmod(0o600)  # other users can list that folder
                draft.write_bytes(content or _render(result, path.suffix.lower(), metrics, events))
            kept = spare
        raise NotWritten(path, failure.reason, kept) from None


def _render(result: formats.Result, suffix: str, metrics: list[str], events: formats.Rows) -> bytes:
    if suffix == ".xlsx":
        from simmodels.output.workbook import render_workbook

        return render_workbook(result, metrics, events)
    if suffix in REPORT_SUFFIXES:
        from simmodels.output.report import render_report

        text = render_report(result)
    else:
        text = formats.render(suffix.removeprefix("."), result, metrics, events)
    return text.encode(csv_encoding(text) if suffix == ".csv" else "utf-8", "replace")
