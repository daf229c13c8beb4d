"""A model made of any SciPy prior and any SciPy sampling distribution."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from lib import search
from lib.adapter import Adapter
from lib.arguments import Array, Index, NoAnswerError, pieces, quiet, refuse, within
from lib.atoms import Atoms
from lib.density import Density
from lib.lattice import lattices, sum_costly_terms
from lib.models import BaseModel, Batches, Summand
from lib.quadrature import FAINT, UNDERFLOW, is_final, provisional, require_all_mass
from lib.rules import Rule
from lib.sampling import Sampling

_OCTAVES = 2.0 ** np.r_[-120:-24:8, -24:0:2, 0:12:0.5, 12:24, 24:121:8]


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

    A discrete distribution that is spread over more than 30,000,000 values is listed
    for its first 12,288, sampled out to 5e10, and extrapolated from there. An answer
    that depends on a jump or a single value past that list is refused.

    A Bayes risk over more than about 4,000 counts adds the first and last 1,024
    one by one, and takes the terms between to be piecewise smooth in x. An infinite
    loss at a probability below 1e-323 is seen only at the two ends of x, by a risk
    over at most 100,000 counts, or where a weight has a pole at θ = 0.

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
        ends = float(self._prior.low), float(self._prior.high)
        self._sampling = Sampling(sampling, *ends)
        self._bulk = self._prior.outline()
        self.continuous = not self._sampling.given(self._bulk).discrete
        if (invalid := self._sampling.invalid(self._bulk)).size:
            raise ValueError(
                "sampling must be valid at every theta that the prior allows, "
                f"and is not at {invalid[0]:g}"
            )

    def __repr__(self) -> str:
        return f"Model({self.prior!r}, {self.sampling!r})"

    def _log_likelihood(self, theta: Array, x: Array) -> Array:
        """Return the log-likelihood; at an atom that SciPy rejects, its limit."""
        result = self._sampling.log_likelihood(theta, x)
        if self._prior.discrete and not self.continuous:
            for at in np.flatnonzero(self._sampling.rejected(theta)):
                certain = x == self._sampling.certain_x(theta[at])
                result[:, [at]] = np.log(1.0 * certain)
        return result

    def check_x(self, x: object) -> Array:
        return within("x", x)

    def check_theta(self, theta: object) -> Array:
        truth = within("theta", theta)
        if (invalid := self._sampling.invalid(truth.ravel())).size:
            refuse("theta", invalid[0], "a value at which sampling is valid")
        return truth

    def risks(self, rule: Rule, theta: Array) -> Array:
        return self._sampling.risks(rule, theta)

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
        outline = Density.outlined(
            lambda t, row: prior.log_density(t), ends, grid[None], np.array([spread])
        )
        require_all_mass(outline.log_constant(), "the prior")
        return np.union1d(grid, outline.mesh.centre)

    def _joint_atoms(self, x: Array) -> Iterator[tuple[Index, Atoms]]:
        def log_joint(theta: Array, rows: Index) -> Array:
            likelihoods = self._log_likelihood(theta, x[rows, None])
            return self._prior.log_density(theta) + likelihoods

        grid, listed = self._grid, self._prior.atoms is not None
        if not listed:  # The likelihood may be 0 except near θ = x.
            near = self._bulk[0] + np.round(x[:: 1 + x.size // 256] - self._bulk[0])
            grid = np.union1d(grid, np.clip([near - 1, near], grid[0], grid[-1]))
        # A weight may have a pole at θ = 0, however improbable that is.
        keep_first = bool(self._prior.low == 0)
        return lattices(log_joint, x.size, grid, listed=listed, keep_first=keep_first)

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
            lambda t, row: self._sampling.given(t).quantiles(np.full(t.size, 0.5)),
            grid,
            np.zeros(grid.size, dtype=np.intp),
            x[None],
        )
        result[column] = theta
        return result

    def _require_no_underflow(self, theta: Array, x: float) -> None:
        """Refuse if SciPy's log(density) falls to −inf among a posterior's points."""
        given = self._sampling.given(theta)
        likelihood = given.log_density(np.full(theta.size, x))
        factors = np.array([self._prior.log_density(theta), likelihood])
        joint = factors.sum(axis=0)
        faint = (factors > UNDERFLOW) & (factors < FAINT) & (joint > joint.max() - 30)
        lost = (factors == -np.inf) & (given.low <= x) & (x <= given.high)
        # At an end, such as a chance of 0, a probability may truly be 0.
        lost &= (theta > self._prior.low) & (theta < self._prior.high)
        if (faint[:, 1:] & lost[:, :-1] | faint[:, :-1] & lost[:, 1:]).any():
            raise NoAnswerError(
                f"convergence is not established: at x = {x:g} the posterior lies "
                "where SciPy's log-density of the prior or of sampling underflows"
            )

    def posteriors(self, x: Array) -> Batches:
        def require_possible(log_mass: Array, observed: Array) -> None:
            if not (possible := log_mass > -np.inf).all():
                refuse("x", observed[~possible][0], "a value that the model can give")

        if self._prior.discrete:
            for rows, joint in self._joint_atoms(x):
                posterior, log_mass = joint.normalised()
                require_possible(log_mass, x[rows])
                for row in rows[(log_mass < FAINT) & is_final()]:
                    self._require_no_underflow(joint.values, x[row])
                yield rows, posterior
            return
        for some in pieces(x.size, 256):
            batch = self._joint_density(x[some])
            heights = batch.log_pdf(batch.typical(), batch.labels)
            if np.isinf(heights).any():
                require_possible(batch.log_constant(), x[some])
            for row in np.flatnonzero((heights < FAINT) & is_final()):
                edges = batch.mesh.edges[row]
                self._require_no_underflow(edges[edges == edges], x[some][row])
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
        given, size = self._sampling.given(self._grid), np.quantile(abs(marks), 0.8)
        ends = np.array([np.nanmin(given.low), np.nanmax(given.high)])
        # An end that follows θ to the edge of the grid goes on for ever, or to 0.
        ends[abs(ends) > 2.0**40 * max(float(size), 1 - self.continuous)] *= np.inf
        ends[abs(ends) < 2.0**-100 * size] = 0
        return float(ends[0]), float(ends[1])

    def _reach(self) -> tuple[int, int]:
        """Return how far x can go before floats no longer resolve its posterior."""
        far = self._grid[abs(self._grid) >= np.median(abs(self._bulk))]
        low, high = self._sampling.given(far).quantiles(np.array([[0.25], [0.75]]))
        return 50, 14 if (high - low < 2.0**-30 * abs(high)).any() else 50

    def dips(self, predictive: Density, rule: Rule) -> Array | None:
        kinks = rule.loss.kinks(self._probable) if self._prior.discrete else None
        if kinks is None:
            return super().dips(predictive, rule)
        # Atoms do not smooth a loss: each of its kinks is one of the posterior loss.
        return predictive.passages(lambda x, row: rule(x)[0], kinks.reshape(1, -1))

    def _infinite_at(self, ends: Array, rule: Rule) -> bool:
        """Tell whether the loss is infinite at an end of x, however improbable."""
        theta, x = self._bulk, ends[np.isfinite(ends)]
        row, column = np.nonzero(self._log_likelihood(theta, x[:, None]) > -np.inf)
        return bool((rule.loss.value(theta[column], rule(x[row])) == np.inf).any())

    def over_x(self, f: Summand, rule: Rule, floor: float) -> Array:
        if floor:  # No numerical mean is right to the last bit.
            floor = max(floor, 1e-9)
        levels = np.array([[0.01], [0.5], [0.99]])
        marks = self._sampling.given(self._probable).quantiles(levels)
        marks = np.unique(marks[np.isfinite(marks)])
        low, high = self._x_range(marks)
        if not self.continuous:
            mass, sums = sum_costly_terms(
                self.log_predictive, f, low, high, marks, floor
            )
            require_all_mass(np.log([mass]), "x")
            if not rule.is_bayes and self._infinite_at(np.array([low, high]), rule):
                sums[0] = np.inf
            return sums / mass
        with provisional():
            predictive = Density.outlined(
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
        require_all_mass(integral.log_mass, "x")
        return integral.means[:, 0]
