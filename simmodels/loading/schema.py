"""The JSON Schema of a model file, for editors."""

from collections.abc import Collection
from itertools import combinations
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from simmodels.model.distributions import KINDS
from simmodels.model.fields import AMOUNT, FORMULA, NAME, POSITIVE_AMOUNT, TIME_LIST
from simmodels.model.keys import Role
from simmodels.model.model import Model
from simmodels.model.sections import all_sections
from simmodels.model.shop_tables import OrderFile, RoutingFile
from simmodels.model.spellings import JsonSchema, any_case, has_key, one_of_words, spelled
from simmodels.text.days import DAILY, WEEKDAYS

CONDITION: JsonSchema = {"type": "string", "pattern": "[<>=≤≥≠]"}
_PARAMETER: JsonSchema = {"type": "string", "pattern": r"\$[^\s\d]"}
PARAMETERS: JsonSchema = {
    "type": "object",
    "propertyNames": {"pattern": r"^[^\s\d$.-][^\s$.-]*$"},
    "additionalProperties": {"not": {"type": "null"}},
}
REFERENCE: JsonSchema = {"type": ["string", "integer", "boolean"], "pattern": r"\S"}
SHARES: JsonSchema = {"type": "object", "minProperties": 1, "additionalProperties": AMOUNT}


class _AsInAFile(GenerateJsonSchema):
    """Describes what is typed in a file, which is not what a Model holds after reading."""

    def default_schema(self, schema: Any) -> Any:
        return self.generate_inner(schema["schema"])

    def nullable_schema(self, schema: Any) -> Any:
        """Leaves out null: None stands for a missing key, and a key with no value is a mistake."""
        return self.generate_inner(schema["schema"])

    def get_union_of_schemas(self, schemas: list[Any]) -> Any:
        references = [part for part in schemas if "$ref" in part]
        if len(references) < len(KINDS):
            return super().get_union_of_schemas(schemas)
        return {"anyOf": [AMOUNT, _RATE_ALONE, *references]}  # any distribution

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


_RATE_ALONE = {
    "type": "object",
    "minProperties": 1,
    "patternProperties": {spelled(["rate"])["pattern"]: POSITIVE_AMOUNT},
    "additionalProperties": False,
}

_DAYS = rf"^\s*(?:{'|'.join(any_case(day[:2].lower()) for day in (*WEEKDAYS, DAILY))}|[^ -~])"
_HOURS_OF_A_DAY = {"type": ["string", "array", "object", "integer", "boolean"]}
_LAWS_OF_WHOLE_NUMBERS = ("Constant", "Table", "Sequence", "Empirical")


def model_schema() -> JsonSchema:
    """Builds the schema. Mistakes that depend on other values are left for the loader to find."""
    schema = Model.model_json_schema(schema_generator=_AsInAFile)
    _allow_tables(schema)
    sections = schema["$defs"] | {"Model": schema}
    shared = _shared_values(sections["Breakdowns"]["properties"]["repair"]["anyOf"])
    for (name, key), values in (_values_by_role(sections) | _values_of_own_readers()).items():
        properties = sections[name]["properties"]
        about = {word: text for word, text in properties[key].items() if word == "description"}
        properties[key] = values | about
    _complete_lists(sections)
    for name, rules in _rules_between_keys().items():
        sections[name]["allOf"] = list(rules)
    for name, section in sections.items():
        _allow_any_spelling_of_keys(section, "#" if section is schema else f"#/$defs/{name}")
    for name in ("WeekKeys", "WeeklyShifts"):
        sections[name]["patternProperties"][_DAYS] = _HOURS_OF_A_DAY
        sections[name]["minProperties"] = 1
    schema["$defs"] |= shared
    return {"$schema": GenerateJsonSchema.schema_dialect, **with_parameters(schema)}


def _allow_tables(schema: JsonSchema) -> None:
    """Lets a table stand for the types, or for a stream. Only the loader can check its columns."""
    for kind in (RoutingFile, OrderFile):
        fields = kind.model_fields
        keys: JsonSchema = {name: {"description": fields[name].description} for name in fields}
        keys["file"] |= REFERENCE
        required = [name for name in fields if fields[name].is_required()]
        schema["$defs"][kind.__name__] = {
            "type": "object",
            "properties": keys,
            "required": required,
        }
    top = schema["properties"]
    stream = any_of(_reference_to("Arrivals"), _reference_to("OrderFile"))
    top["arrivals"] |= any_of(stream, list_of(stream))


def _shared_values(distributions: list[JsonSchema]) -> dict[str, JsonSchema]:
    """The kinds of value that many keys take, by the names that those refer to."""
    tables = map(_reference_to, _LAWS_OF_WHOLE_NUMBERS)
    time = _reference_to("TimeOrFormula")
    return {
        "TimeOrFormula": any_of(*distributions, FORMULA),
        "Service": any_of(time, rules_among(time)),
        "Units": any_of(AMOUNT | {"type": ["integer", "string"]}, FORMULA, *tables),
        "Route": route(may_copy=True),
        "Becomes": becomes(),
    }


