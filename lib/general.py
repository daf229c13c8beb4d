"""A model made of any SciPy prior and any SciPy sampling distribution."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from lib import search
from lib.adapter import Adapter
from lib.arguments import (
    Array,
    Index,
    NoAnswerError,
    RowFunction,
    quiet,
    refuse,
    within,
)
from lib.distributions import Atoms, Density, Distribution
from lib.lattice import lattices, sum_smooth_terms
from lib.losses import Loss
from lib.models import BaseModel, Batches, Summand, density_risk, pieces
from lib.quadrature import provisional
from lib.rules import Rule

_BATCH = 256
_OCTAVES = 2.0 ** np.r_[-120:-24:8, -24:24:2, 24:121:8]
_FEW_LEVELS = np.array([1e-9, 1e-4, 0.02, 0.25, 0.5, 0.75, 0.98, 1 - 1e-4, 1 - 1e-9])


def _require_all_mass(log_mass: Array, what: str) -> None:
    """Refuse if an integral of a normalised density is not 1: it missed something."""
    if not (abs(log_mass) < 1e-7).all():
        found = np.exp(log_mass[abs(log_mass).argmax()])
        raise NoAnswerError(
            f"convergence is not established: the probabilities of {what} "
            f"were found to add up to {found:.9g}"
        )


def _outlined(
    log_pdf: RowFunction,
    ends: Array,
    quantiles: Array,
    reach: tuple[int, int] = (200, 100),
) -> Density:
    """Return the densities whose mass lies among a table of `quantiles`."""
    inside = (quantiles > ends[:, :1]) & (quantiles < ends[:, 1:])
    grid = search.distinct(np.where(inside, quantiles, np.nan))
    peaks, widths = search.summits(log_pdf, grid, search.on_table(log_pdf, grid))
    low, middle, high = np.nanquantile(grid, [0.3, 0.5, 0.7], axis=1)
    # The highest point may be a spike at an end, so the bulk comes first.
    peaks, widths = np.c_[middle, peaks], np.c_[high - low, widths]
    return Density.from_peaks(log_pdf, ends, peaks, widths, reach=reach)


class Model(BaseModel):
    """Any prior, and any sampling distribution."""

    @quiet
    def __init__(self, prior: Any, sampling: Callable[[Array], Any]) -> None:
        self.prior, self.sampling = prior, sampling
        self._prior = Adapter("prior", prior)
        if self._prior.low.ndim or np.isnan(self._prior.low):
            refuse("prior", prior, "one distribution, with valid parameters")
        if not callable(sampling) or hasattr(sampling, "cdf"):
            refuse(
                "sampling", sampling, "a function from theta to a SciPy distribution"
            )
        self._quantiles = self._prior.outline()
        self._discrete = self._given(self._quantiles).discrete

    def __repr__(self) -> str:
        return f"Model({self.prior!r}, {self.sampling!r})"

    def _given(self, theta: Array) -> Adapter:
        return Adapter("the result of sampling", self.sampling(theta))

    def _log_likelihood(self, theta: Array, x: Array) -> Array:
        return self._given(theta).log_density(x + np.zeros(theta.shape))

    @cached_property
    def _grid(self) -> Array:
        """Return the values of θ at which every search for a peak begins."""
        prior, marks = self._prior, self._quantiles
        if prior.atoms is not None:
            return prior.atoms
        low, middle, high = np.quantile(marks, [0.3, 0.5, 0.7])
        steps = (max(high - low, prior.discrete) or 1.0) * _OCTAVES
        outwards = steps[steps > (high - low) / 2]
        grid = np.r_[marks, middle - outwards, middle + outwards]
        grid = np.r_[grid, prior.low + steps, prior.high - steps]
        if prior.discrete:
            grid = marks[0] + np.round(np.r_[grid, prior.low, prior.high] - marks[0])
            grid = grid[
                (grid >= prior.low) & (grid <= prior.high) & (abs(grid) < 2**53)
            ]
            return np.unique(grid)
        return np.unique(grid[(grid > prior.low) & (grid < prior.high)])

    @cached_property
    def _prior_peaks(self) -> tuple[Array, Array]:
        """Return the prior's own peaks and widths, having checked that none is missed."""

        def log_pdf(t: Array, row: Index) -> Array:
            return self._prior.log_density(t)

        grid = self._grid[None]
        peaks, widths = search.summits(log_pdf, grid, self._prior.log_density(grid))
        return peaks, widths

    @cached_property
    def _x_range(self) -> tuple[float, float]:
        """Return the least and greatest x that some θ makes possible."""
        given = self._given(self._grid)
        bulk = self._given(self._quantiles)
        if np.isnan(bulk.low).any():
            theta = self._quantiles[np.isnan(bulk.low + 0 * self._quantiles)][0]
            refuse(
                "sampling", theta, "valid at every theta that the prior allows; it is"
            )
        ends = np.array([np.nanmin(given.low), np.nanmax(given.high)])
        # An end that follows θ to the edge of the grid goes on for ever, or to 0.
        size = abs(self._x_marks).max()
        ends[abs(ends) > 2.0**40 * size] *= np.inf
        ends[abs(ends) < 2.0**-100 * size] = 0
        return float(ends[0]), float(ends[1])

    @cached_property
    def _x_marks(self) -> Array:
        """Return values of x that outline the predictive distribution."""
        theta = self._quantiles
        marks = self._given(theta).quantiles(np.array([[0.01], [0.5], [0.99]]))
        return np.unique(marks[np.isfinite(marks)])

    def check_x(self, x: object) -> Array:
        return within("x", x)

    def check_theta(self, theta: object) -> Array:
        truth = within("theta", theta)
        invalid = np.isnan(self._given(truth.ravel()).low + truth.ravel())
        invalid &= (truth.ravel() != self._prior.low) & (
            truth.ravel() != self._prior.high
        )
        if invalid.any():
            refuse(
                "theta", truth.ravel()[invalid][0], "a value at which sampling is valid"
            )
        return truth

    def _joint(self, x: Array) -> Iterator[tuple[Index, Atoms | Density]]:
        """Yield prior × likelihood for each x."""
        prior = self._prior
        if prior.discrete:

            def log_joint(theta: Array, rows: Index) -> Array:
                return prior.log_density(theta) + self._log_likelihood(
                    theta, x[rows, None]
                )

            yield from lattices(
                log_joint, x.size, self._grid, listed=prior.atoms is not None
            )
            return
        for rows in pieces(x.size, _BATCH):
            yield np.arange(x.size)[rows], self._joint_density(x[rows])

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
        extra = np.hstack(
            [likeliest, likeliest - widths, likeliest + widths, x[:, None]]
        )
        if (lost := np.flatnonzero(np.isinf(likelihoods).all(axis=1))).size:
            extra[lost, 0] = self._matching(x[lost])
        extra[(extra <= prior.low) | (extra >= prior.high) | np.isin(extra, grid)] = (
            np.nan
        )
        extra = search.distinct(np.c_[extra, np.full(x.size, np.nan)])
        lines = np.hstack([lines, extra])
        heights = likelihoods + prior.log_density(grid)
        heights = np.hstack([heights, search.on_table(log_joint, extra)])
        order = np.argsort(lines, axis=1, kind="stable")
        lines, heights = (
            np.take_along_axis(a, order, axis=1) for a in (lines, heights)
        )
        peaks, widths = search.summits(log_joint, lines, heights)
        ends = np.tile([prior.low, prior.high], (x.size, 1))
        return Density.from_peaks(log_joint, ends, peaks, widths)

    def _matching(self, x: Array) -> Array:
        """Return a θ whose median is x, for a likelihood that is 0 on the whole grid."""

        def excess(theta: Array, row: Index) -> Array:
            return self._given(theta).quantiles(np.array(0.5)) - x[row]

        rows = np.arange(x.size).repeat(self._grid.size)
        return search.zeros(excess, np.tile(self._grid, x.size), rows, x.size)[:, 0]

    def posteriors(self, x: Array) -> Batches:
        self._x_range  # noqa: B018
        for rows, joint in self._joint(x):
            posterior: Distribution
            if isinstance(joint, Atoms):
                posterior, log_mass = joint.normalised()
            else:
                posterior = joint
                log_mass = joint.log_pdf(joint.centre, joint.labels)
            if (impossible := ~(log_mass > -np.inf)).any():
                refuse(
                    "x", x[rows][impossible][0], "a value that the model can produce"
                )
            yield rows, posterior

    def log_predictive(self, x: Array) -> Array:
        result = np.empty(x.size)
        for rows, joint in self._joint(x):
            atoms = isinstance(joint, Atoms)
            result[rows] = joint.normalised()[1] if atoms else joint.log_constant()  # type: ignore[union-attr]
        return result

    def _reach(self) -> tuple[int, int]:
        """Return how far x can go before floats no longer resolve its posterior."""
        far = self._grid[abs(self._grid) >= np.median(abs(self._quantiles))]
        low, high = self._given(far).quantiles(np.array([[0.25], [0.75]]))
        blurred = high - low < 2.0**-30 * abs(high)
        return 50, 14 if blurred.any() else 50

    def over_x(self, f: Summand, floor: float = 0.0) -> Array:
        low, high = self._x_range
        if self._discrete:
            mass, *means = sum_smooth_terms(
                self.log_predictive, f, low, high, self._x_marks, floor
            )
            _require_all_mass(np.log([mass]), "x")
            return np.array(means) / mass
        with provisional():
            predictive = _outlined(
                lambda x, row: self.log_predictive(x),
                np.array([[low, high]]),
                self._x_marks[None],
                self._reach(),
            )
        predictive = replace(predictive, mesh=replace(predictive.mesh, noise=1e-6))
        integral = predictive.integrate(lambda x, row: f(x), floor=floor)
        _require_all_mass(integral.log_mass, "x")
        return integral.means[:, 0]

    def risks(self, loss: Loss, rule: Rule, theta: Array) -> Array:
        result = np.empty(theta.size)
        at_end = (theta == self._prior.low) | (theta == self._prior.high)
        regular = np.ones(theta.size, dtype=bool)
        for row in np.flatnonzero(at_end):
            if (x := self._certain_x(theta[row])) is not None:
                result[row], regular[row] = (
                    loss.value(theta[row, None], rule(x))[0],
                    False,
                )
        solve = self._sum_risks if self._discrete else self._integrate_risks
        rows = np.flatnonzero(regular)
        for some in pieces(rows.size, 128):
            result[rows[some]] = solve(loss, rule, theta[rows[some]])
        return result

    def _certain_x(self, end: float) -> Array | None:
        """Return the x on which sampling closes in, if SciPy rejects this end of θ's range."""
        given = self._given(np.array([end]))
        if not np.isnan(given.low).any():
            return None
        inward = 1.0 if end == self._prior.low else -1.0
        nearby = self._given(
            np.array([end + inward * max(1e-200, np.spacing(abs(end)))])
        )
        low, high = nearby.quantiles(np.array([1e-6, 1 - 1e-6]))
        if not high - low <= 1e-12 * abs(high) + 1e-90:
            refuse("theta", end, "a value at which sampling is valid")
        return np.array([0.0 if abs(high) < 1e-90 else float(f"{high:.12g}")])

    def _integrate_risks(self, loss: Loss, rule: Rule, theta: Array) -> Array:
        given = self._given(theta)
        ends = np.c_[given.low + 0 * theta, given.high + 0 * theta]
        quantiles = (given.quantiles(_FEW_LEVELS[:, None]) + 0 * theta).T
        sampling = _outlined(
            lambda x, row: self._log_likelihood(theta[row], x), ends, quantiles
        )
        result, log_mass = density_risk(sampling, loss, rule, theta)
        _require_all_mass(log_mass, "sampling(theta)")
        return result

    def _sum_risks(self, loss: Loss, rule: Rule, theta: Array) -> Array:
        given = self._given(theta)
        middle = given.quantiles(np.array(0.5)) + 0 * theta
        if np.ptp(middle % 1) > 0:  # The values of x move with θ, and share no lattice.
            return np.concatenate(
                [self._sum_risks(loss, rule, t) for t in theta[:, None]]
            )
        low, high = given.low.min(), given.high.max()
        steps = 2.0 ** np.arange(53)
        grid = np.r_[middle, low, high, middle.min() - steps, middle.max() + steps]
        grid = np.unique(grid[(grid >= low) & (grid <= high) & np.isfinite(grid)])
        # Take all of a finite range if possible: any x may have an infinite loss.
        listed = bool(high - low <= 10**5) and not rule.finite
        result = np.empty(theta.size)
        for rows, atoms in lattices(
            lambda x, rows: self._log_likelihood(
                theta[rows].repeat(x.size), np.tile(x, rows.size)
            ).reshape(rows.size, -1),
            theta.size,
            np.arange(low, high + 1.0) if listed else grid,
            listed=listed,
        ):
            sampling, log_mass = atoms.normalised()
            _require_all_mass(log_mass, "sampling(theta)")
            decisions, truth = rule(atoms.values), theta[rows]
            result[rows] = sampling.expect(
                lambda x, row, d=decisions, t=truth, x0=atoms.values[0]: loss.value(  # type: ignore[misc]
                    t[row], d[:, np.rint(x - x0).astype(np.intp)]
                )
            )
        return result
