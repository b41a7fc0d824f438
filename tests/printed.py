"""What a result looks like as text."""

from simmodels.output.design.view import DesignView
from simmodels.output.formats import to_json
from simmodels.output.pages import page_of
from simmodels.output.terminal import render_text


def printed(result, metrics=()):
    return render_text(page_of(result, metrics))


def as_json(result):
    return to_json(page_of(result).document())


def texts_of(table):
    return [list(map(str, row)) for row in table.rows]


def about_the_bottleneck(result):
    return DesignView(result).limits
