"""Runs the command line for `python -m simmodels`."""

from simmodels.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
