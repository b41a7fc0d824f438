"""Many replications: intervals, comparisons, searches and fits."""
