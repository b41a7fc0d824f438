"""The questions that can be asked of a model, and the results that answer them.

Start with `simulate.py` and its `RunResult` in `results.py`. `decisions/` has `sweep` and
`optimize`, and `comparing/` has `compare`; their results hold a `RunResult` for each design.
`diagnosis/` adds the warnings and the bottleneck.

A study gets all its replications from the `Runs` that it is given. The figures of a result never
change.
"""
