"""The metrics, with a file for each kind of owner: the line, visits, channels and pools.

Start with `of_visits.py`. Like each `of_*.py`, it names its metrics, counts their tallies in a
block of records, and derives the rest at the end. So a new metric touches one file. A `Metric` is
the mean of a tally, or its ratio to another.

`catalog.py` lists all the metrics of a model, and output, costs and requirements follow from that.
`outlines.py` says which ones a phase has. A `MetricSet` is what a user or a study asks for.
"""
