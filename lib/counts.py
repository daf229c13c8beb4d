"""Sums over counts, in bounded memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from lib.arguments import Array, Index, NoAnswerError, pieces, refuse
from lib.atoms import Atoms
from lib.logprob import log_gamma_kernel
from lib.losses import Loss
from lib.rules import Rule

MOST_TERMS = 10**9  # in a sum that is taken piece by piece
MOST_DECISIONS = 3 * 10**7  # held in memory at once
_BLOCK = 15_000  # numbers in a table that stays in the processor's cache
_STRIDE = 64  # probabilities found by ratios from one that is exact
_DROPPED = 1e-11  # the share of a risk that may lie outside its window
_ALL = 745.0  # minus the log of the least positive float


def require_few(count: float, most: int, name: str, value: float) -> None:
    """Refuse a sum of more than `most` terms, blaming the argument `name`."""
    if count > most:
        refuse(name, value, f"small enough to need at most {most:,} terms in a sum")


@dataclass(frozen=True)
class Counts:
    """Binomial counts out of `n`, or if not `bounded` Poisson counts of mean n θ."""

    n: float
    bounded: bool

    def window(self, theta: Array, rarity: Array | float) -> tuple[Array, Array]:
        """Return counts beyond each of which lies a mass of at most exp(−rarity)."""
        mean = self.n * theta
        variance = mean * (1 - theta) if self.bounded else mean
        # Bernstein's inequality.
        radius = rarity / 3 + np.sqrt(rarity * (rarity / 9 + 2 * variance))
        radius *= variance > 0
        top = self.n if self.bounded else np.inf
        low, high = np.floor(mean - radius), np.ceil(mean + radius)
        return np.maximum(low, 0), np.minimum(high, top)

    def relative_masses(self, theta: Array, x: Array) -> Array:
        """Return for each θ numbers in proportion to the probabilities of a run of x.

        Running ratios give the shape, and each θ tilts it. θ is inside its range.
        """
        ratios = (self.n - x[:-1] if self.bounded else self.n) / x[1:]
        odds = theta / (1 - theta) if self.bounded else theta
        pivot = ratios[ratios.size // 2]
        shape = np.zeros(x.size)
        np.cumsum(np.log(ratios / pivot), out=shape[1:])
        tilt = np.log(odds * pivot)
        mode = np.minimum(np.floor((self.n + self.bounded) * theta), x[-1]) - x[0]
        top = shape[mode.astype(np.intp)] + tilt * mode
        lines, columns = np.ones((theta.size, 3)), np.ones((3, x.size))
        lines[:, 0], lines[:, 1], columns[0], columns[2] = tilt, -top, x - x[0], shape
        logs = lines @ columns
        return np.exp(logs, out=logs)


def _blocks(low: Array, high: Array) -> Iterator[tuple[slice, float, float]]:
    """Group neighbouring windows, so that one table serves each group."""
    start = 0
    while start < low.size:
        most = 1 + int(_BLOCK // (high[start] - low[start] + 1))
        lows = np.minimum.accumulate(low[start : start + most])
        highs = np.maximum.accumulate(high[start : start + most])
        sizes = (highs - lows) * np.arange(1, lows.size + 1)
        count = max(1, int(sizes.searchsorted(_BLOCK)))
        yield slice(start, start + count), lows[count - 1], highs[count - 1]
        start += count


def _largest_loss(loss: Loss, theta: Array, decisions: Array) -> Array:
    """Return a bound on |loss| for each θ. It is infinite only if some loss is."""
    bound = loss.bound(theta, decisions)
    rows = np.flatnonzero(~np.isfinite(bound))
    bound[rows], start = 0, 0
    while rows.size and start < decisions.shape[1]:
        stop = start + 1 + 4 * _BLOCK // rows.size
        values = loss.value(theta[rows, None], decisions[:, None, start:stop])
        bound[rows] = np.maximum(bound[rows], abs(values).max(axis=1))
        rows, start = rows[np.isfinite(bound[rows])], stop
    return bound


def _runs(counts: Counts, theta: Array, rule: Rule) -> tuple[Array, Array]:
    """Return the first and last of runs of counts at which to ask the rule.

    θ is sorted. The ends of the range are included, as an infinite loss is
    likeliest there.
    """
    if counts.bounded:
        require_few(counts.n, MOST_DECISIONS, "n", counts.n)
    if counts.bounded and not rule.is_bayes:
        return np.zeros(1), np.array([counts.n])
    low, high = counts.window(np.r_[0, theta, np.ones(int(counts.bounded))], _ALL)
    low, high = np.minimum.accumulate(low[::-1])[::-1], np.maximum.accumulate(high)
    low[1:] = np.maximum(low[1:], high[:-1] + 1)
    return low, high


def count_risk(counts: Counts, rule: Rule, theta: Array) -> Array:
    """Return the risk at each θ, summing over as few counts as its accuracy allows."""
    if counts.bounded and counts.n <= 300:
        result = _tabulated_risk(counts.n, rule, theta)
        if np.isfinite(result).all():
            return result
    result = np.empty(theta.size)
    certain = (theta == 0) | (counts.bounded & (theta == 1))
    if certain.any():
        ends = theta[certain]
        result[certain] = rule.loss.value(ends, rule(counts.n * ends))
    rows = np.flatnonzero(~certain)
    if rows.size:
        rows = rows[theta[rows].argsort()]
        result[rows] = _interior_risk(counts, rule, theta[rows])
    return result


def _tabulated_risk(n: float, rule: Rule, theta: Array) -> Array:
    """Return binomial risks by summing over every x, which is quickest for small n."""
    x, result = np.arange(n + 1), np.empty(theta.size)
    log_ways = -np.log(n + 1) - special.betaln(x + 1, n + 1 - x)
    powers, decisions = np.array([x, n - x, log_ways]).T, rule(x)[:, :, None]
    logs = np.array([np.log(theta), np.log1p(-theta), np.ones(theta.size)])
    for some in pieces(theta.size, _BLOCK // x.size):
        masses = powers @ np.maximum(logs[:, some], -2 * _ALL)
        values = rule.loss.value(theta[some], decisions)
        result[some] = np.einsum("ij,ij->j", np.exp(masses, out=masses), values)
    return result


def _interior_risk(counts: Counts, rule: Rule, theta: Array) -> Array:
    loss, (low, high) = rule.loss, _runs(counts, theta, rule)
    if (size := (high - low + 1).sum()) > MOST_DECISIONS / 4 and low.size > 3:
        halves = np.array_split(theta, 2)
        return np.hstack([_interior_risk(counts, rule, half) for half in halves])
    require_few(size - 1, MOST_DECISIONS, "n * theta", counts.n * theta[-1])
    x = np.hstack([np.arange(a, b + 1) for a, b in zip(low, high, strict=True)])
    decisions = rule(x)
    result = _largest_loss(loss, theta, decisions)
    rows: Index = np.flatnonzero(np.isfinite(result))
    if not counts.bounded:  # Here an infinite loss may be the overflow of a finite one.
        for row in np.flatnonzero(result == np.inf):
            mean = counts.n * theta[row]
            log_mass = log_gamma_kernel(mean, x + 1) - np.log(mean)
            losses = loss.value(theta[row, None], decisions)
            result[row] = Atoms(losses, log_mass[None]).expect(lambda v, _: v)[0]
    log_bound = np.log(result / _DROPPED)
    rarity = np.full(theta.size, 29 + 1.5 * np.log(counts.n))  # usually enough
    while rows.size:
        for block, first, last in _blocks(*counts.window(theta[rows], rarity[rows])):
            run = slice(x.searchsorted(first), x.searchsorted(last) + 1)
            truth = theta[rows[block]]
            masses = counts.relative_masses(truth, x[run])
            values = loss.value(truth[:, None], decisions[:, None, run])
            result[rows[block]] = np.vecdot(masses, values) / masses.sum(axis=1)
        # Widen a window while the mass outside it, times the bound, could matter.
        needed = np.minimum(log_bound[rows] - np.log(abs(result[rows])), _ALL)
        rows, needed = rows[needed > rarity[rows]], needed[needed > rarity[rows]]
        rarity[rows] = np.minimum(needed + 1, _ALL)
    return result


@dataclass(frozen=True)
class Series:
    """The terms pmf(x) × each line of f(x), where `ratio` is pmf(x + 1) / pmf(x)."""

    log_pmf: Callable[[Array], Array]
    ratio: Callable[[Array], Array]
    f: Callable[[Array], Array]

    def _masses(self, x: Array) -> Array:
        """Return the pmf along a run of x. Ratios are cheap, but their errors grow."""
        if x.size <= 16 * _STRIDE:
            return np.exp(self.log_pmf(x))
        starts = x[::_STRIDE]
        steps = np.log(self.ratio(np.add.outer(starts, np.arange(-1, _STRIDE - 1))))
        steps[:, 0] = self.log_pmf(starts)
        return np.asarray(np.exp(steps.cumsum(axis=1).ravel()[: x.size]))

    def total(self, low: float, high: float) -> Array:
        """Return the sum from `low` to `high`."""
        total: Array | float = 0.0
        for start in np.arange(low, high + 1, _BLOCK, dtype=float):
            x = np.arange(start, min(start + _BLOCK, high + 1))
            values, masses = self.f(x), self._masses(x)
            part = values @ masses
            if not np.isfinite(part).all():  # Infinity counts, however improbable.
                part = np.where(np.isinf(values), values, values * masses).sum(axis=1)
            total = total + part
        return np.asarray(total)

    def endless_total(self, mean: float, sd: float) -> Array:
        """Return the sum from 0 to infinity, where the pmf's tail is geometric."""
        high = np.ceil(mean + 8 * sd + 32)
        total = self.total(0, high)
        while np.isfinite(total).all():
            low, high = high + 1, np.ceil(high + max(4 * sd + 32, (high - mean) / 2))
            if high > MOST_TERMS:
                raise NoAnswerError(
                    f"convergence is not established within {MOST_TERMS:,} terms"
                )
            part = self.total(low, high)
            total = total + part
            # Stop once neither the last terms nor a loss of 1 beyond them would matter.
            share = 1e-3 * _DROPPED
            log_rest = self.log_pmf(np.array([high])).item() + np.log(high)
            rare = log_rest < max(-_ALL, np.log(share * min(1, abs(total).max())))
            if rare and (abs(part) <= share * abs(total)).all():
                break
        return total
