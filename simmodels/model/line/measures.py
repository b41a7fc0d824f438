"""The `measures:` section: metrics that the user defines by formulas."""

from typing import Annotated, Any

from simmodels import limits
from simmodels.model import fields
from simmodels.model.formulas.formula import Formula, read_formula, watched
from simmodels.model.sections import Scope, located


def _read_measures(raw: Any, scope: Scope) -> dict[str, Formula]:
    if not isinstance(raw, dict) or len(raw) > limits.MEASURES:
        raise ValueError(f"write up to {limits.MEASURES} lines such as 'all_busy: main.busy = 3'")
    measures = {}
    for name, typed in raw.items():
        with located(name):
            measures[fields.word(name)] = watched(read_formula(typed, scope))
    return measures


Measures = Annotated[dict[str, Formula], fields.read_by(_read_measures, dict[str, fields.Text])]
