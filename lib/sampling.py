"""A reader's sampling distribution: its likelihood, and the risk of a rule under it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from lib.adapter import Adapter
from lib.arguments import Array, Index, Mask, pieces
from lib.atoms import Atoms
from lib.density import Density
from lib.lattice import lattices
from lib.models import density_risk
from lib.quadrature import require_all_mass
from lib.rules import Rule

_LEVELS = np.array([1e-9, 1e-4, 0.02, 0.25, 0.5, 0.75, 0.98, 1 - 1e-4, 1 - 1e-9])
_MOST_LISTED = 10**5  # counts in a range that is summed from end to end


@dataclass(frozen=True)
class Sampling:
    """A `function` from θ to a SciPy distribution, for θ from `low` to `high`."""

    function: Callable[[Array], Any]
    low: float
    high: float

    def given(self, theta: Array) -> Adapter:
        """Return the distributions of x."""
        return Adapter("the result of sampling", self.function(theta))

    def rejected(self, theta: Array) -> Mask:
        """Tell which θ SciPy does not accept, such as a scale of 0."""
        return np.isnan(self.given(theta).low + theta)

    def invalid(self, theta: Array) -> Array:
        """Return those θ that have no sampling distribution, even as a limit."""
        rejected = theta[self.rejected(theta)]
        return np.array([t for t in rejected if self.certain_x(t) is None])

    def certain_x(self, theta: float) -> float | None:
        """Return the x on which sampling closes in, as θ nears an end of its range."""
        if theta not in (self.low, self.high):
            return None
        step = max(1e-200, np.spacing(abs(theta)))
        nearby = np.array([theta + (step if theta == self.low else -step)])
        low, high = self.given(nearby).quantiles(np.array([1e-6, 1 - 1e-6]))
        if not high - low <= 1e-12 * abs(high) + 1e-90:
            return None
        return 0.0 if abs(high) < 1e-90 else float(f"{high:.12g}")

    def log_likelihood(self, theta: Array, x: Array) -> Array:
        """Return the log-density of `x` given `theta`, broadcasting the two."""
        return self.given(theta).log_density(x + np.zeros(theta.shape))

    def risks(self, rule: Rule, theta: Array) -> Array:
        """Return the risk at a flat array of θ."""
        result, rejected = np.empty(theta.size), self.rejected(theta)
        if rejected.any():
            x = np.array([self.certain_x(t) for t in theta[rejected]])
            result[rejected] = rule.loss.value(theta[rejected], rule(x))
        solve = self._integrated_risks if rule.continuous else self._summed_risks
        rows = np.flatnonzero(~rejected)
        for some in pieces(rows.size, 128):
            result[rows[some]] = solve(rule, theta[rows[some]])
        return result

    def _integrated_risks(self, rule: Rule, theta: Array) -> Array:
        given = self.given(theta)
        quantiles = (given.quantiles(_LEVELS[:, None]) + 0 * theta).T
        observations = Density.outlined(
            lambda x, row: self.log_likelihood(theta[row], x),
            _ends(given, theta),
            quantiles,
            spread=(quantiles[:, -3] - quantiles[:, 2]) / 4,
        )
        result, log_mass = density_risk(observations, rule, theta)
        require_all_mass(log_mass, "sampling(theta)")
        return result

    def _summed_risks(self, rule: Rule, theta: Array) -> Array:
        given = self.given(theta)
        middle = given.quantiles(np.full(theta.size, 0.5))
        if np.ptp(middle % 1) > 0:  # Values of x that move with θ share no lattice.
            return np.hstack([self._summed_risks(rule, t) for t in theta[:, None]])
        grid, listed = _counts_to_try(given, middle, rule)

        def log_pmf(x: Array, rows: Index) -> Array:
            return self.log_likelihood(theta[rows], x[:, None]).T

        result = np.empty(theta.size)
        for rows, atoms in lattices(log_pmf, theta.size, grid, listed=listed):
            observations, log_mass = atoms.normalised()
            require_all_mass(log_mass, "sampling(theta)")
            result[rows] = _average_loss(observations, rule, theta[rows])
        # Beyond the counts that were summed, look for an infinite loss at each end.
        for end in _ends(given, theta).T:
            rows = np.flatnonzero(np.isfinite(end) & (given.log_density(end) > -np.inf))
            losses = rule.loss.value(theta[rows], rule(end[rows]))
            result[rows] += np.where(np.isinf(losses), losses, 0)
        return result


def _ends(given: Adapter, theta: Array) -> Array:
    """Return for each θ the two ends of the range of x."""
    return np.column_stack([given.low + 0 * theta, given.high + 0 * theta])


def _counts_to_try(given: Adapter, middle: Array, rule: Rule) -> tuple[Array, bool]:
    """Return values of x around the medians, and whether they are all the values."""
    if given.atoms is not None:
        return given.atoms, True
    low, high, steps = given.low.min(), given.high.max(), 2.0 ** np.arange(53)
    # Any x may have an infinite loss, except under a Bayes estimate.
    if high - low <= _MOST_LISTED and not (rule.is_bayes and rule.loss.parts == 1):
        return np.arange(low, high + 0.5), True
    grid = np.r_[middle, low, high, middle.min() - steps, middle.max() + steps]
    return np.unique(grid[(grid >= low) & (grid <= high) & np.isfinite(grid)]), False


def _average_loss(observations: Atoms, rule: Rule, theta: Array) -> Array:
    possible = observations.values[(observations.log_mass > -np.inf).any(axis=0)]
    decisions = rule(possible)
    return observations.expect(
        lambda x, row: rule.loss.value(
            theta[row], decisions[:, possible.searchsorted(x)]
        )
    )
