"""Estimates, intervals and settling times. Arrays go in and numbers come out.

Start with `estimate.py`. An `Estimate` keeps each replication's part of its error, so sums, ratios
and paired differences get the right intervals by themselves. `limits.py` has the formulas. Nothing
here knows of lines or metrics.
"""
