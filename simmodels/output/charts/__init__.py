"""Matplotlib figures of a result. Importing this takes half a second, so it is done late.

Each function draws one chart, or returns None if it has nothing to show. A page lists it as a
`Chart`, with its title. `style.py` holds the look that all share.
"""

from simmodels.output.charts import startup  # noqa: F401 (it must come before Matplotlib)
