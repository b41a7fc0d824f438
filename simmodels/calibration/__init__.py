"""Brings a model and observed data together.

`fitting/` finds a distribution for some times (`fit`). `drafting/` writes a whole model from an
event log (`new --from`). `checking/` tests a model against a log (`check`). Those two share
`measuring/`. The files themselves are read by `simmodels.data`.
"""
