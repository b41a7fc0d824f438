"""`new --from`: a commented model file, drafted from an event log.

Start with `draft.py`, which returns a `Draft`. `arrivals.py`, `phases.py`, `times.py` and
`routes.py` each estimate one part. They produce lines of text and not objects, since the comments
are half of a draft. The text is loaded at the end, so a draft always runs.
"""
