"""Finds the mistakes that no single section can see, such as a route that leads nowhere.

Start with `sections.py`, which calls the others. Each check is a generator of locations and
messages, so a user gets all the mistakes at once.
"""
