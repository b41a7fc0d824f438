"""Imports Matplotlib so that a bad MPLBACKEND cannot stop it. The charts need no backend."""

import os
import sys
from contextlib import suppress


def _import_matplotlib() -> None:
    backend = os.environ.pop("MPLBACKEND", None)
    try:
        import matplotlib
    except UnicodeError as error:
        raise OSError("Matplotlib cannot read your matplotlibrc; save it as UTF-8") from error
    finally:
        if backend is not None:
            os.environ["MPLBACKEND"] = backend
    if backend:
        with suppress(ValueError):  # a good one still holds for the user's own plots
            matplotlib.rcParams["backend"] = backend


if "matplotlib" not in sys.modules:
    _import_matplotlib()
