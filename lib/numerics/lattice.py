"""Distributions on evenly spaced values: listed if they are few, else sampled."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from scipy import ndimage

from lib.numerics import floats, search
from lib.numerics.atoms import Atoms
from lib.numerics.density import Density
from lib.numerics.floats import Array, RowFunction
from lib.numerics.mesh import Mesh

FEW = 2**17  # values that are quick to try one by one
_ADDED = 2**12  # values that a search may add


class Lattice(Density):
    """Distributions whose sums are taken as integrals are, from a few of the terms."""

    discrete = True

    @classmethod
    def among(
        cls, log_pdf: RowFunction, ends: Array, points: Array, far: int = 30
    ) -> Self:
        def within_ends(t: Array, row: Array) -> Array:
            inside = (t > ends[row, 0] - 0.5) & (t < ends[row, 1] + 0.5)
            return np.where(inside, log_pdf(t, row), -np.inf)

        heights = np.fmax(search.on_table(within_ends, points), -np.inf)
        mode = points[range(len(ends)), heights.argmax(axis=1)][:, None]
        high = heights > heights.max(axis=1, keepdims=True) - 8
        width = 1 + np.fmax.reduce(abs(points - mode) * high, axis=1)[:, None] / 3
        origin = ends[0, 0] if np.isfinite(ends[0, 0]) else mode[0, 0]
        mesh = Mesh.build(ends, mode, width, far, origin)
        return cls(within_ends, mesh).marked(points)

    def _grid(self, points: int) -> Array:
        low, high = self.mesh.ends.min(), self.mesh.ends.max()
        few = high - low <= FEW
        return np.arange(low, high + 0.5) if few else super()._grid(points)

    def log_density(self, t: Array) -> Array:
        return np.where(t == self.mesh.snap(t), super().log_density(t), -np.inf)

    def densest(self, eps: float) -> Array:
        """List the values about the mode of a batch of one, if it has no rival."""
        edges, mode = self.mesh.edges, self.mesh.centre[0]
        heights = search.on_table(self._log_weighted, edges)
        rivals = edges[heights > np.nanmax(heights) - 1e-6]
        if self.target or max(eps, *abs(rivals - mode)) > _ADDED / 4:
            raise floats.unresolved("a window among more values than can be listed")
        values = mode + np.arange(-_ADDED, _ADDED)[None]
        logs = search.on_table(self._log_weighted, values)
        return Atoms.of(values[0], logs).densest(eps)

    def listed(self, rows: Array) -> Iterator[tuple[Array, Any]]:
        """Yield these distributions with their `rows`, as lists where those are short.

        A list leaves out what is too improbable to count, but not a finite end.
        """
        (left, right, _), ends = self._panels[0], self.mesh.snap(self.mesh.ends[0])
        low, high = search.extremes(np.r_[left, right, self.mesh.centre][None])[0]
        if (high - low) * len(self) <= 2 * FEW:
            run = self.mesh.snap(np.arange(low, high + 0.5))
            values = np.union1d(run, ends[np.isfinite(ends)])
            logs = self._log_pdf(values, np.c_[: len(self)])
            seen = (logs >= logs.max(axis=1, keepdims=True) + floats.UNSEEN).any(axis=0)
            kept = ndimage.binary_dilation(seen) | np.isin(values, ends)
            yield rows, Atoms.of(values[kept], logs[:, kept])
        elif len(self) > 1:
            for half in np.array_split(np.arange(len(self)), 2):
                yield from self.take(half).listed(rows[half])
        else:
            yield rows, self
