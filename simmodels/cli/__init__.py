"""The command line, which reads arguments, calls the Python interface and prints.

Start with `commands.py`, where each command is a short function over `simmodels.api`.
`arguments.py` declares the options. `main.py` turns an error into a message and an exit status.
`Outlets` writes the results, so that a failure to write one loses no other.
"""
