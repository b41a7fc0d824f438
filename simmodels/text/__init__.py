"""Turns text into values. Nothing here knows what a line is.

`documents.py` reads YAML as a `Document`: a tree of text, with the line of each value for messages.
`quantities.py` reads numbers, times and rates exactly, as people type them. `formulas.py` parses a
formula. `units.py` picks the unit in which a person would give a figure.
"""
