"""What both engines are given: the plan of a run, random streams and arrival times.

Start with `plan.py`. A `Plan` is a model with its clock and its run in ticks. Each source of chance
is a `Stream` that is seeded by its name. So a draw never depends on the design, the engine or the
workers, and designs can be compared on the same jobs.
"""
