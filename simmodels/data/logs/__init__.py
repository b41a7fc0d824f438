"""Event logs: files with a row for each visit, or for each start and completion.

Start with `reading.py`, which returns an `EventLog`: one frame of visits, whatever the file's
shape. `LogOptions` says which column holds what. `moments.py` puts the stamps on one scale, and
`pairing.py` matches starts with completions.
"""
