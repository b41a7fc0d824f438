"""The command line, which reads arguments, calls the Python interface and prints."""
