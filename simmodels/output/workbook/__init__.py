"""Results as an xlsx workbook: the answer on the first sheet, and then tidy tables."""

import io
import traceback
from datetime import datetime
from tempfile import TemporaryDirectory

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from simmodels.output.formats import Result, Rows
from simmodels.output.workbook.answer import first_page
from simmodels.output.workbook.contents import tables_of
from simmodels.output.workbook.pen import Pen
from simmodels.output.workbook.sheets import write_page, write_table


def render_workbook(result: Result, metrics: list[str], events: Rows) -> bytes:
    """The contents of the xlsx file. Raises OSError if there is no room for the working files."""
    content = io.BytesIO()
    tables = tables_of(result, metrics, events)
    page = first_page(result, metrics, tables)
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        book = xlsxwriter.Workbook(content, {"constant_memory": True, "tmpdir": folder})
        book.set_properties({"created": datetime(2000, 1, 1)})  # the same bytes on every run
        pen = Pen(book)
        write_page(pen, page)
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
