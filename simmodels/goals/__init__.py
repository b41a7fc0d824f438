"""What a user asks of a line: prices, requirements and the terms that they name.

Start with `terms.py`. A `Term` is a metric or a numeric setting. `costs.py` puts prices on terms. A
`Requirement` bounds a weighted sum of terms, which `sums.py` gets from the typed formula. Nothing
here simulates.
"""
