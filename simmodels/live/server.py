"""Serves the page on this machine, to whoever has its secret address and to nobody else."""

import hmac
import json
import logging
import re
import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, request
from waitress.server import create_server
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from simmodels import limits
from simmodels.diagram.replay.page import script_hash
from simmodels.errors import ModelError
from simmodels.live.edits import EDITS
from simmodels.live.folder import MODEL_SUFFIXES, Conflict, Folder, Work, plain_name, text_of
from simmodels.live.form import Form
from simmodels.live.pool import Message, Pool
from simmodels.live.tasks import Text
from simmodels.loading.examples import examples, tables_of
from simmodels.model.typed_tree import entry
from simmodels.templates import fill_in
from simmodels.text.documents import parse_document

_LOOPBACK = "127.0.0.1"
_THREADS = 16
_FIRST_EXAMPLES = ("two_phase", "gg1", "two_phase_buffered", "inspection")
_TOO_LARGE = f"That is larger than the limit of {limits.DATA_BYTES // 10**6} MB."
_HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; script-src 'self' '{script_hash()}'; connect-src 'self'; "
        "img-src data:; style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def serve(model: Path | None, port: int, opens_browser: bool, tell: Callable[[str], None]) -> None:
    """Serves the page until Ctrl-C. The first thing that it tells is the address."""
    folder = Folder(model.parent.absolute(), model.name) if model else Folder(Path.cwd())
    work = folder.open(model.name) if model else None
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except (OSError, OverflowError):
        raise ModelError(
            f"the port {port} cannot be used; name another, or leave out --port"
        ) from None
    port = listener.getsockname()[1]
    secret = secrets.token_urlsafe(24)
    logging.getLogger("waitress").setLevel(logging.ERROR)
    pool = Pool()
    try:
        app = _guarded(Desk(folder, pool, work), secret, port)
        most = 2 * limits.DATA_BYTES  # past the page's own limit, so that it can say why
        server = create_server(
            app, sockets=[listener], threads=_THREADS, max_request_body_size=most
        )
        address = f"http://{_LOOPBACK}:{port}/{secret}/"
        tell(address)
        tell("The page is at that address, for you alone. Keep this window open; Ctrl-C ends it.")
        if opens_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.run()
    except KeyboardInterrupt:
        pass
    finally:
        pool.close()
        listener.close()


def _guarded(desk: "Desk", secret: str, port: int) -> Flask:
    """The desk's methods under the secret path."""
    files = Path(__file__).parents[1] / "templates" / "live"
    app = Flask(__name__, static_folder=files, static_url_path=f"/{secret}/files")
    app.config["MAX_CONTENT_LENGTH"] = limits.DATA_BYTES
    hosts = {f"{name}:{port}" for name in (_LOOPBACK, "localhost")}

    @app.before_request
    def let_in() -> None:
        # Another site could point its own name at this machine, or have the browser post here.
        host = request.headers.get("Host")
        is_ours = host in hosts and request.headers.get("Origin") in (None, f"http://{host}")
        given = request.path.split("/")[1]
        if not (is_ours and hmac.compare_digest(given.encode(), secret.encode())):
            abort(403, "Open the whole address that simmodels printed.")

    @app.after_request
    def with_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(ModelError)
    def refuse(error: ModelError) -> tuple[Message, int]:
        return {"failure": str(error)}, 409 if isinstance(error, Conflict) else 400

    @app.errorhandler(HTTPException)
    def fail(error: HTTPException) -> tuple[Message, int]:
        is_large = isinstance(error, RequestEntityTooLarge)
        return {"failure": _TOO_LARGE if is_large else error.description}, error.code or 500

    app.add_url_rule(f"/{secret}/", view_func=desk.page)
    for action in (desk.start, desk.open, desk.drop, desk.edit, desk.save, desk.task, desk.stop):
        app.add_url_rule(f"/{secret}/{action.__name__}", view_func=action, methods=["POST"])
    return app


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
    """Answers the page's requests. It keeps the latest text, so that a reload loses nothing."""

    def __init__(self, folder: Folder, pool: Pool, work: Work | None) -> None:
        self.folder = folder
        self.pool = pool
        self.work = work

    def page(self) -> str:
        return fill_in("live/page.html", folder=self.folder.path, limit=limits.DATA_BYTES)

    def start(self) -> Message:
        """What there is to open, and the model that is open."""
        known = examples()
        cards = [_card(name, known[name]) for name in dict.fromkeys((*_FIRST_EXAMPLES, *known))]
        html = fill_in("live/start.html", cards=cards, models=self.folder.models())
        return {"parts": {"choices": html}, "work": self.work and self._shown(self.work)}

    def _shown(self, work: Work) -> Message:
        self.work = work
        return {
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

    def _open_work(self) -> Work:
        return self.work or abort(400, "No model is open.")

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
        self._open_work().text = text
        return _with_form(text)

    def save(self) -> Message:
        """The request says what it takes the file to hold, since another tab may have saved."""
        name, text = _given("name", str), _text()
        work = replace(self._open_work(), name=name, text=text, saved=_given("saved", str, None))
        self.folder.save(work)
        self.work = replace(work, saved=text, tables={})
        return {"name": name, "saved": text}

    def task(self) -> Response:
        """Has a worker answer, search or make a file."""
        work = self._open_work()
        text = Text(_text(), work.name, self.folder.path, tuple(work.tables.items()))
        name = _given("task", str)
        arguments: Message = {"text": text}
        if name == "answer":
            arguments["opened"] = replace(text, yaml=work.opened)
        elif name == "search":
            arguments["question"] = _given("question", dict)
        elif name == "download":
            arguments |= {"question": _given("question", dict, None), "file": _given("file", str)}
            arguments["chart"] = _given("chart", str, None)
        else:
            abort(404)
        return _streamed(self.pool.run(name + arguments.get("file", ""), name, arguments))

    def stop(self) -> Message:
        self.pool.cancel(_given("task", str))
        return {}


def _with_form(text: str) -> Message:
    """The text and its form. Text that is not YAML has none, and the answer says why."""
    try:
        document = parse_document(text)
    except ModelError:
        return {"text": text, "form": None}
    form = Form(document)
    parts = {name: fill_in(f"live/{name}.html", form=form) for name in ("form", "question")}
    return {"text": text, **parts}


def _card(name: str, path: Path) -> tuple[str, str, str]:
    """An example's name and title, and the sentence with which its file begins."""
    text = path.read_text(encoding="utf-8")
    lines = takewhile(lambda line: line[:2] == "# " and line[2:6] != "Try:", text.splitlines())
    return (
        name,
        entry(parse_document(text).tree, "name"),
        re.split(r"(?<=\.) ", " ".join(line[2:] for line in lines))[0],
    )
