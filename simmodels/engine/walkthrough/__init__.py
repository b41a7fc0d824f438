"""`--events`: the first steps of a run, as a hand simulation lists them.

Start with `steps.py`. It watches the engine event by event, since records do not show the states
within an instant, and gives a `HandStep` for each. `notes.py` adds what a row of queues would not
show. `totals.py` gets the running totals from the usual meter.
"""
