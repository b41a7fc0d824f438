"""What the page asks of a worker. Each task gives messages, the most wanted first.

A message's `parts` are HTML, by the id of the element that is to hold it.
"""

import base64
import tempfile
from collections.abc import Callable, Iterator
from contextlib import chdir, suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from simmodels import api
from simmodels.calibration.drafting.skeleton import skeleton_if_routings
from simmodels.data.cells import has_value
from simmodels.data.tables import read_content, read_rows, unpacked
from simmodels.diagram.replay.page import in_a_frame
from simmodels.errors import ModelError, NoAnswer
from simmodels.live.form import Form
from simmodels.live.pool import Message
from simmodels.loading.building import build_model
from simmodels.loading.designs import write_value
from simmodels.loading.examples import examples
from simmodels.loading.settings import load
from simmodels.model.model import Model
from simmodels.model.sections import Cache, DataFiles
from simmodels.output.design.outcome import may_have_bottleneck
from simmodels.output.design.view import changes_in_key_figures
from simmodels.output.files import render_file
from simmodels.output.page import Page
from simmodels.output.pages import page_of
from simmodels.output.picture import picture_of
from simmodels.output.report import render_part
from simmodels.runs.replicate import Request
from simmodels.runs.scheduler import Progress, seconds_for
from simmodels.studies.decisions.today import changes_from
from simmodels.studies.results import RunResult
from simmodels.text.documents import Document, parse_document
from simmodels.wording.figures import figure

_AT_ONCE = 0.08  # seconds of simulating, as the scheduler reckons them
_SHARPER = 5  # times as many replications as in the last look
_ROWS_SEARCHED = 30
_NO_TABLE = "No model could be made of that file. Give a model, a log, or a shop's tables."


@dataclass(frozen=True)
class Text:
    """A model's text, and where its data are."""

    yaml: str
    name: str
    folder: Path
    tables: tuple[tuple[str, bytes], ...]

    def document(self) -> Document:
        paths = {self.folder / name: content for name, content in self.tables}
        contents = Cache({str(path): unpacked(path, content) for path, content in paths.items()})
        data = DataFiles(self.folder, contents=contents, is_confined=True)
        return replace(parse_document(self.yaml, Path(self.name)), data=data)


def _engine(model: Model) -> str:
    """The compiled engine is loaded already, so it is the quicker even for a short run."""
    return "simpy" if model.simpy_features else "compiled"


def _simulate(model: Model, progress: Progress | None) -> RunResult:
    return api.simulate(model, engine=_engine(model), progress=progress)


# The result that changes are told from, once it is known.
_opened: dict[Text, RunResult | None] = {}


def answer(text: Text, opened: Text, progress: Progress) -> Iterator[Message]:
    """The mistakes in a model; or its first figures, sharper ones, its replay and its charts."""
    document = None
    try:
        document = text.document()
        model = build_model(document)
    except ModelError as error:
        form = Form(document or Document({}))
        found = [
            {"message": p.message, "setting": p.setting, "line": p.line, "field": form.field_of(p)}
            for p in error.problems
        ]
        yield {"problems": found}
        return
    yield {"problems": []}

    def glance(page: Page[Any], design: Any, note: str = "") -> Message:
        base = _opened.get(opened) if text != opened else None
        changes = changes_in_key_figures(page.result, base) if base else {}
        served = figure(page.result["served"])
        is_looking = design is not page.design and may_have_bottleneck(model)
        html = render_part(
            "glance",
            page,
            design=design,
            changes=changes,
            note=note,
            is_looking=is_looking,
            served=served,
        )
        return {"parts": {"glance": html}}

    for count in _early_looks(model):
        page = page_of(
            _simulate(load(model, {"run.replications": count, "run.precision": None}), progress)
        )
        assert page.design
        note = f"The first {count:,} of {model.run.replications:,} runs. Sharper figures follow."
        yield glance(page, replace(page.design, told=()), note)
    page = page_of(_simulate(model, progress))
    assert page.design and page.source
    yield glance(page, replace(page.design, told=())) | {
        "command": page.source.command_for(text.name)
    }
    if opened not in _opened:
        base = page.result if text == opened else None
        with suppress(ModelError, NoAnswer):
            base = base or _simulate(build_model(opened.document()), progress)
        _opened.clear()
        _opened[opened] = base
    yield glance(page, page.design)
    yield {"parts": {"replay": in_a_frame(page.result.model)}}
    charts = []
    for chart in page.design.charts():
        charts.append(render_part("chart", page, own=chart))
        progress(1, 1)
    yield {"parts": {"charts": "".join(charts), "figures": render_part("figures", page)}}


