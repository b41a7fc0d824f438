"""The compiled engine, for first-in-first-out lines."""
