"""The metrics, with a file for each kind of owner: the line, visits, channels and pools.

Start with `of_visits.py`. Like each `of_*.py`, it names its metrics, counts their tallies in a
block of records, and derives the rest at the end. So a new metric touches one file. A `Metric` is
the mean of a tally, or its ratio to another.

A large study counts only the tallies that it needs, and one that is skipped reads as 0. So skip a
tally only by `sheet.needs` with its own name, and list in `DERIVED_FROM` what `derive` reads.
`test_each_metric_is_the_same_when_it_alone_is_counted` checks that for every metric.

`catalog.py` lists all the metrics of a model, and output, costs and requirements follow from that.
`outlines.py` says which ones a phase has. A `MetricSet` is what a user or a study asks for.
"""
