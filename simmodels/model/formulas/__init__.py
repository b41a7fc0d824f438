"""Formulas in a model: what their names mean, and their exact arithmetic.

Start with `formula.py`. `text/formulas.py` has parsed the text into a tree, and `names.py` looks up
its names. A name whose value changes during a run is a `Reading`, and a formula with none is a
constant. `arithmetic.py` turns the tree into a function of a job. Nothing is ever run as code.
"""
