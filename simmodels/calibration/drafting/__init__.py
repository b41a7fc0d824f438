"""`new --from`: a commented model file, drafted from an event log.

Start with `draft.py`, which returns a `Draft`. `arrivals.py`, `phases.py`, `work.py`, `routes.py`
and `run.py` each estimate one part. They produce lines of text and not objects, since the comments
are half of a draft. `tuning.py` loads that text, tries it against the log and adjusts the phases,
and `nearness.py` says how near it came.
"""
