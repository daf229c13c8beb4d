"""The end-points of Rukhin's Table 1."""

from functools import partial

import numpy as np
from scipy import optimize

from lib.numerics.checks import number, require_few
from lib.numerics.counts import MOST_TERMS, Counts
from lib.numerics.floats import quiet


def _risk_difference(theta: float, n: float) -> float:
    """Return R(θ, δ_m, γ_m) − R(θ, δ_m, γ₁), in units of √γ₁.

    The risks agree in all but their last few digits when n is large, so the losses
    are subtracted by algebra first. With r = √(γ_m/γ₁) they differ by
    (r − 1)(1 − W/(γ₁ r)).
    """
    counts, s = Counts(np.array([theta]), n, bounded=True), np.sqrt(n)
    low, high = counts.span(60.0)
    x = np.arange(low[0], high[0] + 1)
    masses = counts.masses(x)[0]
    r_squared_less_1 = (s - (2 * x - n) ** 2 / n) / (n + s + 1)
    r = np.sqrt(1 + r_squared_less_1)
    scaled_loss = (2 * (x - n * theta) + s * (1 - 2 * theta)) ** 2 / n
    differences = r_squared_less_1 / (r + 1) * (1 - scaled_loss / r)
    return float(masses @ differences / masses.sum())


@quiet
def crossings(n: int) -> tuple[float, float]:
    r"""Return the two end-points of Rukhin's Table 1.

    Between them, and between their mirror images about ½, the minimax estimator has
    a smaller combined risk with its Bayes loss estimate :math:`\gamma_m` than with
    the constant :math:`\gamma_1`.

    Parameters
    ----------
    n : int
        The number of trials, from 2 to 1,000,000,000.

    Returns
    -------
    lower, upper : float
        Values of θ in (0, ½) at which the two risks are equal.

    Notes
    -----
    One root is sought on each side of a θ at which :math:`\gamma_m` wins. This
    function does not check that there are no others.

    Examples
    --------
    >>> print("{:.4f} {:.4f}".format(*crossings(8)))
    0.0216 0.3071
    """
    size = float(number("n", n, 2, whole=True))
    require_few(size, MOST_TERMS, "n", n)
    # γ_m gains most near √n (2θ − 1)² = 5; the 5 below keeps θ inside for small n.
    inside = (1 - np.sqrt(5 / (np.sqrt(size) + 5))) / 2
    root = partial(optimize.brentq, _risk_difference, inside, args=(size,), xtol=1e-15)
    return float(root(0.0)), float(root(0.5))
