"""Variants of the `Queue` in `engine/queue.py`, which is first in, first out.

`lineup.py` has other orders for its items, and `Patience` is attached to any queue. The other files
each hold a subclass: for preemption, for skills and campaigns, for batches, and for jobs that wait
for units. `assembly.py` picks the one that a phase needs.
"""
