"""`fit`: which distribution describes some observed times?

Start with `samples.py`, which gets the times from a file, a frame or a list. `fit.py` fits each
`Candidate` and ranks them in a `FitResult`. `results.py` has the results for a rate by time of day,
and for groups of rows.
"""
