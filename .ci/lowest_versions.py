"""Prints a requirements file that pins each dependency to the lowest version that is allowed."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
for requirement in (*project["dependencies"], *project["optional-dependencies"]["cluster"]):
    print(requirement.replace(">=", "=="))
