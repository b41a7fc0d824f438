"""From the tallies of replications to metrics with confidence intervals.

Start with `summary.py`. A `Summary` gives any metric of one design as an `Estimate`, which keeps
each replication's part of the error, or as an `Interval`. `differences.py` sets two designs against
each other on the same jobs.

A sweep has millions of figures, so `tallied.py` (means and ratios) and `pooled.py` (percentiles)
work on many designs at once. They return `Findings`: an array with a row for each metric. The
mathematics is in `simmodels.statistics`.
"""
