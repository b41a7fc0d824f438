"""Renders a page as an xlsx workbook: the answer on the first sheet, and then tidy tables.

`first_sheet.py` picks what the first sheet shows, and the `Pen` of `sheets.py` writes the cells.
"""

import io
import traceback
from datetime import datetime
from tempfile import TemporaryDirectory
from typing import Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from simmodels.output.cells import Table
from simmodels.output.page import Page
from simmodels.output.picture import picture_of
from simmodels.output.workbook.first_sheet import about_sheet, first_sheet
from simmodels.output.workbook.sheets import PICTURE_WIDTH, Pen, write_first_sheet, write_table
from simmodels.version import __version__


def render_workbook(page: Page[Any]) -> bytes:
    """The contents of the xlsx file. Raises OSError if there is no room for the working files."""
    content = io.BytesIO()
    tables = [table for table in (*page.sheets(), about_sheet(page)) if table.rows]
    answer, parts = first_sheet(page)
    guide = Table("The other sheets", (), [(table.name, table.note) for table in tables])
    about = f"{page.about} Made by simmodels {__version__}."
    picture = picture_of(page, page.main_charts(), "png", PICTURE_WIDTH)
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        book = xlsxwriter.Workbook(content, {"constant_memory": True, "tmpdir": folder})
        book.set_properties({"created": datetime(2000, 1, 1)})  # the same bytes on every run
        pen = Pen(book)
        write_first_sheet(pen, page.title, about, answer, [*parts, guide], picture)
        for table in tables:
            write_table(pen, table)
        try:
            book.close()
        except FileCreateError as error:
            cause: OSError = error.args[0]
            # Frees the unfinished ZipFile now. Freed after `content`, it would print an error.
            traceback.clear_frames(cause.__traceback__)
            raise cause from None
    return content.getvalue()
