"""Simulates. No other folder may call an engine, and CI checks that.

Start with `runs.py`. A study makes one `Runs`, and asks it to grow a `Sample` of replications for
each design. `replicate.py` carries out one `Request`: it passes an engine's blocks to the meter. A
`Recording` says what to write down.

The rest bears only on speed and effort. `scheduler.py`, `workers.py` and `cluster.py` say where
work is done, and `counting.py` which metrics are counted at first. `effort.py` limits the runs that
a study adds by itself.
"""
