"""From the records of an engine to tallies and metrics. The engines compute no statistics."""