def _values_by_role(sections: Collection[str]) -> dict[tuple[str, str], JsonSchema]:
    """The schemas of the keys whose role lets them take formulas or rules."""
    by_role = {
        Role.WORK: _reference_to("Service"),
        Role.AMOUNT: _section_of(_reference_to("Units")),
        Role.ROUTE: _reference_to("Route"),
        Role.NEW_TYPE: _reference_to("Becomes"),
        Role.CONDITION: CONDITION,
    }
    return {
        (section.__name__, name): by_role[key.role]
        for section in all_sections()
        if section.__name__ in sections
        for name, key in section.known_keys().items()
        if key.role in by_role
    }


def _values_of_own_readers() -> dict[tuple[str, str], JsonSchema]:
    """The schemas of the keys whose readers accept more, or less, than their types say."""
    jobs = AMOUNT | {"type": ["integer", "string"], "minimum": 1}
    batches = map(_reference_to, _LAWS_OF_WHOLE_NUMBERS)
    shares = {"type": "number", "minimum": 0.5, "maximum": 0.999999}
    percents = AMOUNT | {"minimum": 50, "maximum": 99.9999}
    channels_on = {"anyOf": [jobs | {"minimum": 0}, one_of_words(["all"])]}
    changing_rates = map(_reference_to, ("RateSchedule", "RateFile", "WeekKeys"))
    timetables = map(_reference_to, ("Shifts", "WeeklyShifts"))
    shifts = any_of(*timetables, one_of_words(["always"]))
    job_type = any_of(_reference_to("TypeSettings"), {"type": "null"})
    visits = ("Phase", "ForType", "Operation")
    stock = {"anyOf": [_reference_to("Stock"), {"type": "null"}]}
    return {
        ("Phase", "setup"): any_of(_reference_to("Service"), _reference_to("Setup")),
        ("Phase", "cleanup"): any_of(_reference_to("Service"), _reference_to("Chore")),
        ("Phase", "when_impatient"): route(may_copy=False),
        ("Arrivals", "attributes"): _section_of(_reference_to("TimeOrFormula")),
        **{("Arrivals", key): _reference_to("TimeOrFormula") for key in ("size", "due")},
        **{(section, "patience"): _reference_to("TimeOrFormula") for section in visits},
        ("Model", "parameters"): PARAMETERS,
        ("Run", "warmup"): {"anyOf": [AMOUNT, one_of_words(["auto"])]},
        ("Run", "confidence"): {"anyOf": [shares, percents]},
        ("Arrivals", "rate"): any_of(AMOUNT, *changing_rates),
        ("Arrivals", "times"): {"anyOf": [TIME_LIST, _reference_to("DataFile")]},
        ("Arrivals", "batch"): {"anyOf": [jobs, *batches]},
        ("Arrivals", "type"): {"anyOf": [NAME, _filled_with(AMOUNT), _reference_to("InOrder")]},
        ("InOrder", "dist"): one_of_words(["sequence"]),
        ("InOrder", "values"): list_of(NAME),
        ("Model", "scenarios"): _section_of({"type": "object"}),
        ("Model", "stocks"): _section_of(stock),
        **{(section, "speed"): POSITIVE_AMOUNT for section in ("Phase", "Step", "Setup", "Chore")},
        **{(section, "shifts"): shifts for section in ("Model", "Phase", "Resource")},
        ("Model", "demand"): AMOUNT,
        ("RateSchedule", "from"): _filled_with(AMOUNT),
        ("Shifts", "from"): _filled_with(channels_on),
        ("Model", "types"): any_of(_section_of(job_type), _reference_to("RoutingFile")),
        ("TypeSettings", "route"): list_of(any_of(REFERENCE, _reference_to("Operation"))),
        ("ForChannel", "types"): any_of(REFERENCE, list_of(REFERENCE)),
    }


def _complete_lists(sections: dict[str, JsonSchema]) -> None:
    """Forbids empty lists, and lets the keys of a data file stand in for listed values."""
    top = sections["Model"]["properties"]
    top["phases"]["minItems"] = 1
    for name in ("Phase", "ForType", "Operation"):
        sections[name]["properties"]["steps"]["minItems"] = 1
    for name in ("Sequence", "Empirical"):
        sections[name]["properties"] |= sections["DataFile"]["properties"]
        sections[name]["required"].remove("values")


