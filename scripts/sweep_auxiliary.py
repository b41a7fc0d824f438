"""Compares counts of auxiliary equipment through the Python interface."""

import argparse
import sys
from pathlib import Path

import simmodels

EXAMPLE = Path(__file__).resolve().parents[1] / "configs" / "two_phase.yaml"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", type=Path, default=EXAMPLE)
    parser.add_argument("--phase", default="auxiliary", help="the phase whose channels vary")
    parser.add_argument("--most", type=int, default=6, help="the largest count to try")
    parser.add_argument("--csv", type=Path, metavar="FILE", help="also write the comparison")
    arguments = parser.parse_args()

    path = f"{arguments.phase}.channels"
    try:
        result = simmodels.sweep(arguments.model, {path: range(1, arguments.most + 1)})
        comparison = result.compare()
        print(comparison.set_index(path).T.to_string(float_format="{:.4g}".format))
        if unit := result.model.time_unit:
            print(f"\nTimes are in {unit}, rates are per {unit}, and shares are fractions.")
        if result.sentence:
            print(f"\nThe cheapest is {result.sentence}")
        for warning in result.warnings:
            print(f"warning ({warning.kind}): {warning.message}", file=sys.stderr)
        if arguments.csv:
            comparison.to_csv(arguments.csv, index=False)
    except (simmodels.ModelError, simmodels.NoAnswer, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
