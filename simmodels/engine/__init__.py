"""The SimPy engine, which runs every feature.

Start with `channel.py`, the process that takes a job, works on it and hands it on. Then read
`queue.py`, the Store between two phases, and `instant.py`, the order of simultaneous events.
`assembly.py` puts a phase together from these and the other parts.
"""
