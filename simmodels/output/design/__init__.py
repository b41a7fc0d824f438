"""What a page shows of one design, such as the line of `run` or the winner of `optimize`.

Start with `DesignView` in `view.py`, which gathers the rest. `tables.py` has the tables to read,
which the terminal, the report and the workbook share; a new one goes into `part_tables`.
`outcome.py` has the sentences, and `stations.py` the bars of time. `records.py` has the long tables
with every figure.
"""
