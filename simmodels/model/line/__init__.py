"""The sections of a model file, with a file for each: their keys, and how those are checked.

Start with `phase.py`, and then `treatments.py`. A `Treatment` is what a phase does with one job,
once the overrides for its type and operation are applied. A key that a type may override is
declared there, and a key of the whole phase in `Phase`.
"""
