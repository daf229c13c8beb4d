"""Over a list of atoms, a cost's jumps and corners recur in its mean for each atom.

A scan would stop on a step that is lower only than its neighbours, so all are tried.
"""

import numpy as np

from lib.numerics import floats, search
from lib.numerics.floats import Array, Cost, RefusalError

_MOST_PAIRS = 3e8  # of a jump and an atom
_INSTEAD = "Use ZeroOne, or fewer draws, or list the decisions in actions"


def lowest_step(cost: Cost, atoms: Array, masses: Array, marks: Array) -> Array:
    """Return each row's best decision at an atom, or beside or between the jumps."""
    counted = (masses > floats.NEGLIGIBLE).any(axis=0)
    atoms, masses, jumps = atoms[counted], masses[:, counted], np.empty(0)
    some = np.unique(np.quantile(atoms, np.linspace(0, 1, 33), method="nearest"))
    dips = search.dips(cost, some)
    for theta in (some, *np.array_split(atoms, 1 + atoms.size // 4096)):
        # On a scale of its own, the cost at an atom dips near where its neighbours' do.
        own = np.c_[theta, np.interp(theta, some, dips)]
        lines = search.distinct(np.c_[own, np.tile(marks, (theta.size, 1))])
        f = floats.of_rows(lambda d, t: cost(t, d), theta)
        found = search.steps(f, lines, search.on_table(f, lines), close=0, sharp=8)
        jumps = np.union1d(jumps, found)
        if jumps.size * atoms.size > _MOST_PAIRS:
            raise RefusalError(f"loss jumps at too many decisions to try. {_INSTEAD}")
        if not jumps.size:
            break
    # Jumps that differ only by rounding leave no room for a decision.
    between = (jumps[:-1] + np.diff(jumps) / 2)[np.diff(jumps) > 1e-12 * abs(jumps[1:])]
    # A convex cost has one valley, which a scan will find.
    slopes = np.diff(cost(some[:, None], marks)) / np.diff(marks)
    convex = not (np.diff(slopes) < -1e-3 * abs(slopes[:, 1:])).any() and not jumps.size
    corners = some if convex or atoms.size**2 > _MOST_PAIRS else atoms
    tried = np.r_[between, corners, jumps * (1 - 1e-11), jumps * (1 + 1e-11)]

    def mean(d: Array) -> Array:
        return masses @ np.fmin(cost(atoms[:, None], d), 1e300)

    means = floats.in_pieces(mean, 1 + 2**15 // atoms.size, tried)
    return tried[search.first_least(means)]
