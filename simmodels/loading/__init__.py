"""Reads a file or a dict into a valid model, and makes that model's designs and variants.

Start with `load` in `settings.py`. It changes the typed document by paths, and `building.py` then
reads that into a `Model`. So a changed model is always checked as a typed one is. Each section
checks its own keys, and `checks/` what lies between sections.

`designs.py` lists the combinations of a sweep, and `resizing.py` builds them quickly.
`scenarios.py` does the same for `compare`.
"""
