"""Comparing designs: `sweep` tries them all, and `optimize` searches for the best."""
