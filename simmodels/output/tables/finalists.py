"""The columns that say what each design is, and what its figures rest on."""

import sys
from collections.abc import Sequence

from simmodels.loading.designs import write_value
from simmodels.output.formats import is_local
from simmodels.studies.decisions.optimize import SearchResult
from simmodels.studies.decisions.results import StudyResult
from simmodels.studies.results import RunResult

_MOST_SETTINGS_IN_COLUMNS = 4
_TWO_SETS_OF_JOBS = (
    "Compare figures only between rows with the same jobs and runs. The rows marked fresh were run "
    "again on new jobs, so that the search does not flatter them. Each status comes from the "
    "search."
)


def setting_columns(result: StudyResult, designs: Sequence[RunResult]) -> dict[str, list[str]]:
    """A column for each setting, or one that tells how each finalist differs from the first."""
    if is_local(result) and len(result.paths) > _MOST_SETTINGS_IN_COLUMNS:
        first = "the answer" if result.winner else "the nearest"
        return {"design": [_unlike(design, designs[0]) or first for design in designs]}
    # Interned, since thousands of designs have the same few values.
    return {p: [sys.intern(write_value(d.settings[p])) for d in designs] for p in result.paths}


def standing_columns(result: StudyResult, designs: Sequence[RunResult]) -> dict[str, list[str]]:
    """Each design's status, jobs and number of runs, where these tell the designs apart."""
    columns: dict[str, list[str]] = {}
    if any(design.status for design in designs):
        columns["status"] = [design.status or "" for design in designs]
    if note_on_jobs(result, designs):
        columns["jobs"] = [_jobs(result, design) for design in designs]
    if len({design.replication_count for design in result.designs}) > 1:
        columns["runs"] = [f"{design.replication_count:,}" for design in designs]
    return columns


def note_on_jobs(result: StudyResult, designs: Sequence[RunResult]) -> str:
    """What a reader must know if these designs of a search did not all meet the same jobs."""
    kinds = {_jobs(result, design) for design in designs}
    return _TWO_SETS_OF_JOBS if kinds >= {"fresh", "search"} else ""


def _jobs(result: StudyResult, design: RunResult) -> str:
    if not (isinstance(result, SearchResult) and design.tallies and design.model.is_random):
        return ""
    return "fresh" if design in result.measured_afresh else "search"


def _unlike(design: RunResult, first: RunResult) -> str:
    own = [f"{p}={write_value(v)}" for p, v in design.settings.items() if v != first.settings[p]]
    return f"with {', '.join(own)}" if own else ""
