"""Studies of a model over many replications: runs, comparisons, searches and fits."""
