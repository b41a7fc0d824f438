"""The SimPy engine, which runs every feature. Read it to learn how a line behaves.

Start with `channel.py`, the process that takes a job, works on it and hands it on. Then read
`queue.py`, the Store between two phases, and `instant.py`, the order of simultaneous events.

A feature is a part that `assembly.py` attaches to the phases that use it. `Replication` builds the
whole line, and `run.py` steps through its events. Times are whole ticks. The engine computes no
statistics: it only tells the `Recorder` what happened.
"""
