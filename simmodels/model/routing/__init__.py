"""Where jobs go, as both the engine and the estimates in `flow/` follow it.

Start with `stages.py`. A `Stage` is a job's type, its place on its route and its phase, and `Ways`
leads from one stage to the next. `Network` is the graph of all that: loops, what can be reached,
and how often each type visits each phase. `visits.py` allows for splits, joins and batches.
"""
