"""What users' own SimPy processes are given.

`Line` in `line.py` is a public interface. It wraps the running line, so that a process works in the
model's names and unit of time, and never sees ticks.
"""
