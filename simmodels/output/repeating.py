"""What it takes to repeat a study: its model as YAML, its command, and the user's processes."""

import shlex
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import yaml

from simmodels.model.distributions.scipy_law import is_frozen_law, law_entries
from simmodels.model.model import Model


class _AsTyped(yaml.SafeDumper):
    """Writes values without quotes, since our reader takes all values as text."""

    yaml_implicit_resolvers: Any = {}  # noqa: RUF012

    def represent_data(self, data: Any) -> Any:
        data = law_entries(data) if is_frozen_law(data) else data
        return super().represent_data(data if isinstance(data, dict | list) else str(data))

    def ignore_aliases(self, data: Any) -> bool:
        return True


def to_yaml(tree: Any, one_line: bool = False) -> str:
    """A model's tree, or a part of one, as YAML that reads back the same."""
    layout: Any = {"default_flow_style": None, "width": 90}
    if one_line:
        layout = {"default_flow_style": True, "width": 10**6}
    return yaml.dump(tree, Dumper=_AsTyped, sort_keys=False, allow_unicode=True, **layout).strip()


class Source(NamedTuple):
    """A study's model, and the command and options that it was given."""

    model: Model
    command: str
    options: Sequence[tuple[str, str]] = ()

    @property
    def command_line(self) -> str:
        """The command that repeats the study, once the model is saved as model.yaml."""
        return self.command_for("model.yaml")

    def command_for(self, file: str) -> str:
        """The command that repeats the study of the model in this file."""
        file = file if file == shlex.quote(file) else _quoted(file)
        options = (f"--{option} {_quoted(value)}" for option, value in self.options)
        return " ".join(("simmodels", self.command, file, *options))

    @property
    def yaml(self) -> str:
        return to_yaml(self.model.document.tree)

    @property
    def processes(self) -> list[str]:
        return process_names(self.model)


def _quoted(text: str) -> str:
    """Double quotes suit every shell, but within them some would replace a `$NAME`."""
    return shlex.quote(text) if set(text) & set('$`"\\!') else f'"{text}"'


def process_names(model: Model) -> list[str]:
    """The names of the user's own SimPy processes, which neither YAML nor a command can hold."""
    functions = (each.func if isinstance(each, partial) else each for each in model.processes)
    return [getattr(function, "__name__", type(function).__name__) for function in functions]
