"""The example models that come with the package."""

from pathlib import Path


def examples() -> dict[str, Path]:
    """The file of each example, by its name."""
    package = Path(__file__).parents[1]
    # A wheel carries the examples inside the package; a checkout has them beside it.
    folder = package / "configs" if (package / "configs").is_dir() else package.parent / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def tables_of(example: Path) -> list[Path]:
    """The data files that an example reads."""
    text = example.read_text(encoding="utf-8")
    return [table for table in sorted(example.parent.glob("*.csv")) if table.name in text]
