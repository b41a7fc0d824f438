"""`compare`: changes to a line, each set against the line as it is.

Start with `compare.py`. `changes.py` lists the scenarios, or else one more of each thing. Each gets
an `Outcome` in the `CompareResult`: its gain and, from `payback.py`, its saving. `sentences.py`
words the answer.
"""
