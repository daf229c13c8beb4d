"""A distribution on too many evenly spaced values to list.

The first values are listed one by one. After them come blocks, each three times
as long as the last, in which one value stands for its neighbours. The sums over
the blocks are then extrapolated.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from lib.arguments import Array, Mask, NoAnswerError
from lib.atoms import Atoms
from lib.quadrature import require_converged
from lib.tails import series_sum

_LISTED = 3 * 2**12
_BLOCKS = 14  # Beyond, SciPy's log-probabilities are too noisy to extrapolate.
_STRIDES = 3.0 ** np.arange(1, _BLOCKS + 1)[:, None]
# An odd stride has a whole number at its middle.
_MIDDLES = _STRIDES * (np.arange(_LISTED // 3, _LISTED) + 0.5) - 0.5
_RANKS = np.r_[np.arange(_LISTED), _MIDDLES.ravel()]
_LOG_COUNTS = np.r_[np.zeros(_LISTED), np.log(_STRIDES).repeat(_MIDDLES.shape[1])]


def _require(established: Mask | bool, problem: str) -> None:
    if not np.all(established):
        raise NoAnswerError(
            "convergence is not established: a discrete distribution has too many "
            f"values to list, and {problem}"
        )


@dataclass(frozen=True)
class Endless(Atoms):
    """Atoms of which all but the first `_LISTED` stand for their neighbours too."""

    @classmethod
    def starting(
        cls, first: float, log_mass: Callable[[Array], Array], seen: Array
    ) -> Self:
        """Build one distribution, if it explains the log-mass at all points `seen`."""
        logs, ranks = log_mass(first + _RANKS), seen[seen >= first + _LISTED] - first
        floor = logs.max() - 700
        curve, places = np.maximum(logs[0], floor), np.log1p(_RANKS)
        back = -_MIDDLES.shape[1]
        power = (curve[-1] - curve[back]) / (places[-1] - places[back])
        expected = np.interp(np.log1p(ranks), places, curve)
        expected += power * np.maximum(np.log1p(ranks) - places[-1], 0)
        found = log_mass(first + ranks)[0]
        excess = np.maximum(found, floor) - np.maximum(expected, floor)
        noise = 1 + 1e-13 * ranks
        _require(excess < noise, "a peak far out")
        # A tail as steep as this adds nothing, so it is free to fall faster still.
        kept_up = (excess > -noise) | (ranks < _RANKS[-1]) | (power < -6)
        _require(kept_up, "a tail that is no power law")
        return cls(first + _RANKS, logs + _LOG_COUNTS)

    def _total(self, terms: Array) -> Array:
        blocks = terms[..., _LISTED:].reshape(-1, *_MIDDLES.shape)
        rest, error = series_sum(blocks.sum(axis=2), noise=1e-3)
        # The error of the midpoint rule, which is large at a jump.
        error += abs(np.diff(blocks, 2)).sum(axis=(1, 2)) / 12
        # A ripple could hide between the sampled values, but shows in the listed ones.
        last = terms[..., _LISTED - 64 : _LISTED].reshape(len(blocks), -1)
        error += _LISTED * abs(np.diff(last, 4)).mean(axis=1)
        require_converged(error, abs(rest) + abs(terms).sum(axis=-1).ravel())
        listed = terms[..., :_LISTED].sum(axis=-1)
        return np.asarray(listed + rest.reshape(listed.shape))

    def _unlisted(self) -> tuple[Array, Array]:
        beyond = self.mass() - np.exp(self.log_mass).sum(axis=1)
        rest, nothing = np.log(np.maximum(beyond, 0))[:, None], super()._unlisted()[0]
        return (
            (nothing, rest) if self.values[-1] >= self.values[-2] else (rest, nothing)
        )

    def density(self, t: Array) -> Array:
        _require(
            (t < self.values[_LISTED - 1]) | np.isinf(t), "theta is not among them"
        )
        return super().density(t)

    def quantile(self, below: Array, above: Array) -> Array:
        found = super().quantile(below, above)
        _require(np.isin(found, self.values[:_LISTED]), "a quantile too far out")
        return found

    def window(self, eps: float) -> Array:
        found = super().window(eps)
        reached = abs(self.values - found[:, None]) <= eps
        only_far = ~np.isin(self.values, self.values[:_LISTED])
        _require(~(reached & only_far), "a window too far out")
        return found
