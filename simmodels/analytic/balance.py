"""Solves the balance equations of a sparse Markov chain.

The unknowns are how often each state is entered, not how long it lasts. Every job makes one move
at each phase, so these equations are as well scaled for very unequal rates as for equal ones.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, gcrotmk, splu

from simmodels.arrays import Floats
from simmodels.errors import NoAnswer

_SHIFT = 1e-13  # above rounding, and far below the slowest rate of mixing
_LARGEST_RESIDUAL = 1e-10


def stationary(rates: sparse.csc_array, eliminate: bool) -> Floats:
    """The share of time in each state, where `rates[j, i]` is the rate from state i to j."""
    leaving = rates.sum(axis=0)
    jumps = sparse.csc_array(rates @ sparse.diags_array(1 / leaving))
    for method in (_eliminate,) if eliminate else (_iterate, _eliminate):
        visits = method(jumps)
        visits = np.maximum(visits / visits.sum(), 0)
        residual = np.abs(jumps @ visits - visits).sum()
        if residual <= _LARGEST_RESIDUAL:
            times = visits / leaving
            return times / times.sum()
    raise NoAnswer(
        f"the Markov chain could not be solved accurately: its residual is {residual:.1e}, "
        f"past the limit of {_LARGEST_RESIDUAL:.0e}"
    )


def _factor(jumps: sparse.csc_array, diagonal: float, order: str) -> Any:
    """Factors diagonal * I - jumps. Its diagonal dominates, so it needs no pivoting."""
    matrix = sparse.csc_array(diagonal * sparse.eye_array(jumps.shape[0]) - jumps)
    return splu(matrix, permc_spec=order, diag_pivot_thresh=0, options={"SymmetricMode": True})


def _eliminate(jumps: sparse.csc_array) -> Floats:
    """Solves by inverse iteration. Fixing one state's weight would overflow if it is rare."""
    factors = _factor(jumps, 1 + _SHIFT, "MMD_AT_PLUS_A")
    visits = np.ones(jumps.shape[0])
    for _ in range(8):
        visits = factors.solve(visits / visits.sum())
    return visits


def _iterate(jumps: sparse.csc_array) -> Floats:
    """Solves by Gauss-Seidel sweeps, accelerated by a Krylov method.

    Only a new job moves the line to a later state, so one sweep carries it exactly from one new job
    to the next.
    """
    entries = sparse.tril(jumps, format="csr")
    until_entry = _factor(sparse.triu(jumps, format="csc"), 1, "NATURAL")

    def sweep(visits: Floats) -> Floats:
        return entries @ until_entry.solve(visits)

    guess = np.full(jumps.shape[0], 1 / jumps.shape[0])
    for _ in range(50):
        guess = (guess + sweep(guess)) / 2
    # The last term makes the solution sum to 1, and the system regular.
    system = LinearOperator(jumps.shape, lambda x: x - sweep(x) + guess * x.sum(), dtype=float)
    solution, _ = gcrotmk(system, guess, guess, rtol=1e-13, atol=0, m=20, k=10, maxiter=200)
    return until_entry.solve(solution)
