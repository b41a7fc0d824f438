"""What takes a channel or a unit out of use: shifts, gates and breakdowns.

Start with `cause.py`. Anything `Stoppable` has `stop(cause)` and `restart(cause)`, and is in use
while no `Cause` stops it. `breakdowns.py` has the process that fails and is repaired. `Roster` lets
the units of a resource be stopped as channels are.
"""
