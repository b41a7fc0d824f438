"""The search among designs that are too many to try: a climb, then a test of the neighbours.

Start with `neighbourhood.py`. Its `LocalSearch` lets a `Climb` walk to a good design, steered by
the rough figures of `Trials`. It then runs the usual `Search` among that design and its neighbours.
Only that last step makes a promise.
"""
