"""Jobs that leave a channel as several, and copies that come together again.

`Pieces` hands on the jobs of a batch, or the copies of a split, one by one. `Copier` makes the
copies and `Join` gathers them. `Families` sees that all the copies of a job count as one job for
the line.
"""
