"""`simmodels open`: one page on this machine, which answers while its user types.

It is a thin layer, and computes nothing of its own. The model is always its YAML text. Start with
`desk.py`, which answers the requests that `server.py` lets in. `form.py` lays the text out as
fields, `edits.py` says what a change in one of them does, and `splicing.py` makes it without
disturbing the rest. `folder.py` opens and saves.

Simulations are the `tasks.py` of other processes (`pool.py`, `worker.py`), so that one can be
dropped or can fail while the page goes on. The page's own files are in `templates/live/`.
"""
