"""Text into values: numbers and units, YAML with line numbers, tables of observed times."""
