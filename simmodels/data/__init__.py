"""Observed times, read from tables and workbooks as people save them.

Start with `observations.py`. It takes a `Source`, which says what to read, and returns
`Observations`. On the way, `tables.py` reads the file as text, `columns.py` picks the columns, and
`lengths.py` and `stamps.py` read the cells.

Nothing is guessed in silence. What has two readings is an error, and each row that is left out goes
into `Notes`, which become warnings. `logs/` reads event logs with the same parts.
"""
