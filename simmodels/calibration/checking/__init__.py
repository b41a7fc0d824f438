"""`check`: does a model behave like the line in a log?

Start with `check.py`. The log (`Observed`) and each replication become a `History` of visits, and
one function of `measuring/` measures them all. So a difference is never one of definitions.
`staging.py` runs a period like the log's, `result.py` has the verdict, and `causes.py` its reason.
"""
