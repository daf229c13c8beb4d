"""A model made of any SciPy prior and any SciPy sampling distribution."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from lib import search
from lib.adapter import Adapter
from lib.arguments import (
    Array,
    Index,
    Mask,
    NoAnswerError,
    RowFunction,
    pieces,
    quiet,
    refuse,
    within,
)
from lib.atoms import Atoms
from lib.density import Density
from lib.lattice import lattices, sum_costly_terms
from lib.models import BaseModel, Batches, Summand, density_risk
from lib.quadrature import REACH, provisional
from lib.rules import Rule

_OCTAVES = 2.0 ** np.r_[-120:-24:8, -24:0:2, 0:12:0.5, 12:24, 24:121:8]
_LEVELS = np.array([1e-9, 1e-4, 0.02, 0.25, 0.5, 0.75, 0.98, 1 - 1e-4, 1 - 1e-9])


def _require_all_mass(log_mass: Array, what: str) -> None:
    """Refuse if probabilities do not add up to 1, since some were missed."""
    if not (abs(log_mass) < 1e-7).all():
        raise NoAnswerError(
            f"convergence is not established: the probabilities of {what} "
            f"were found to add up to {np.exp(log_mass[abs(log_mass).argmax()]):.9g}"
        )


def _outlined(
    log_pdf: RowFunction,
    ends: Array,
    points: Array,
    spread: Array,
    reach: tuple[int, int] = REACH,
) -> Density:
    """Return the densities whose mass lies among a table of `points`, `spread` wide."""
    inside = (points > ends[:, :1]) & (points < ends[:, 1:])
    grid = search.distinct(np.where(inside, points, np.nan))
    if not (grid.shape[1] > 2 and np.isfinite(grid[:, 2]).all()):
        raise NoAnswerError(
            "convergence is not established: a distribution is narrower than "
            "floating-point numbers can resolve"
        )
    peaks, widths = search.summits(log_pdf, grid, search.on_table(log_pdf, grid))
    # The heaviest peak may be a spike, which says nothing of the scale of the rest.
    peaks, widths = np.c_[peaks, peaks[:, 0]], np.c_[widths, spread]
    return Density.from_peaks(log_pdf, ends, peaks, widths, reach)


class Model(BaseModel):
    """One observation x of ``sampling(theta)``, with any prior on θ.

    Parameters
    ----------
    prior : SciPy distribution
        One-dimensional, continuous or discrete; frozen, like ``stats.beta(2, 3)``,
        or of the newer kind, like ``stats.Normal()`` and ``stats.Mixture``.
    sampling : function
        From an array of θ to a SciPy distribution with those parameters. Its
        support may depend on θ.

    Notes
    -----
    Answers are good to a relative error of 1e-7 if the densities are piecewise
    smooth. Where `lib` cannot establish that, it raises a `ValueError`.

    To find a posterior, `lib` scans the prior's quantiles (each component's, for a
    mixture) and a ladder of points out to both ends, magnifies every peak of the
    likelihood and of the posterior, and integrates outwards from each. Each end of
    the range is extrapolated as a power law, which sums a spike or a heavy tail, or
    shows that it diverges. So it could miss a peak of the likelihood that shows at
    none of those points, or a tail that changes its behaviour more than 1e30
    widths away (1e4 for a heavy-tailed x that measures θ with a fixed error).

    A Bayes risk over more than about 4,000 counts adds the first and last 1,024
    one by one, and takes the terms between to be piecewise smooth in x. A risk over
    more than 100,000 counts sees an improbable infinite loss only at the two ends.

    Examples
    --------
    >>> model = Model(stats.cauchy(), lambda theta: stats.norm(theta, 1))
    >>> bayes_rule(model, Squared())([2, 40]).round(3)
    array([ 1.282, 39.95 ])
    >>> bayes_risk(model, Squared(), 0)
    inf
    """

    @quiet
    def __init__(self, prior: Any, sampling: Callable[[Array], Any]) -> None:
        self.prior, self.sampling = prior, sampling
        self._prior = Adapter("prior", prior)
        if self._prior.low.ndim or np.isnan(self._prior.low):
            refuse("prior", prior, "one distribution, with valid parameters")
        if not callable(sampling):
            refuse("sampling", sampling, "a function from theta to a distribution")
        self._bulk = self._prior.outline()
        self.continuous = not self._given(self._bulk).discrete
        if (invalid := self._invalid(self._bulk)).size:
            raise ValueError(
                "sampling must be valid at every theta that the prior allows, "
                f"and is not at {invalid[0]:g}"
            )

    def __repr__(self) -> str:
        return f"Model({self.prior!r}, {self.sampling!r})"

    # The sampling distribution

    def _given(self, theta: Array) -> Adapter:
        return Adapter("the result of sampling", self.sampling(theta))

    def _rejected(self, theta: Array) -> Mask:
        return np.isnan(self._given(theta).low + theta)

    def _invalid(self, theta: Array) -> Array:
        """Return those θ that have no sampling distribution, even as a limit."""
        rejected = theta[self._rejected(theta)]
        return np.array([t for t in rejected if self._certain_x(t) is None])

    def _certain_x(self, theta: float) -> float | None:
        """Return the x on which sampling closes in, as θ nears an end of its range."""
        if theta not in (self._prior.low, self._prior.high):
            return None
        step = max(1e-200, np.spacing(abs(theta)))
        nearby = np.array([theta + (step if theta == self._prior.low else -step)])
        low, high = self._given(nearby).quantiles(np.array([1e-6, 1 - 1e-6]))
        if not high - low <= 1e-12 * abs(high) + 1e-90:
            return None
        return 0.0 if abs(high) < 1e-90 else float(f"{high:.12g}")

    def _log_likelihood(self, theta: Array, x: Array) -> Array:
        result = self._given(theta).log_density(x + np.zeros(theta.shape))
        if self._prior.discrete and not self.continuous:
            for at in np.flatnonzero(self._rejected(theta)):
                certain = x + np.zeros(theta.shape) == self._certain_x(theta[at])
                result[..., at] = np.log(1.0 * certain[..., at])
        return result

    def check_x(self, x: object) -> Array:
        return within("x", x)

    def check_theta(self, theta: object) -> Array:
        truth = within("theta", theta)
        if (invalid := self._invalid(truth.ravel())).size:
            refuse("theta", invalid[0], "a value at which sampling is valid")
        return truth

    # Posteriors

    @cached_property
    def _grid(self) -> Array:
        """Return the values of θ at which every search for a posterior begins."""
        prior, bulk = self._prior, self._bulk
        if prior.atoms is not None:
            return prior.atoms
        low, middle, high = np.quantile(bulk, [0.1, 0.5, 0.9])
        spread = max((high - low) / 4, np.ptp(bulk) * 1e-12, prior.discrete)
        steps = spread * _OCTAVES
        outwards = steps[steps > (high - low) / 8]
        between = np.linspace(bulk[:-1], bulk[1:], 4).ravel()
        grid = np.r_[middle - outwards, middle + outwards, bulk, between]
        grid = np.r_[grid, prior.low + steps, prior.high - steps]
        if prior.discrete:
            grid = bulk[0] + np.round(np.r_[grid, prior.low, prior.high] - bulk[0])
            inside = (grid >= prior.low) & (grid <= prior.high) & (abs(grid) < 2**53)
            return np.unique(grid[inside])
        grid = grid[np.minimum(grid - prior.low, prior.high - grid) >= steps[0]]
        ends = np.array([[prior.low, prior.high]])
        outline = _outlined(
            lambda t, row: prior.log_density(t), ends, grid[None], np.array([spread])
        )
        _require_all_mass(outline.log_constant(), "the prior")
        return np.union1d(grid, outline.mesh.centre)

    def _joint_atoms(self, x: Array) -> Iterator[tuple[Index, Atoms]]:
        def log_joint(theta: Array, rows: Index) -> Array:
            likelihoods = self._log_likelihood(theta, x[rows, None])
            return self._prior.log_density(theta) + likelihoods

        grid, listed = self._grid, self._prior.atoms is not None
        if not listed:  # The likelihood may be 0 except near θ = x.
            near = self._bulk[0] + np.round(x[:: 1 + x.size // 256] - self._bulk[0])
            grid = np.union1d(grid, np.clip(near, grid[0], grid[-1]))
        return lattices(log_joint, x.size, grid, listed=listed)

    def _joint_density(self, x: Array) -> Density:
        prior, grid = self._prior, self._grid

        def log_likelihood(theta: Array, row: Index) -> Array:
            return self._log_likelihood(theta, x[row])

        def log_joint(theta: Array, row: Index) -> Array:
            return prior.log_density(theta) + log_likelihood(theta, row)

        # A narrow likelihood may leave no trace on the grid but its own maximum.
        likelihoods = self._log_likelihood(grid, x[:, None])
        lines = np.tile(grid, (x.size, 1))
        likeliest, widths = search.summits(log_likelihood, lines, likelihoods)
        extra = np.hstack([likeliest, likeliest - widths, likeliest + widths])
        if (lost := np.flatnonzero(np.isinf(likelihoods).all(axis=1))).size:
            extra[lost, 0] = self._matching(x[lost])
        extra[(extra <= prior.low) | (extra >= prior.high)] = np.nan
        extra[grid.take(grid.searchsorted(extra), mode="clip") == extra] = np.nan
        heights = likelihoods + prior.log_density(grid)
        heights = np.hstack([heights, search.on_table(log_joint, extra)])
        lines = np.hstack([lines, extra])
        order = np.arange(x.size)[:, None], np.argsort(lines, axis=1, kind="stable")
        peaks, widths = search.summits(log_joint, lines[order], heights[order])
        ends = np.tile([prior.low, prior.high], (x.size, 1))
        return Density.from_peaks(log_joint, ends, peaks, widths)

    def _matching(self, x: Array) -> Array:
        """Return a θ whose median is x, for a likelihood that is 0 on all the grid."""
        grid, result = self._grid, np.full(x.size, np.nan)
        theta, _, column = search.passages(
            lambda t, row: self._given(t).quantiles(np.full(t.size, 0.5)),
            grid,
            np.zeros(grid.size, dtype=np.intp),
            x[None],
        )
        result[column] = theta
        return result

    def posteriors(self, x: Array) -> Batches:
        def require_possible(log_mass: Array, observed: Array) -> None:
            if not (possible := log_mass > -np.inf).all():
                refuse("x", observed[~possible][0], "a value that the model can give")

        if self._prior.discrete:
            for rows, joint in self._joint_atoms(x):
                posterior, log_mass = joint.normalised()
                require_possible(log_mass, x[rows])
                yield rows, posterior
            return
        for some in pieces(x.size, 256):
            batch = self._joint_density(x[some])
            if np.isinf(batch.log_pdf(batch.typical(), batch.labels)).any():
                require_possible(batch.log_constant(), x[some])
            yield some, batch

    # The predictive distribution

    def log_predictive(self, x: Array) -> Array:
        result = np.empty(x.size)
        if self._prior.discrete:
            for rows, joint in self._joint_atoms(x):
                result[rows] = joint.normalised()[1]
        else:
            for some in pieces(x.size, 256):
                result[some] = self._joint_density(x[some]).log_constant()
        return result

    @cached_property
    def _probable(self) -> Array:
        """Return values of θ that outline the prior: if it is discrete, each atom."""
        if not self._prior.discrete or self._prior.atoms is not None:
            return self._bulk
        near = self._bulk[0] + np.arange(-256.0, 256.0)
        return np.union1d(self._bulk, near[self._prior.log_density(near) > -28])

    def _x_range(self, marks: Array) -> tuple[float, float]:
        """Return the least and greatest x that some θ makes possible."""
        given, size = self._given(self._grid), np.quantile(abs(marks), 0.8)
        ends = np.array([np.nanmin(given.low), np.nanmax(given.high)])
        # An end that follows θ to the edge of the grid goes on for ever, or to 0.
        ends[abs(ends) > 2.0**40 * max(float(size), 1 - self.continuous)] *= np.inf
        ends[abs(ends) < 2.0**-100 * size] = 0
        return float(ends[0]), float(ends[1])

    def _reach(self) -> tuple[int, int]:
        """Return how far x can go before floats no longer resolve its posterior."""
        far = self._grid[abs(self._grid) >= np.median(abs(self._bulk))]
        low, high = self._given(far).quantiles(np.array([[0.25], [0.75]]))
        return 50, 14 if (high - low < 2.0**-30 * abs(high)).any() else 50

    def dips(self, predictive: Density, rule: Rule) -> Array | None:
        kinks = rule.loss.kinks(self._probable) if self._prior.discrete else None
        if kinks is None:
            return super().dips(predictive, rule)
        # Atoms do not smooth a loss: each of its kinks is one of the posterior loss.
        return predictive.passages(lambda x, row: rule(x)[0], kinks.reshape(1, -1))

    def over_x(self, f: Summand, rule: Rule, floor: float = 0.0) -> Array:
        if floor:  # No numerical mean is right to the last bit.
            floor = max(floor, 1e-9)
        marks = self._given(self._probable).quantiles(np.array([[0.01], [0.5], [0.99]]))
        marks = np.unique(marks[np.isfinite(marks)])
        low, high = self._x_range(marks)
        if not self.continuous:
            mass, sums = sum_costly_terms(
                self.log_predictive, f, low, high, marks, floor
            )
            _require_all_mass(np.log([mass]), "x")
            return sums / mass
        with provisional():
            predictive = _outlined(
                lambda x, row: self.log_predictive(x),
                np.array([[low, high]]),
                marks[None],
                np.diff(np.quantile(marks, [0.2, 0.8])) / 2,
                self._reach(),
            )
        f(predictive.typical())  # Inside the integral it could not refuse.
        cuts = self.dips(predictive, rule)
        integral = predictive.integrate(
            lambda x, row: f(x), cuts, parts=rule.fineness, floor=floor, noise=1e-6
        )
        _require_all_mass(integral.log_mass, "x")
        return integral.means[:, 0]

    # Risk

    def risks(self, rule: Rule, theta: Array) -> Array:
        result, rejected = np.empty(theta.size), self._rejected(theta)
        if rejected.any():
            x = np.array([self._certain_x(t) for t in theta[rejected]])
            result[rejected] = rule.loss.value(theta[rejected], rule(x))
        solve = self._integrated_risks if self.continuous else self._summed_risks
        rows = np.flatnonzero(~rejected)
        for some in pieces(rows.size, 128):
            result[rows[some]] = solve(rule, theta[rows[some]])
        return result

    def _integrated_risks(self, rule: Rule, theta: Array) -> Array:
        given = self._given(theta)
        quantiles = (given.quantiles(_LEVELS[:, None]) + 0 * theta).T
        sampling = _outlined(
            lambda x, row: self._log_likelihood(theta[row], x),
            np.c_[given.low + 0 * theta, given.high + 0 * theta],
            quantiles,
            (quantiles[:, -3] - quantiles[:, 2]) / 4,
        )
        result, log_mass = density_risk(sampling, rule, theta)
        _require_all_mass(log_mass, "sampling(theta)")
        return result

    def _summed_risks(self, rule: Rule, theta: Array) -> Array:
        given = self._given(theta)
        middle = given.quantiles(np.full(theta.size, 0.5))
        if np.ptp(middle % 1) > 0:  # Values of x that move with θ share no lattice.
            return np.hstack([self._summed_risks(rule, t) for t in theta[:, None]])
        low, high, steps = given.low.min(), given.high.max(), 2.0 ** np.arange(53)
        grid = np.r_[middle, low, high, middle.min() - steps, middle.max() + steps]
        grid = np.unique(grid[(grid >= low) & (grid <= high) & np.isfinite(grid)])
        # Take all of a finite range if possible: any x may have an infinite loss.
        listed = bool(high - low <= 10**5) and not (
            rule.is_bayes and rule.loss.parts == 1
        )
        if given.atoms is not None:
            grid, listed = given.atoms, True
        elif listed:
            grid = np.arange(low, high + 0.5)

        def log_pmf(x: Array, rows: Index) -> Array:
            return self._given(theta[rows]).log_density(np.tile(x, (rows.size, 1)).T).T

        def average(sampling: Atoms, truth: Array) -> Array:
            possible = sampling.values[(sampling.log_mass > -np.inf).any(axis=0)]
            decisions = rule(possible)
            return sampling.expect(
                lambda x, i: rule.loss.value(
                    truth[i], decisions[:, possible.searchsorted(x)]
                )
            )

        result = np.empty(theta.size)
        for rows, atoms in lattices(log_pmf, theta.size, grid, listed=listed):
            sampling, log_mass = atoms.normalised()
            _require_all_mass(log_mass, "sampling(theta)")
            result[rows] = average(sampling, theta[rows])
        for end in (given.low + 0 * theta, given.high + 0 * theta):
            # Beyond the counts that were summed, look for an infinite loss here.
            rows = np.flatnonzero(np.isfinite(end) & (given.log_density(end) > -np.inf))
            losses = rule.loss.value(theta[rows], rule(end[rows]))
            result[rows] += np.where(np.isinf(losses), losses, 0)
        return result
