"""Choosing among designs: `sweep` tries them all, and `optimize` searches for the best.

Start with `question.py`. A `Question` holds the designs, the objective and the requirements.
`sweep.py` runs each design once, by way of `series.py`.

`optimize.py` hands the question to a `Search`. That gives each `Contender` more replications until
the leader is shown to be the best; `local/` does so where the designs are too many to list.
`advice.py` words the answer of both studies.
"""