def _rules_between_keys() -> dict[str, list[JsonSchema]]:
    one_spread = _exactly_one("sd", "cv")
    spread_laws = ("Gamma", "Lognormal", "Hyperexponential", "Normal", "Shifted")
    bounds = [{"allOf": list(map(has_key, pair))} for pair in (("min", "max"), ("mean", "spread"))]
    by_mean = {"allOf": [has_key("mean"), *one_spread]}
    by_shape = {"allOf": [has_key("shape"), has_key("scale")]}
    kinds = ("interval", "rate", "times", "population")  # `saturated: false` may stand beside any
    has_work = {"items": _at_least_one("service", "each", "steps", "by_type", "by_channel")}
    all_have_work = {"patternProperties": {spelled(["phases"])["pattern"]: has_work}}
    gate = any_of(has_key("open_when"), {"not": has_key("close_when")})
    return {
        "Model": [any_of(has_key("types"), all_have_work)],  # a type's route may bring the work
        **{name: [gate] for name in ("Phase", "ForChannel", "Resource")},
        "Run": [_at_most_one("duration", "jobs")],
        "Arrivals": [_at_least_one(*kinds, "saturated"), _at_most_one(*kinds)],
        "Uniform": [{"anyOf": bounds, "maxProperties": 3}],
        "Weibull": [{"anyOf": [by_mean, by_shape], "maxProperties": 3}],
        "Exponential": _exactly_one("mean", "rate"),
        **dict.fromkeys(spread_laws, one_spread),
        **dict.fromkeys(("Sequence", "Empirical"), _exactly_one("values", "file")),
    }


def _allow_any_spelling_of_keys(section: JsonSchema, place: str) -> None:
    section["patternProperties"] = {
        spelled([key])["pattern"]: {"$ref": f"{place}/properties/{key}"}
        for key in section["properties"]
    }
    if required := section.pop("required", ()):
        section["allOf"] = [*map(has_key, required), *section.get("allOf", ())]


def _reference_to(name: str) -> JsonSchema:
    return {"$ref": f"#/$defs/{name}"}


def _section_of(values: JsonSchema) -> JsonSchema:
    return {"type": "object", "additionalProperties": values}


def _filled_with(values: JsonSchema) -> JsonSchema:
    return _section_of(values) | {"minProperties": 1}


def _at_least_one(*keys: str) -> JsonSchema:
    return {"anyOf": list(map(has_key, keys))}


def _at_most_one(*keys: str) -> JsonSchema:
    pairs = [{"allOf": list(map(has_key, pair))} for pair in combinations(keys, 2)]
    return {"not": {"anyOf": pairs}}


def _exactly_one(*keys: str) -> list[JsonSchema]:
    return [_at_least_one(*keys), _at_most_one(*keys)]


def any_of(*schemas: JsonSchema) -> JsonSchema:
    """A value that fits at least one of these."""
    return {"anyOf": list(schemas)}


def list_of(items: JsonSchema) -> JsonSchema:
    """A list that is not empty."""
    return {"type": "array", "minItems": 1, "items": items}


def just_keys(values: dict[str, JsonSchema]) -> JsonSchema:
    """A section with all of these keys, in any spelling, and no others."""
    return {
        "type": "object",
        "minProperties": len(values),
        "patternProperties": {spelled([key])["pattern"]: value for key, value in values.items()},
        "additionalProperties": False,
    }


def rules_among(choice: JsonSchema) -> JsonSchema:
    """A list of rules, of which just one has no `if`. No schema can say that it comes last."""
    conditional = just_keys({"if": CONDITION, "then": choice})
    otherwise = (just_keys({"then": choice}), just_keys({"else": choice}), choice)
    with_if, with_then = ({"type": "object"} | has_key(key) for key in ("if", "then"))
    counts = [
        {"contains": any_of(with_then, _PARAMETER)},
        {"contains": {"not": with_if}},
        {"contains": {"not": any_of(with_if, _PARAMETER)}, "minContains": 0, "maxContains": 1},
    ]
    return list_of(any_of(conditional, *otherwise)) | {"allOf": counts}


def route(*, may_copy: bool) -> JsonSchema:
    """Where a job goes."""
    one_way = any_of(REFERENCE, SHARES, just_keys({"shortest": list_of(REFERENCE)}))
    copies = [just_keys({"all": list_of(REFERENCE)})] if may_copy else []
    return any_of(one_way, *copies, rules_among(one_way))


def becomes() -> JsonSchema:
    """The type that a job turns into."""
    choice = any_of(NAME, SHARES)
    return any_of(choice, rules_among(choice))


def with_parameters(schema: Any) -> Any:
    """A copy of a schema in which text with a `$NAME` may stand for any value."""
    if isinstance(schema, list):
        return list(map(with_parameters, schema))
    if not isinstance(schema, dict):
        return schema
    changed = dict(schema)
    for word, part in schema.items():
        if word in ("anyOf", "allOf"):
            changed[word] = with_parameters(part)
        elif word in ("items", "additionalProperties"):
            changed[word] = _or_parameter(part)
        elif word in ("properties", "patternProperties"):
            changed[word] = {key: _or_parameter(value) for key, value in part.items()}
        elif word == "$defs":
            changed[word] = {name: with_parameters(value) for name, value in part.items()}
    return changed


def _or_parameter(schema: Any) -> Any:
    if isinstance(schema, bool) or "/properties/" in schema.get("$ref", ""):
        return schema  # the second is another spelling of a key, which allows one already
    widened = with_parameters(schema)
    about = {"description": widened.pop("description")} if "description" in widened else {}
    choices = widened["anyOf"] if list(widened) == ["anyOf"] else [widened]
    return any_of(*choices, _PARAMETER) | about
