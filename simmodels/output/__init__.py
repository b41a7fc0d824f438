"""Results as text, reports, workbooks and data. Nothing is estimated here.

Start with `page.py`. A `Page` holds what there is to say about a result: its answer, tables and
charts. The cells of a table (`cells.py`) keep their number, interval and unit. `pages/` has the
page of each kind of result, and `design/` what they show of one design.

`terminal.py`, `report.py` and `workbook/` only render a page, and never ask what kind it is. So a
new table is added once, to a page. `formats.py` writes JSON and CSV, and `files.py` saves a file
whole or not at all.
"""
