"""Runs the command line for `python -m simmodels`."""

from simmodels.cli.main import program

if __name__ == "__main__":
    raise SystemExit(program())
