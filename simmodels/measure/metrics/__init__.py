"""The metrics, with a file for each kind of owner.

Each file names its metrics, counts their tallies in a block of records, and derives the rest at
the end. So a new metric touches one file. Tables, costs and requirements follow from `catalog`.
"""
