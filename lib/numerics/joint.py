"""Any prior with any sampling distribution: its posteriors, and x alone."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from lib.numerics import floats, search
from lib.numerics.atoms import Atoms
from lib.numerics.checks import refuse
from lib.numerics.density import Density
from lib.numerics.distributions import Batches
from lib.numerics.floats import Array
from lib.numerics.lattice import Lattice
from lib.numerics.laws import Law
from lib.numerics.mesh import Mesh
from lib.numerics.sampling import Sampling

_FINE = 2000  # points in a grid that is made no finer
_FAINT = 0.8 * floats.UNDERFLOW  # Not far below this, SciPy's log(pdf) fails.


@dataclass(frozen=True)
class Joint:
    """θ follows `prior`. A sample is a line of independent draws from `sampling`."""

    prior: Law
    sampling: Sampling

    @cached_property
    def _grid(self) -> Array:
        return np.union1d(self.prior.grid, self.prior.alone.typical())

    @cached_property
    def _certain(self) -> list[tuple[float, float]]:
        """Return the atoms that SciPy rejects, such as a chance of 0, with their x."""
        ends = self.prior.ends[np.isfinite(self.prior.ends) & self.prior.discrete]
        pairs = ((end, self.sampling.certain_x(np.array([end]))[0]) for end in ends)
        return [(end, x) for end, x in pairs if x == x and self.sampling.discrete]

    def log_likelihood(self, theta: Array, samples: Array) -> Array:
        """Broadcast `theta` against all but the last axis of `samples`."""
        total = np.zeros(np.broadcast_shapes(theta.shape, samples.shape[:-1]))
        for start in range(0, samples.shape[-1], step := 1 + 2**18 // (1 + total.size)):
            some = samples[..., start : start + step]
            total += self.sampling.log_density(theta[..., None], some).sum(axis=-1)
        for end, x in self._certain:
            total = np.where(theta == end, np.log(1.0 * (samples == x).all(-1)), total)
        return total

    def _updated(self, samples: Array) -> Iterator[tuple[Array, Any]]:
        """Yield the posteriors of the lines of `samples`, possible or not."""
        prior, grid = self.prior, self._grid
        for start in range(0, len(samples), step := min(256, 1 + 2**18 // grid.size)):
            rows = np.arange(len(samples))[start : start + step]
            if prior.listed:
                table = self.log_likelihood(grid, samples[rows, None])
                yield rows, Atoms.of(grid, prior.log_density(grid) + table)
            else:
                batch = self._around_peaks(samples[rows], grid)
                yield from batch.listed(rows) if prior.discrete else [(rows, batch)]

    def _around_peaks(self, samples: Array, grid: Array) -> Any:
        """Return a batch of posteriors, whose peaks are sought from the `grid`."""
        prior, count = self.prior, len(samples)

        def likelihood(t: Array, row: Array) -> Array:
            return self.log_likelihood(prior.snap(t), samples[row])

        def joint(t: Array, row: Array) -> Array:
            return prior.log_density(prior.snap(t)) + likelihood(t, row)

        # A narrow likelihood may leave no trace on the grid but its maximum.
        lines, table = np.tile(grid, (count, 1)), likelihood(grid, np.c_[:count])
        top, width = search.summits(likelihood, lines, table, prior.discrete)
        if top.shape[1] > 2 and grid.size < _FINE:  # There may be more between these.
            finer = np.unique(prior.snap(np.linspace(grid[:-1], grid[1:], 17)))
            if finer.size > grid.size:
                return self._around_peaks(samples, finer)
        extra = np.c_[top, top - width, top + width, np.full(count, np.nan)]
        if (lost := np.isinf(table).all(axis=1)).any():
            reach = self.sampling.reaching(samples[lost], 1e-9)
            extra[lost, -1] = search.extremes(reach).mean(axis=1)
        extra, ends = prior.snap(extra), np.tile(prior.ends, (count, 1))
        extra[np.isin(extra, np.r_[grid, prior.ends])] = np.nan
        heights = np.c_[prior.log_density(grid) + table, search.on_table(joint, extra)]
        order = np.c_[:count], np.argsort(lines := np.c_[lines, extra], kind="stable")
        lines, heights = lines[order], heights[order]
        peaks, widths = search.summits(joint, lines, heights, prior.discrete)
        if not prior.discrete:
            # It may bend where the prior does, at an x, or where x's range ends.
            corners = np.c_[samples[:, :8], self.sampling.reaching(samples, 0)]
            batch = Density(joint, Mesh.build(ends, peaks, widths))
            return batch.marked(corners).marked(prior.alone.corners)
        near = [prior.snap(peaks + k * widths) for k in (-12, -3, -1, 0, 1, 3, 12)]
        return Lattice.among(joint, ends, np.hstack([lines, *near]))

    def given(self, sample: Array, posterior: Any) -> Law:
        """Return the law of a sample's `posterior`, so that it can serve as a prior."""
        prior, total = self.prior, posterior.log_total[0]

        def logs(t: Array) -> Array:
            return prior.log_density(t) + self.log_likelihood(t, sample) - total

        bulk = prior.bulk if prior.listed else prior.snap(posterior.landmarks())
        return replace(prior, bulk=np.unique(bulk), log_density=logs)

    @floats.quiet
    def posteriors(self, samples: Array, name: str) -> Batches:
        """Return the posterior of each line of `samples`, which was called `name`."""
        batches = []
        for rows, batch in self._updated(samples):
            heights = self.log_likelihood(mode := batch.typical(), samples[rows])
            heights += self.prior.log_density(mode)
            if not (possible := heights > -np.inf).all():
                possible = batch.log_total > -np.inf
            for i in np.flatnonzero((heights < _FAINT) & floats.is_final()):
                if not possible[i]:
                    shown = samples[rows[i]].squeeze().tolist()
                    refuse(name, shown, "a value that the model can give")
                theta = batch.mesh.edges[i] if hasattr(batch, "mesh") else batch.values
                self._require_no_underflow(theta[theta == theta], samples[rows[i]])
            batches.append((rows[possible], batch.take(possible)))
        return Batches(len(samples), batches)

    def _require_no_underflow(self, theta: Array, sample: Array) -> None:
        """Refuse if SciPy's log(density) falls to −inf among a posterior's points."""
        x, prior = np.c_[[sample.min(), sample.max()]], self.prior.log_density(theta)
        factors = np.vstack([prior, self.sampling.log_density(theta, x)])
        joint = prior + self.log_likelihood(theta, sample)
        low, high = self.sampling.ends(theta)
        faint = (factors >= floats.UNDERFLOW) & (factors < _FAINT)
        faint &= joint > joint.max() - 30
        lost = (factors == -np.inf) & (low <= x[0]) & (x[1] <= high)
        # At an end, such as a chance of 0, a probability may truly be 0.
        lost &= ~np.isin(theta, self.prior.ends)
        if (faint[:, 1:] & lost[:, :-1] | faint[:, :-1] & lost[:, 1:]).any():
            place = f"at x = {x[0, 0]:g} the posterior lies where SciPy's log-density"
            raise floats.unresolved(f"{place} of the prior or of sampling underflows")

    @floats.quiet
    def log_density(self, x: Array) -> Array:
        """Return the log of the density, or the probability, of x alone."""
        values, position = np.unique(x, return_inverse=True)
        result = np.empty(values.size)
        for rows, batch in self._updated(values[:, None]):
            result[rows] = batch.log_total
        return result[position]

    @cached_property
    @floats.provisional()
    def numerical(self) -> Density:
        """Return the distribution of x alone, as a batch of one."""
        prior, sampling = self.prior, self.sampling
        theta = prior.bulk[:: 1 + prior.bulk.size // 256]
        if prior.discrete:
            theta = np.union1d(theta, prior.snap(prior.alone.landmarks()))
        marks = sampling.quantiles(theta, np.c_[[0.01, 0.5, 0.99]])
        marks = np.unique(marks[np.isfinite(marks)])[None]
        (low, high), size = sampling.ends(prior.grid), np.quantile(abs(marks), 0.8)
        ends = np.array([[np.nanmin(low), np.nanmax(high)]])
        # An end that follows θ to the edge of the grid goes on for ever, or to 0.
        ends[abs(ends) > 2.0**40 * max(size, sampling.discrete)] *= np.inf
        ends[abs(ends) < 2.0**-100 * size] = 0
        log_pdf = floats.provisional()(lambda x, row: self.log_density(x))
        if sampling.discrete:
            return Lattice.among(log_pdf, ends, marks, far=14)
        # With a fixed error, floats soon fail to resolve the posterior of a distant x.
        distant = prior.grid[abs(prior.grid) >= np.median(abs(prior.bulk))]
        low, high = sampling.quantiles(distant, np.c_[[0.25, 0.75]])
        blurred = (high - low < 2.0**-30 * abs(high)).any()
        return Density.among(log_pdf, ends, marks, far=14 if blurred else 40)
