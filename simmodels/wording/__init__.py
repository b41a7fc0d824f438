"""Figures and models in words, for the sentences of studies and for pages alike.

`figures.py` writes numbers and intervals with no more digits than are known. `glossary.py` has the
plain words for metrics. The `Describer` in `model.py` words a model, from what each key declares.
"""
