"""Turns text into values: numbers with units, and YAML with line numbers."""
