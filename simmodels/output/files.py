"""Writes files whole or not at all, and keeps CSV files safe for spreadsheets."""

import errno
import os
import secrets
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from simmodels.errors import ModelError, NotWritten, Problem
from simmodels.output import formats
from simmodels.output.formats import csv_encoding
from simmodels.output.page import Page

_LONGEST_STEM = 50  # leaves room for a suffix within any file system's limit on a name

DATA_SUFFIXES = (".csv", ".json", ".xlsx")
REPORT_SUFFIXES = (".html", ".htm")
PICTURE_SUFFIXES = (".png", ".svg")


def check_target(path: Path, suffixes: tuple[str, ...], inputs: Iterable[Path]) -> None:
    """Refuses a path that cannot be written. Call it before long work, so that none is wasted."""
    if path.suffix.lower() not in suffixes:
        raise _refusal(path, f"its name must end in {' or '.join(suffixes)}")
    try:
        target = real_path(path)
        _check_replaceable(target)
        if target.exists() and any(used.exists() and target.samefile(used) for used in inputs):
            raise _refusal(path, "this study reads it; choose another name")
        with _draft_beside(target) as trial:
            trial.unlink()
    except OSError as error:
        raise _refusal(path, _reason(error, path)) from None


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Gives a draft to write to, which then takes the file's place, or raises NotWritten."""
    target = real_path(path)
    try:
        with _draft_beside(target) as draft:
            yield draft
    except OSError as error:
        raise NotWritten(path, _reason(error, path)) from None
    try:
        _check_replaceable(target)
        with suppress(OSError):  # there may be no old file, or no permissions on this disk
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    except OSError as error:
        raise NotWritten(path, _reason(error, path), _keep(draft, target)) from None


def real_path(path: Path) -> Path:
    """The path with its links followed. Unlike Path.resolve, a loop of links raises nothing."""
    return Path(os.path.realpath(path))


def spare_name(path: Path) -> str:
    """A new name for a file that could not be written under its own."""
    return f"{path.stem[:_LONGEST_STEM]}-{secrets.token_hex(4)}{path.suffix}"


@contextmanager
def _draft_beside(target: Path) -> Iterator[Path]:
    draft = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        draft.touch(exist_ok=False)
        yield draft
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise


def _check_replaceable(target: Path) -> None:
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        raise PermissionError(errno.EACCES, "it is a folder, or is read-only")


def _keep(draft: Path, target: Path) -> Path | None:
    """Gives a finished draft a lasting name, and returns where it is, if it still exists."""
    try:
        return draft.rename(target.with_name(spare_name(target)))
    except OSError:
        return draft if os.path.isfile(draft) else None  # noqa: PTH113 (Path.is_file may raise)


def _reason(error: OSError, path: Path) -> str:
    if not os.path.isdir(path.parent):  # noqa: PTH112 (Path.is_dir may raise)
        return "its folder does not exist"
    return error.strerror.lower() if error.strerror else str(error)


def _refusal(path: Path, reason: str) -> ModelError:
    return ModelError(Problem(f"cannot be written: {reason}", str(path)))


def save_page(page: Page[Any], path: Path) -> None:
    """Writes the kind of file that the path's name asks for.

    If it cannot, it tries to keep the contents somewhere else, and raises NotWritten.
    """
    content = None
    try:
        with whole_file(path) as draft:
            content = render_file(page, path)
            draft.write_bytes(content)
    except NotWritten as failure:
        if failure.kept:
            raise
        kept = None
        with suppress(OSError, NotWritten):  # the temporary folder may be on another disk
            spare = Path(tempfile.gettempdir(), spare_name(path))
            with whole_file(spare) as draft:
                draft.chmod(0o600)  # other users can list that folder
                draft.write_bytes(content or render_file(page, path))
            kept = spare
        raise NotWritten(path, failure.reason, kept) from None


def render_file(page: Page[Any], path: Path) -> bytes:
    """The contents of the kind of file that the path's name asks for."""
    suffix = path.suffix.lower()
    if suffix in PICTURE_SUFFIXES:
        from simmodels.output.picture import picture_of

        if picture := picture_of(page, page.main_charts(), suffix[1:]):
            return picture
        raise NotWritten(path, "this result has no chart")
    if suffix == ".xlsx":
        from simmodels.output.workbook import render_workbook

        return render_workbook(page)
    if suffix in REPORT_SUFFIXES:
        from simmodels.output.report import render_report

        text = render_report(page)
    else:
        text = (
            formats.to_json(page.document()) if suffix == ".json" else formats.to_csv(page.rows())
        )
    return text.encode(csv_encoding(text) if suffix == ".csv" else "utf-8", "replace")
