"""What a log shows, measured once for both `new --from` and `check`.

`figures.py` gives the output, waits and lead time of a log or of a replication. `stations.py` tells
what one phase is like: who is on duty (`duty.py`), and which of its waiting is a queue
(`waiting.py`). Both rest on `weeks.py`, which folds a log onto one week and finds its timetables.
`edges.py` finds jobs that the log cuts off, and `names.py` matches its names to a model's.
"""
