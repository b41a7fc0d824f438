"""The command line: argument handling only."""
