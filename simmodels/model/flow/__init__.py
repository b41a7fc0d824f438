"""What follows from a model's means, without simulating it.

`means.py` and `pace.py` guess where the work goes and how fast jobs come. `size.py` makes of that
the `Size` of a replication, which sets the clock and the limits of effort. Those are only guesses.
`stability.py` is different: it claims an overload, or that there is none, only where that is
proven.
"""
