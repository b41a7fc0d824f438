"""The animation of the first replication, in a report or a notebook.

Start with `page.py`, which returns a `Replay`. `stretch.py` runs the replication again and keeps a
bounded `Stretch` of its records. `frames.py` and `moves.py` turn them into lists by instant, and
`boxes.py` says what is shown. `templates/replay.js` only looks things up in those lists, so the
replay always agrees with the log.
"""
