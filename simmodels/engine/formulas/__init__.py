"""Formulas while the line runs: the state that they read, and who is told when it changes.

Start with `evaluator.py`, which makes a formula into a function of a job. `LineState` gives each
name its present value, and its `Watch` calls back after a change. Gates (`gates.py`), the user's
measures (`measures.py`) and `line.until` rest on that.
"""