def _early_looks(model: Model) -> Iterator[int]:
    """The replications of each look that is worth taking before the whole run."""
    each = seconds_for(Request(model, range(1), _engine(model)))
    count = max(int(_AT_ONCE / each), 2)
    while 2 * count <= model.run.replications:
        yield count
        count *= _SHARPER


def _search(text: Text, question: Message, progress: Progress) -> Page[Any]:
    model = build_model(text.document())
    goal: Message = {key: question.get(key) for key in ("minimize", "maximize")}
    vary, require = question["vary"], question["require"]
    return page_of(api.optimize(model, vary, require=require, progress=progress, **goal))


def search(text: Text, question: Message, progress: Progress) -> Iterator[Message]:
    """The best design, as `optimize` finds it."""
    page = _search(text, question, progress)
    assert page.source
    winner = page.result.winner
    changed = changes_from(page.result.model, winner) if winner else {}
    best = {path: write_value(winner.settings[path]) for path in changed}
    html = render_part("found", page, command=page.source.command_for(text.name))
    yield {"parts": {"found": html}, "best": best}


def download(
    text: Text, question: Message | None, file: str, chart: str | None, progress: Progress
) -> Iterator[Message]:
    """The report, the workbook or a chart: of a search, or else of the line as it is."""
    if question:
        page = _search(text, question, progress)
    else:
        page = page_of(api.simulate(build_model(text.document()), progress=progress))
    if chart:
        charts = [*page.charts(), *(page.design.charts() if page.design else ())]
        content = picture_of(page, [each for each in charts if each.name == chart], "png")
    else:
        content = render_file(page, Path(file))
    yield {"file": base64.b64encode(content or b"").decode()}


def draft(files: dict[str, bytes], columns: Message, progress: Progress) -> Iterator[Message]:
    """A model from a shop's tables, or from a log, for whose columns it may ask."""
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        paths = [Path(name) for name in files]
        for path in paths:
            path.write_bytes(files[path.name])
        if len(paths) > 1:
            yield {"text": _shop(*paths[:2]), "keeps_tables": True}
            return
        try:
            skeleton = None if columns else skeleton_if_routings(paths[0], None, {})
            text = skeleton or api.model_from_log(paths[0], progress=progress, **columns).text
            yield {"text": text, "keeps_tables": bool(skeleton)}
        except ModelError as error:
            if len(headings := _headings(paths[0])) < 2:
                raise ModelError(f"{_NO_TABLE}\nThe reader said: {error}") from None
            yield {"headings": headings, "failure": str(error) if columns else ""}


def _shop(one: Path, other: Path) -> str:
    for routings, orders in ((one, other), (other, one)):
        with suppress(ModelError):
            text = skeleton_if_routings(routings, orders, {})
            if text and build_model(parse_document(text, Path("shop.yaml"))):
                return text
    raise ModelError("Two tables should be a shop's routings and its orders. Give a log by itself.")


def _headings(path: Path) -> list[str]:
    """The widest row of words near the top of a table that has numbers or times below it."""
    with suppress(ValueError):
        rows = list(islice(read_rows(path, read_content(path), None, None, 2), _ROWS_SEARCHED))
        words = [
            [c.strip() for c in cells if c.strip()] for _, cells in rows if not has_value(*cells)
        ]
        return max(words, key=len, default=[]) if len(words) < len(rows) else []
    return []


def warm_up() -> None:
    """Loads the compiled engine and the charts, which would otherwise hold up the first answer."""
    text = Text(examples()["two_phase"].read_text(encoding="utf-8"), "", Path(), ())
    list(islice(answer(text, text, lambda done, total: None), 2))


TASKS: dict[str, Callable[..., Iterator[Message]]] = {
    task.__name__: task for task in (answer, search, download, draft)
}
