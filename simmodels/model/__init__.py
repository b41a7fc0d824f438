"""The description of a line, held as objects that are valid and cannot change.

Start with `model.py` and `line/phase.py`. Each part of a model file is a `Section`, and each of its
keys is declared once, as `keys.py` explains. `fields.py` has the kinds of value, and
`distributions/` and `formulas/` the larger ones.

`routing/` holds the routes that the engine follows. `flow/` holds the guesses and proofs that can
be made without a run. `paths.py` finds a setting such as `main.channels`.
"""
