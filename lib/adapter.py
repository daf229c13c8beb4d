"""One face for SciPy's two kinds of distribution, frozen and newer."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import stats

from lib.arguments import Array, refuse
from lib.quadrature import FAINT

_TAILS = np.array([1e-9, 1e-6, 1e-4, 1e-3, 0.01])
_LEVELS = np.r_[_TAILS, np.linspace(0.02, 0.98, 33), 1 - _TAILS]


class Adapter:
    """A SciPy distribution, whose parameters may be arrays."""

    def __init__(self, name: str, distribution: Any) -> None:
        self._inner = distribution
        family = getattr(distribution, "dist", distribution)
        self._newer = hasattr(distribution, "icdf") and not isinstance(
            distribution, type
        )
        if self._newer:
            kinds = [kind.__name__ for kind in type(distribution).__mro__]
            self.discrete = "DiscreteDistribution" in kinds  # SciPy does not export it.
        elif isinstance(family, stats.rv_continuous | stats.rv_discrete) and (
            family is not distribution or not family.numargs
        ):
            self.discrete = isinstance(family, stats.rv_discrete)
        else:
            refuse(name, distribution, "a SciPy distribution such as stats.beta(2, 3)")
        self._laplace = isinstance(family, type(stats.laplace))
        # rv_discrete(values=...) lists its atoms, which need not be whole numbers.
        self.atoms: Array | None = None
        if hasattr(family, "xk"):
            self.atoms = (family.xk + (self.low - family.xk[0]))[family.pk > 0]
            self._log_masses = np.log(family.pk[family.pk > 0])

    @cached_property
    def _support(self) -> tuple[Array, Array]:
        low, high = self._inner.support()
        return np.asarray(low, dtype=float), np.asarray(high, dtype=float)

    @property
    def low(self) -> Array:
        """Return the lower end of the support, or NaN for invalid parameters."""
        return self._support[0]

    @property
    def high(self) -> Array:
        """Return the upper end of the support."""
        return self._support[1]

    def log_density(self, t: Array) -> Array:
        """Return the log-density or log-probability; −inf where SciPy gives NaN."""
        if self.atoms is not None:
            at = np.minimum(self.atoms.searchsorted(t), self.atoms.size - 1)
            return np.where(self.atoms[at] == t, self._log_masses[at], -np.inf)
        if not self.discrete:
            values = self._inner.logpdf(t)
            if self._laplace and (values < FAINT).any():  # SciPy's is log(pdf).
                centre = self._inner.median()
                top = self._inner.logpdf(centre)
                values = top - 2 * np.exp(top) * abs(t - centre)
        else:
            values = self._inner.logpmf(t) if self._newer else self._frozen_log_pmf(t)
        return np.asarray(np.fmax(values, -np.inf))

    def _frozen_log_pmf(self, t: Array) -> Any:
        """Subtract a `loc` as SciPy does, but forgive the rounding of the result."""
        frozen = self._inner if hasattr(self._inner, "dist") else self._inner()
        count, named = frozen.dist.numargs, dict(frozen.kwds)
        k = t - (*frozen.args[count:], named.pop("loc", 0))[0]
        k = np.where(abs(k - np.round(k)) < 1e-9, np.round(k), k)
        return frozen.dist.logpmf(k, *frozen.args[:count], **named)

    def quantiles(self, levels: Array) -> Array:
        """Return the quantiles at `levels`, broadcast against the parameters."""
        inverse = self._inner.icdf if self._newer else self._inner.ppf
        return np.asarray(inverse(levels), dtype=float)

    def outline(self) -> Array:
        """Return sorted points among which lies the mass, of every component too."""
        if self.atoms is not None:
            return self.atoms
        if parts := getattr(self._inner, "components", None):
            points = np.concatenate(
                [Adapter("prior", part).outline() for part in parts]
            )
        else:
            # SciPy may find a discrete quantile by summing: keep out of the tails.
            points = self.quantiles(_LEVELS[5:-5] if self.discrete else _LEVELS)
        inside = self.discrete | ((points > self.low) & (points < self.high))
        return np.unique(points[np.isfinite(points) & inside])
