"""`check`: does a model behave like the line in a log?

Start with `check.py`. The log (`Observed`) and each replication become a `History` of visits, and
one function in `figures.py` measures them all. So a difference is never one of definitions.
`staging.py` makes the run cover a period like the log's, and `result.py` has the verdict.
"""
