"""From the records of an engine to tallies. The engines compute no statistics.

Start with `records.py`. A `Block` holds the records of a stretch of time, such as visits and spans
of work. The `Meter` folds each block into whole-number sums and drops it, so memory does not grow
with the run. It ends with `Tallies`: a value of each sum for each replication.

What is counted is in `metrics/`. Those files write on a `TallySheet`, whose `Window` leaves out the
warm-up.
"""
