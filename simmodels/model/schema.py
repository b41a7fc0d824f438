"""The JSON Schema of a model file, for editors."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from simmodels.model.model import Model


class _WithoutDefaults(GenerateJsonSchema):
    """Defaults are held as they are after reading, which is not how they are typed."""

    def default_schema(self, schema: Any) -> Any:
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def model_schema() -> dict[str, Any]:
    schema = Model.model_json_schema(schema_generator=_WithoutDefaults)
    return {"$schema": GenerateJsonSchema.schema_dialect, **schema}
