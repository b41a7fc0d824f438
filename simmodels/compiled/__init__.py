"""The compiled engine, which runs first-in-first-out lines as one recursion.

It gives the very same records as the SimPy engine, about a hundred times as fast, and a property
test holds it to that. To learn how a line behaves, read `simmodels.engine` instead.

Start with the recursion at the top of `kernel.py`. `run.py` feeds it blocks of jobs, and
`breakdowns.py` the failures that only lengthen work. Numba is slow to import, so only `runs/`
imports this folder, and only when it is used.
"""
