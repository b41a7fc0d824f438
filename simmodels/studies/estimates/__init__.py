"""From tallies to metrics with intervals, their differences, and how they are worded."""
