"""Replications: jobs are drawn, an engine moves them, and the meter tallies the records."""
