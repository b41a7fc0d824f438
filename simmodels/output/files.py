"""Files are written whole or not at all."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from simmodels.errors import ModelError, Problem


def refuse(path: Path, reason: str) -> ModelError:
    return ModelError(Problem(f"cannot be written: {reason}", str(path)))


@contextmanager
def whole_file(path: Path, suffixes: tuple[str, ...], inputs: Iterable[Path]) -> Iterator[Path]:
    """A draft to write to, which takes the file's place if all goes well.

    Enter it before long work: a path that cannot be written is refused at once.
    """
    if path.suffix.lower() not in suffixes:
        raise refuse(path, f"its name must end in {' or '.join(suffixes)}")
    try:
        target = path.resolve()
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise refuse(path, "it is a folder, or is read-only")
        if target.exists() and any(used.exists() and target.samefile(used) for used in inputs):
            raise refuse(path, "this study reads it; choose another name")
        draft = target.with_name(f".{secrets.token_hex(6)}.part")
        draft.touch(exist_ok=False)
        try:
            yield draft
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        missing = not os.path.isdir(path.parent)  # noqa: PTH112 (Path.is_dir may raise)
        reason = "its folder does not exist" if missing else (error.strerror or str(error)).lower()
        raise refuse(path, reason) from None


def csv_encoding(text: str) -> str:
    """Excel needs a byte-order mark to show other scripts. Plain text does without."""
    return "utf-8" if text.isascii() else "utf-8-sig"


def as_text(cell: object) -> object:
    """Keeps a spreadsheet from reading a user's text in a CSV file as a formula."""
    if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{cell}"
    return cell
