"""Serves the page on this machine, to whoever has its secret address and to nobody else."""

import hmac
import logging
import secrets
import socket
import threading
import time
import webbrowser
from collections.abc import Callable
from pathlib import Path

from flask import Flask, Response, abort, request
from waitress.server import create_server
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from simmodels import limits
from simmodels.diagram.replay.page import script_hash
from simmodels.errors import ModelError
from simmodels.live.desk import Desk
from simmodels.live.folder import Conflict, Folder
from simmodels.live.pool import Message, Pool

_LOOPBACK = "127.0.0.1"
_THREADS = 16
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
        # Waitress itself would hold up Ctrl-C until its requests had ended.
        threading.Thread(target=server.run, daemon=True).start()
        while True:
            time.sleep(1)
    except KeyboardInterrupt:
        pass
    finally:
        pool.close()


def _guarded(desk: Desk, secret: str, port: int) -> Flask:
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
