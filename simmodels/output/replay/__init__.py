"""The replay: a stretch of the first replication, played on a diagram of the line."""
