"""Exact steady-state results. They share no logic with the engines, so they check them.

Start with `theory.py`, which picks a method or says why none fits. `coverage.py` refuses what no
method knows. Each method has a file: `single.py`, `line.py`, `chain.py`, `jackson.py`, `closed.py`
and so on. A method sees each phase as a `PlainPhase`, and gives its `SteadyState`. `measures.py`
turns those into `Exact` values under the names of the metrics.
"""
