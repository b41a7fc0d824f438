"""The description of a line, held as objects that are valid and cannot change."""
