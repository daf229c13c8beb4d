"""One distribution known by its log-density, as a prior is."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from lib.numerics.atoms import Atoms
from lib.numerics.density import Density
from lib.numerics.floats import Array, Function
from lib.numerics.lattice import Lattice
from lib.numerics.quadrature import require_all_mass

_OCTAVES = 2.0 ** np.r_[-120:-24:8, -24:0:2, 0:12:0.5, 12:24, 24:121:8]


@dataclass(frozen=True, eq=False)
class Law:
    """A distribution between two `ends`, whose mass lies among the sorted `bulk`.

    If it is `discrete`, its values are one apart, unless `bulk` has them all `listed`.
    """

    ends: Array
    bulk: Array
    log_density: Function
    discrete: bool = False
    listed: bool = False

    @classmethod
    def listing(cls, values: Array, masses: Array) -> Self:
        """Return the law on sorted `values`, in proportion to their `masses`."""
        values, logs = values[masses > 0], np.log(masses[masses > 0] / masses.sum())

        def log_pmf(t: Array) -> Array:
            at = np.minimum(values.searchsorted(t), values.size - 1)
            return np.where(values[at] == t, logs[at], -np.inf)

        return cls(values[[0, -1]], values, log_pmf, discrete=True, listed=True)

    def snap(self, t: Array) -> Array:
        """Return the nearest values in the range, on its lattice if it has one."""
        whole = self.bulk[0] + np.round(t - self.bulk[0])
        return np.clip(whole if self.discrete else t, *self.ends)

    @cached_property
    def grid(self) -> Array:
        """Return the values at which every search for a posterior begins."""
        if self.listed:
            return self.bulk
        bulk, (first, last) = self.bulk, self.ends
        low, middle, high = np.quantile(bulk, [0.1, 0.5, 0.9])
        steps = max((high - low) / 4, self.discrete) * _OCTAVES
        outwards = np.outer([-1, 1], steps[steps > (high - low) / 8]).ravel()
        between = np.linspace(bulk[:-1], bulk[1:], 4).ravel()
        # A vague law can be so wide that its smallest step is far above 1.
        steps = np.r_[steps, _OCTAVES[steps[0] > _OCTAVES]]
        grid = np.r_[middle + outwards, between, first + steps, last - steps]
        largest = 2**53 if self.discrete else 1e280
        grid = np.union1d(bulk, self.snap(grid[abs(grid) < largest]))
        return grid if self.discrete else grid[(grid > first) & (grid < last)]

    @cached_property
    def alone(self) -> Any:
        """Return the distribution itself, as a batch of one."""
        if self.listed:
            return Atoms.of(self.bulk, self.log_density(self.bulk)[None])
        given = lambda t, row: self.log_density(t), self.ends[None], self.grid[None]
        if self.discrete:
            return next(Lattice.among(*given).listed(np.arange(1)))[1]
        whole = Density.among(*given)
        require_all_mass(whole.log_total, "the prior")
        return whole
