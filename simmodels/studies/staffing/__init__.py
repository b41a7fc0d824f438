"""`staff`: how many channels or units each period of a day or a week needs.

Start with `staff.py`, which goes from a `StaffQuestion` to a `StaffResult`. A `Rota` says how many
people work each shift. `Trials` simulates rotas, and tells how each period stands to the
requirements. `search.py` adds people where a period misses, and takes away those who can go.
"""
