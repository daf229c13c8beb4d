"""Integrate a batch of functions against a batch of densities, adaptively.

A `Mesh` cuts each range into panels that are small near peaks and ends. The edges
are scanned, panels that can matter are integrated and split until they agree with
a polynomial, and each end is summed by `lib.tails`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.polynomial import legendre
from scipy import special

from lib.arguments import Array, Index, Mask, NoAnswerError, RowFunction
from lib.search import distinct
from lib.tails import RUNGS, end_integral

TOLERANCE = 1e-10  # asked of each panel, relative to the whole integral
REFUSAL = 1e-7  # an estimated error above this is not returned
UNDERFLOW = -760.0  # the log of a probability that no float can hold
FAINT = -600.0  # a log-density near enough to that for log(pdf) to fail close by
_NEGLIGIBLE = 1e-12
_TINY = 1e-312
_MOST_PANELS = 2**16
_MOST_ROUNDS = 120

# Lobatto's rule. It samples the ends of a panel, so a jump cannot hide beside one.
_ORDER = 20
NODES = np.r_[-1, special.roots_jacobi(_ORDER - 2, 1, 1)[0], 1]
TO_SERIES = np.linalg.inv(legendre.legvander(NODES, _ORDER - 1))
_WEIGHTS = 2 * TO_SERIES[0]
_SLOPES = legendre.legvander(NODES, _ORDER - 2) @ legendre.legder(TO_SERIES)

# Panels meet at distances in these ratios on the way to an end.
_LADDER = 2.0 ** np.r_[0:48:3, 48:201:8]
REACH = (200, 100)

_provisional = ContextVar("provisional", default=False)


@contextmanager
def provisional() -> Iterator[None]:
    """Let integrals return their best estimate, for a caller that checks its own.

    An outer integral sees the errors of an inner one as noise in its integrand,
    and refuses only if they matter. A search checks the point at which it ends.
    """
    token = _provisional.set(True)
    try:
        yield
    finally:
        _provisional.reset(token)


def is_final() -> bool:
    """Tell whether a result goes to the reader as it is, and so must be checked."""
    return not _provisional.get()


def require_converged(error: Array, size: Array) -> None:
    """Refuse unless each `error` is small beside its `size`."""
    if is_final() and (error > REFUSAL * size + 1e4 * _TINY).any():
        raise NoAnswerError(
            "convergence is not established: an expectation could not be found to "
            "7 digits. It may diverge, have a pole or too many jumps, or vary on a "
            "scale that floating-point numbers cannot resolve"
        )


def require_all_mass(log_mass: Array, what: str) -> None:
    """Refuse if probabilities do not add up to 1, since some were missed."""
    if not (abs(log_mass) < REFUSAL).all():
        raise NoAnswerError(
            f"convergence is not established: the probabilities of {what} "
            f"were found to add up to {np.exp(log_mass[abs(log_mass).argmax()]):.9g}"
        )


@dataclass(frozen=True)
class Mesh:
    """Where the panels of each row meet, and how its two ends are approached.

    The mass lies about `width` from `centre`. The panels stop at `anchors + steps`.
    Beyond, the steps are halved towards a finite end or doubled towards infinity.
    """

    ends: Array
    centre: Array
    width: Array
    anchors: Array
    steps: Array
    edges: Array

    @classmethod
    def build(
        cls,
        ends: Array,
        centre: Array,
        width: Array,
        marks: Array,
        reach: tuple[int, int] = REACH,
    ) -> Self:
        """Cover `ends` with panels that meet at a table of `marks`.

        Panels come within 2**-reach[0] widths of a finite end, and go 2**reach[1]
        widths towards an infinite one.
        """
        finite, inward, length = np.isfinite(ends), np.array([1, -1]), np.diff(ends)
        anchors = np.where(finite, ends, centre[:, None])
        scale = abs(anchors - centre[:, None]) + width[:, None]
        near = np.maximum(abs(anchors) * 2.0**-37, scale * 2.0 ** -reach[0])
        far = np.maximum(scale * 2.0 ** reach[1], 16 * abs(anchors))
        # Powers of 2, with room to halve them: the rungs are then exact floats.
        size = np.where(finite, np.clip(near, 1e-290, length / 16), far)
        steps = np.where(finite, inward, -inward) * 2.0 ** np.ceil(np.log2(size))
        unit = inward * np.where(length < np.inf, length, scale)
        ladders = [marks, anchors + steps]
        for side in (slice(0, 1), slice(1, 2)):
            if finite[:, side].any():
                ladders.append(anchors[:, side] + unit[:, side] / _LADDER / 4)
            if not finite[:, side].all():
                ladders.append(anchors[:, side] - unit[:, side] * _LADDER[:22] * 384)
        mesh = cls(ends, centre, width, anchors, steps, np.empty((len(ends), 0)))
        return mesh.cut(np.hstack(ladders))

    def take(self, rows: Index) -> Self:
        """Return the mesh of the given rows."""
        return type(self)(*(array[rows] for array in vars(self).values()))

    def cut(self, points: Array) -> Self:
        """Return the mesh with a table of `points` among its edges."""
        low, high = np.hsplit(self.anchors + self.steps, 2)
        points = np.where((points < low) | (points > high), np.nan, points)
        return replace(self, edges=distinct(np.hstack([self.edges, points])))


@dataclass(frozen=True)
class Panels:
    """Intervals, each with the row that it belongs to."""

    left: Array
    right: Array
    row: Index

    def __getitem__(self, keep: Mask) -> "Panels":
        return Panels(self.left[keep], self.right[keep], self.row[keep])

    def split(self, parts: Index | int) -> "Panels":
        """Cut each panel into its number of equal `parts`."""
        parts = np.broadcast_to(parts, self.row.shape)
        whole = np.arange(parts.size).repeat(parts)
        place, count = np.arange(whole.size) - whole.searchsorted(whole), parts[whole]
        left, right = self.left[whole], self.right[whole]
        step = (right - left) / count
        ends = np.where(place + 1 == count, right, left + (place + 1) * step)
        return Panels(left + place * step, ends, self.row[whole])


class Integral:
    """The expectations of `f` under densities known up to a constant each.

    `f` returns one value for each point, or a stack of such. `means` has one line
    for each function in the stack, and `log_mass` holds the logs of the constants.

    Panels also meet at `cuts`. Heavy ones start in several `parts`, to sample a
    black box more densely. A `floor` says that the first function is a difference,
    whose rounding matters only beside that share of the last. `noise` is the
    relative error of `log_pdf` and `f` near the ends.
    """

    def __init__(
        self,
        log_pdf: RowFunction,
        f: RowFunction,
        mesh: Mesh,
        cuts: Array | None = None,
        *,
        parts: int = 1,
        floor: float = 0.0,
        noise: float = 1e-12,
    ) -> None:
        self._log_pdf, self._f, self._mesh, self._floor = log_pdf, f, mesh, floor
        self._count = len(mesh.ends)
        self.rounds: list[Panels] = []  # They close in on each jump and peak.
        # Integrands that are integrals themselves are noisy, and costly too.
        nested = not is_final() or noise > 1e-12
        with provisional():
            panels, open_ends = self._scan(cuts, parts)
            self._refine(panels, _MOST_PANELS // 128 if nested else _MOST_PANELS)
            self._add_ends(open_ends, noise)
        # An infinite or undefined row is an answer in itself.
        settled = np.isfinite(self._total).all(axis=0)
        scale = self._scale(self._size, np.sqrt(floor))
        require_converged(self._error[:, settled], scale[:, settled])
        self.log_mass: Array = self._shift + np.log(self._total[0])
        self.means: Array = self._total[1:] / self._total[0]

    @staticmethod
    def _scale(size: Array, floor: float) -> Array:
        """Return what the error in each function is measured against."""
        if floor:
            size = size.copy()
            size[1] += floor * size[-1]
        return size

    def _by_row(self, values: Array, row: Index) -> Array:
        return np.array([np.bincount(row, v, self._count) for v in values], dtype=float)

    def _values(self, t: Array, row: Index, log_weight: Array) -> Array:
        """Return 1 and `f` at each point, or 0 for `f` where it cannot matter."""
        seen = log_weight > UNDERFLOW
        if seen.all():
            values = np.vstack([np.ones(t.size), self._f(t, row)])
        else:
            found = np.atleast_2d(self._f(t[seen], row[seen]))
            values = np.zeros((1 + len(found), t.size))
            values[0], values[1:, seen] = 1, found
        if not abs(values).max(initial=0) < 1e300:
            # A formula may break down where there is next to no probability. But a
            # function that overflows as fast as the weight underflows diverges.
            values[np.isnan(values) & (log_weight < -32)] = 0
            values[np.isinf(values) & (log_weight < -712)] = 0
            values[(abs(values) > 1e300) & (log_weight > -700)] *= np.inf
        return values

    def _scan(self, cuts: Array | None, parts: int) -> tuple[Panels, Mask]:
        """Find from their edges which panels can matter, and which ends."""
        edges = (self._mesh if cuts is None else self._mesh.cut(cuts)).edges
        row, column = np.nonzero(edges == edges)
        t = edges[row, column]
        first = np.flatnonzero(column == 0)
        last = np.append(first[1:], t.size) - 1
        before, after = np.arange(-1, t.size - 1), np.arange(1, t.size + 1)
        before[first], after[last] = first, last
        log_span = np.log(t[after] - t[before])
        log_weight = self._log_pdf(t, row) + log_span
        log_weight[~np.isfinite(log_weight)] = -np.inf
        self._shift = np.maximum(np.maximum.reduceat(log_weight, first), -1e308)
        log_weight -= self._shift[row]
        values = abs(self._values(t, row, log_weight))
        unusual: Mask = np.any(np.isinf(values), axis=0)
        values[~np.isfinite(values)] = 0

        # Each edge of a panel gives an estimate of its mass, and of its integral.
        log_density, log_gap = log_weight - log_span, np.log(t[after] - t)
        left, right = np.exp(np.array([log_density, log_density[after]]) + log_gap)
        assured = np.minimum(values * left, values[:, after] * right)
        assured = np.maximum.reduceat(assured, first, axis=1)
        least = _NEGLIGIBLE * self._scale(assured, self._floor)

        # A term that is small but rising, or is beside a cut, may hide a large one.
        terms = values * np.exp(log_weight)
        unusual |= (terms > np.maximum(terms[:, before], terms[:, after])).any(axis=0)
        if cuts is not None:
            unusual |= (t[:, None] == cuts[row]).any(axis=1)
        # Where f was not asked, suppose it as large as anywhere.
        largest = np.maximum(np.maximum.reduceat(values, first, axis=1), 1)
        values = np.where(log_weight > UNDERFLOW, values, largest[:, row])
        mass = np.maximum(left, right)
        bound = mass * np.maximum(values, values[:, after])
        matters = (bound >= least[:, row]).any(axis=0) | unusual | unusual[after]
        live = np.asarray(matters & (mass > 0))
        panels = Panels(t, t[after], row)[live]
        panels = panels.split(np.where(mass[live] > 1e-5, parts, 1))

        outer, inner = np.array([first, last]), np.array([first + 2, last - 2])
        open_ends = terms[:, outer] > least[:, None]
        if not self._floor:  # A divergent end counts, however small its terms.
            open_ends |= terms[:, outer] > 1e-3 * terms[:, inner]
        self._total, self._size, self._error = np.zeros((3, *least.shape))
        return panels, open_ends

    def _terms(self, t: Array, row: Index, length: Array) -> Array:
        """Return length × density × (1, f) for a table of points, a row to a line."""
        rows = row.repeat(t.shape[1])
        log_pdf = self._log_pdf(t.ravel(), rows).reshape(t.shape)
        log_weight: Array = log_pdf - (self._shift[row, None] - np.log(length))
        log_weight = np.where(log_weight < np.inf, log_weight, -np.inf).ravel()
        values = self._values(t.ravel(), rows, log_weight)
        values *= np.exp(log_weight)
        return values.reshape(len(values), *t.shape)

    def _apply_rule(self, panels: Panels) -> tuple[Array, Array, Array, Array]:
        """Return each panel's integral, size, error, and the part due to rounding."""
        left, right = panels.left[:, None], panels.right[:, None]
        half = (right - left) / 2
        grain = np.spacing(np.maximum(abs(left), abs(right)))
        # The end nodes stay just inside, on this panel's side of a known jump.
        inset = np.minimum(np.maximum(4 * grain, 1e-11 * half), half)
        offsets = half * (NODES + 1)
        t = left + offsets
        t[:, :1], t[:, -1:] = left + inset, right - inset
        terms = self._terms(t, panels.row, half)
        blur = (grain / half)[:, 0]
        coarse = (blur > 1e-13) & (blur < 1e-3) & np.isfinite(terms).all(axis=(0, 2))
        if coarse.any():  # Nodes were rounded to floats: move their values back.
            moved = ((t - left) - offsets)[coarse] / half[coarse]
            terms[:, coarse] -= moved * (terms[:, coarse] @ _SLOPES.T)
        size = abs(terms) @ _WEIGHTS
        error = np.nan_to_num(abs(terms @ TO_SERIES[-3:].T) @ np.ones(3), posinf=0)
        return terms @ _WEIGHTS, size, error, size * blur

    def _refine(self, panels: Panels, most_panels: int) -> None:
        """Add up the panels, splitting each until its error is small."""
        for depth in range(_MOST_ROUNDS):
            if not panels.row.size:
                return
            self.rounds.append(panels)
            total, size, error, rounding = self._apply_rule(panels)
            # A panel beside a pole overstates its size, and would loosen all the rest.
            assured = self._by_row(np.fmax(size - error, 0), panels.row)
            scale = self._scale(self._size + assured, self._floor)
            allowed = TOLERANCE * scale[:, panels.row]
            if depth > 1:
                # What is left is jumps, whose errors add up, or incurable noise.
                allowed = allowed / 100 + 8 * rounding + 1e-8 * size
            again = (error > allowed + _TINY).any(axis=0) & (depth < _MOST_ROUNDS - 1)
            pending = np.bincount(panels.row[again], minlength=self._count)
            share = max(128, most_panels // max(1, int(np.count_nonzero(pending))))
            again &= pending[panels.row] <= share
            # The last coefficients overstate the error of the integral itself.
            kept = (np.where(again, 0, part) for part in (total, size, error / 3))
            self._add(panels.row, *kept)
            panels = panels[again].split(2 if depth == 0 else 4)

    def _add(self, row: Index, total: Array, size: Array, error: Array) -> None:
        self._total += self._by_row(total, row)
        self._size += self._by_row(size, row)
        self._error += self._by_row(error, row)

    def _add_ends(self, open_ends: Mask, noise: float) -> None:
        """Add what lies beyond the last panels."""
        side, row = np.nonzero(open_ends.any(axis=0))
        if not row.size:
            return
        mesh = self._mesh
        ratio = np.where(np.isfinite(mesh.ends[row, side]), 0.5, 2.0)
        steps = mesh.steps[row, side, None] * ratio[:, None] ** np.arange(RUNGS)
        terms = self._terms(mesh.anchors[row, side, None] + steps, row, abs(steps))
        terms[~open_ends[:, side, row]] = 0
        total, error = end_integral(terms.reshape(-1, RUNGS), noise)
        total, error = total.reshape(-1, row.size), error.reshape(-1, row.size)
        self._add(row, total, abs(total), error)
