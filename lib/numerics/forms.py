"""One face for SciPy's distributions, frozen or newer. Parameters may be arrays."""

from typing import Any

import numpy as np
import scipy  # which loads its slow `stats` only when that is first used

from lib.numerics.checks import refuse
from lib.numerics.floats import Array
from lib.numerics.laws import Law

_TAILS, _MIDDLE = np.array([1e-9, 1e-6, 1e-4, 1e-3, 0.01]), np.linspace(0.02, 0.98, 33)
_ALL = np.r_[_TAILS, _MIDDLE, 1 - _TAILS]
_FEW = 512  # atoms that every posterior lists
_SOME = 4096  # atoms that are all tried in the search for a posterior


def is_distribution(thing: Any) -> bool:
    """Tell whether `thing` is a distribution with all its parameters given."""
    family = getattr(thing, "dist", thing)
    if isinstance(family, scipy.stats.rv_continuous | scipy.stats.rv_discrete):
        return family is not thing or not family.numargs
    return hasattr(thing, "icdf") and not isinstance(thing, type)


def is_discrete(one: Any) -> bool:
    """Tell whether a single distribution is made of atoms."""
    if hasattr(one, "icdf"):  # The newer kind gives an atom an infinite density.
        return list(one.pdf(one.median() + np.array([0, 0.5]))) == [np.inf, 0]
    return isinstance(getattr(one, "dist", one), scipy.stats.rv_discrete)


def quantiles(distribution: Any, levels: Array) -> Array:
    """Return the quantiles at `levels`, broadcast against the parameters."""
    newer = hasattr(distribution, "icdf")
    return distribution.icdf(levels) if newer else distribution.ppf(levels)


def log_density(distribution: Any, t: Array, discrete: bool) -> Array:
    """Return the log-density or log-probability; −inf where SciPy gives NaN."""
    family = getattr(distribution, "dist", None)
    if family and (discrete or isinstance(family, type(scipy.stats.laplace))):
        names = [*(family.shapes or "").replace(",", " ").split(), "loc", "scale"]
        given = dict(zip(names, distribution.args, strict=False)) | distribution.kwds
        t, scale = t - given.pop("loc", 0), given.get("scale", 1)
        if not discrete:  # SciPy's is log(pdf), which underflows.
            return np.fmax(-abs(t) / scale - np.log(2 * scale), -np.inf)
        # Forgive the rounding of that subtraction.
        logs = family.logpmf(np.where(abs(t - t.round()) < 1e-9, t.round(), t), **given)
    else:
        logs = distribution.logpmf(t) if discrete else distribution.logpdf(t)
    return np.fmax(logs, -np.inf)


def law(name: str, one: Any) -> Law:
    """Return the law of a single distribution."""
    ends, family = np.array(one.support(), dtype=float), getattr(one, "dist", one)
    if ends.ndim > 1 or np.isnan(ends).any():
        refuse(name, one, "one distribution, with valid parameters")
    if hasattr(family, "xk"):  # rv_discrete(values=...) need not have whole numbers.
        return Law.listing(family.xk + (ends[0] - family.xk[0]), family.pk)
    # SciPy may find a discrete quantile by summing: keep out of the tails.
    levels = _MIDDLE if (discrete := is_discrete(one)) else _ALL
    bulk = np.unique([quantiles(p, levels) for p in getattr(one, "components", [one])])
    bulk = bulk[np.isfinite(bulk) & (discrete | ~np.isin(bulk, ends))]
    if discrete and np.ptp(ends) < _SOME:
        bulk = np.arange(ends[0], ends[1] + 0.5)
    listed = discrete and np.ptp(ends) < _FEW
    return Law(ends, bulk, lambda t: log_density(one, t, discrete), discrete, listed)
