"""What the server does for each of the page's requests."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from flask import Response, abort, request

from simmodels import limits
from simmodels.errors import ModelError
from simmodels.live.edits import EDITS
from simmodels.live.folder import MODEL_SUFFIXES, Folder, Work, plain_name, text_of
from simmodels.live.form import Form
from simmodels.live.pool import Message, Pool
from simmodels.live.tasks import Text
from simmodels.loading.examples import examples, tables_of
from simmodels.model.typed_tree import entry
from simmodels.templates import fill_in
from simmodels.text.documents import parse_document

_FIRST_EXAMPLES = ("two_phase", "gg1", "two_phase_buffered", "inspection")


def _given(key: str, kind: type, default: Any = ...) -> Any:
    """A value from the request's JSON."""
    body = request.get_json()
    value = body.get(key, default) if isinstance(body, dict) else ...
    if not isinstance(value, kind) and (value is ... or value is not default):
        abort(400, f"The request lacks '{key}'.")
    return value


def _text() -> str:
    return _within_limit(_given("text", str).encode(errors="replace"), "the model")


def _within_limit(content: bytes, name: str) -> str:
    if len(content) > limits.MODEL_BYTES:
        raise ModelError(f"{name} is larger than the limit of {limits.MODEL_BYTES // 10**6} MB")
    return text_of(content, name)


def _streamed(messages: Iterator[Message]) -> Response:
    return Response((f"{json.dumps(each)}\n" for each in messages), mimetype="application/x-ndjson")


class Desk:
    """Answers the page's requests. It keeps each tab's text, so that a reload loses nothing."""

    def __init__(self, folder: Folder, pool: Pool, work: Work | None) -> None:
        self.folder = folder
        self.pool = pool
        self.works = [work] if work else []  # a request names its own by its number
        self.latest = work

    def page(self) -> str:
        return fill_in("live/page.html", folder=self.folder.path, limit=limits.DATA_BYTES)

    def start(self) -> Message:
        """What there is to open. A tab that is loaded gets its own model, or else the latest."""
        known = examples()
        cards = [_card(name, known[name]) for name in dict.fromkeys((*_FIRST_EXAMPLES, *known))]
        html = fill_in("live/start.html", cards=cards, models=self.folder.models())
        work = self.latest if _given("work", int, None) is None else self._work()
        is_wanted = _given("resumes", bool, False)
        return {
            "parts": {"choices": html},
            "work": work and is_wanted and self._shown(replace(work)),
        }

    def _shown(self, work: Work) -> Message:
        self.works.append(work)
        self.latest = work
        return {
            "number": len(self.works) - 1,
            "name": work.name,
            "saved": work.saved,
            "opened": work.opened,
            **_with_form(work.text),
        }

    def open(self) -> Message:
        """Opens an example, or a model in the folder."""
        if name := _given("file", str, None):
            return self._shown(self.folder.open(name))
        path = examples().get(_given("example", str)) or abort(404)
        text = path.read_text(encoding="utf-8")
        tables = {table.name: table.read_bytes() for table in tables_of(path)}
        return self._shown(Work(path.name, text, text, tables=tables))

    def drop(self) -> Response:
        """Opens a model with its tables, or makes one from a log or from a shop's tables."""
        files = {plain_name(f.filename or ""): f.read() for f in request.files.getlist("files")}
        name = next((name for name in files if name.lower().endswith(MODEL_SUFFIXES)), None)
        if name:
            text = _within_limit(files.pop(name), name)
            return _streamed(iter([{"work": self._shown(Work(name, text, text, tables=files))}]))
        if not files:
            abort(400, "The request has no file.")
        columns = {key: value for key, value in request.form.items() if value}

        def drafted() -> Iterator[Message]:
            for message in self.pool.run("draft", "draft", {"files": files, "columns": columns}):
                if text := message.get("text"):
                    name = f"{next(iter(files)).partition('.')[0]}.yaml"
                    tables = files if message.get("keeps_tables") else {}
                    message = {"work": self._shown(Work(name, text, text, tables=tables))}
                yield message

        return _streamed(drafted())

    def _work(self) -> Work:
        number = _given("work", int)
        return self.works[number] if 0 <= number < len(self.works) else abort(404)

    def edit(self) -> Message:
        """Makes a change in the text, or takes the text as it was typed."""
        text = _text()
        if name := _given("edit", str, None):
            try:
                text = EDITS[name](text, tuple(_given("at", list)), _given("value", object))
            except ModelError:
                raise
            except (LookupError, TypeError, ValueError, AttributeError):
                abort(400, "The form cannot make that change here. Make it under YAML.")
        self.latest = self._work()
        self.latest.text = text
        return _with_form(text)

    def save(self) -> Message:
        """Writes the model under this name, unless that would replace something unseen."""
        work, name, text = self._work(), _given("name", str), _text()
        saved = work.saved if name == work.name else None
        self.folder.save(replace(work, name=name, text=text, saved=saved))
        work.name, work.text, work.saved, work.tables = name, text, text, {}
        return {"name": name, "saved": text}

    def task(self) -> Response:
        """Has a worker answer, search or make a file."""
        work = self._work()
        text = Text(_text(), work.name, self.folder.path, tuple(work.tables.items()))
        name = _given("task", str)
        arguments: Message = {"text": text}
        if name == "answer":
            arguments["opened"] = replace(text, yaml=_given("baseline", str, work.opened))
        elif name == "search":
            arguments["question"] = _given("question", dict)
        elif name == "download":
            arguments |= {"question": _given("question", dict, None), "file": _given("file", str)}
            arguments["chart"] = _given("chart", str, None)
        else:
            abort(404)
        lane = f"{_given('work', int)} {name}{arguments.get('file', '')}"
        return _streamed(self.pool.run(lane, name, arguments))

    def stop(self) -> Message:
        self.pool.cancel(f"{_given('work', int)} {_given('task', str)}")
        return {}


def _with_form(text: str) -> Message:
    """The text and its form. Text that is not YAML has none, and the answer says why."""
    try:
        document = parse_document(text)
    except ModelError:
        return {"text": text, "form": None}
    # A draft's first comment says how far it can be trusted.
    made = "\n".join(_first_comment(text)) if text.startswith("# Made from") else ""
    form = Form(document)
    parts = {
        name: fill_in(f"live/{name}.html", form=form, made=made) for name in ("form", "question")
    }
    return {"text": text, **parts}


def _first_comment(text: str) -> list[str]:
    return [line[2:] for line in takewhile(lambda line: line[:1] == "#", text.splitlines())]


def _card(name: str, path: Path) -> tuple[str, str, str]:
    """An example's name and title, and the sentence with which its file begins."""
    text = path.read_text(encoding="utf-8")
    sentence = re.split(r"(?<=\.) ", " ".join(_first_comment(text)))[0]
    return name, entry(parse_document(text).tree, "name"), sentence
