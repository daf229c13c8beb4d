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

from lib.arguments import Array, Index, Mask, NoAnswerError, RowFunction
from lib.tails import RUNGS, end_integral

TOLERANCE = 1e-10  # asked of each panel, relative to the whole integral
REFUSAL = 5e-8  # an estimated error above this is not returned
UNDERFLOW = -760.0  # the log of a probability that no float can hold
_NEGLIGIBLE = 1e-15
_TINY = 1e-312
_MOST_PANELS = 2**16
_MOST_ROUNDS = 120

# Lobatto's rule. It samples the ends of a panel, so a jump cannot hide beside one.
_ORDER = 20
_NODES = np.r_[-1, legendre.Legendre.basis(_ORDER - 1).deriv().roots(), 1]
_TO_SERIES = np.linalg.inv(legendre.legvander(_NODES, _ORDER - 1))
_WEIGHTS = 2 * _TO_SERIES[0]
_SLOPES = legendre.legvander(_NODES, _ORDER - 2) @ legendre.legder(_TO_SERIES)

# Distances, as powers of 2, at which panels meet on the way to an end.
_OCTAVES = np.r_[0:48:3, 48:201:8]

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


def require_converged(error: Array, size: Array) -> None:
    """Refuse unless each `error` is small beside its `size`."""
    if not _provisional.get() and (error > REFUSAL * size + 1e4 * _TINY).any():
        raise NoAnswerError(
            "convergence is not established: an expectation could not be found to "
            "7 digits. It may diverge, have a pole or too many jumps, or vary on a "
            "scale that floating-point numbers cannot resolve"
        )


@dataclass(frozen=True)
class Mesh:
    """Where the panels of each row meet, and how its two ends are approached.

    The panels stop at `anchors + steps`. Beyond, the steps are halved towards a
    finite end or doubled towards an infinite one.
    """

    ends: Array
    anchors: Array
    steps: Array
    edges: Array
    noise: float = 1e-12

    @classmethod
    def build(
        cls,
        ends: Array,
        centre: Array,
        width: Array,
        marks: Array,
        reach: tuple[int, int] = (200, 100),
    ) -> Self:
        """Cover `ends` with panels that meet at `marks`, in which NaN is padding.

        The mass lies about `width` from `centre`. Panels reach to within
        2**-reach[0] of that from a finite end, and 2**reach[1] towards infinity.
        """
        finite, inward = np.isfinite(ends), np.array([1.0, -1.0])
        anchors = np.where(finite, ends, centre[:, None])
        scale = abs(anchors - centre[:, None]) + width[:, None]
        # Powers of 2, with room to halve them: the rungs are then exact floats.
        near = np.maximum(abs(anchors) * 2.0**-37, scale * 2.0 ** -reach[0])
        near = np.minimum(near, np.diff(ends) / 16)
        far = np.maximum(scale * 2.0 ** reach[1], 16 * abs(anchors))
        steps = inward * np.where(finite, 1, -1)
        steps *= 2.0 ** np.ceil(np.log2(np.where(finite, near, far)))
        ladders = [marks, anchors + steps]
        for side in range(2):
            anchor, unit = anchors[:, side, None], inward[side] * scale[:, side, None]
            if finite[:, side].any():
                ladders.append(anchor + unit * 2.0 ** -(_OCTAVES + 2))
            if not finite[:, side].all():
                ladders.append(anchor - unit * 2.0 ** (_OCTAVES[:23] + 6))
        mesh = cls(ends, anchors, steps, np.empty((len(ends), 0)))
        return replace(mesh, edges=mesh.cut(np.hstack(ladders)))

    def take(self, rows: Index) -> Self:
        """Return the mesh of the given rows."""
        arrays = (self.ends, self.anchors, self.steps, self.edges)
        return type(self)(*(a[rows] for a in arrays), noise=self.noise)  # type: ignore[misc]

    def cut(self, points: Array) -> Array:
        """Return the edges with `points` among them: sorted, and padded with NaN."""
        low, high = np.hsplit(self.anchors + self.steps, 2)
        edges = np.hstack([self.edges, points])
        edges[(edges < low) | (edges > high)] = np.nan
        edges.sort(axis=1)
        edges[:, 1:][edges[:, 1:] == edges[:, :-1]] = np.nan
        edges.sort(axis=1)
        return edges[:, : (edges == edges).sum(axis=1).max()]


@dataclass(frozen=True)
class Panels:
    """Intervals, each with the row that it belongs to."""

    left: Array
    right: Array
    row: Index

    def __getitem__(self, keep: Mask) -> "Panels":
        return Panels(self.left[keep], self.right[keep], self.row[keep])

    def split(self, parts: int) -> "Panels":
        """Cut each panel into equal parts."""
        edges = np.linspace(self.left, self.right, parts + 1, axis=1)
        return Panels(
            edges[:, :-1].ravel(), edges[:, 1:].ravel(), self.row.repeat(parts)
        )


class Integral:
    """The expectations of `f` under densities known up to a constant each.

    `f` returns one value for each point, or a stack of such. `means` has one row
    for each function in the stack, and `log_mass` holds the constants. Panels also
    meet at `cuts`. The error allowed in the first function is at least that
    allowed in the last times `floor`, for a difference that is mostly rounding.
    """

    def __init__(
        self,
        log_pdf: RowFunction,
        f: RowFunction,
        mesh: Mesh,
        cuts: Array | None = None,
        floor: float = 0.0,
    ) -> None:
        self._log_pdf, self._f, self._mesh, self._floor = log_pdf, f, mesh, floor
        self._count = len(mesh.ends)
        self._most_panels = 128 if _provisional.get() else _MOST_PANELS
        with provisional():
            panels, open_ends = self._scan(cuts)
            self._refine(panels)
            self._add_ends(open_ends)
        # An infinite or undefined row is an answer in itself.
        settled = np.isfinite(self._total).all(axis=0)
        require_converged(self._error[:, settled], self._scale(self._size)[:, settled])
        self.log_mass: Array = self._shift + np.log(self._total[0])
        self.means: Array = self._total[1:] / self._total[0]

    def _scale(self, size: Array) -> Array:
        if self._floor:
            size = size.copy()
            size[1] += self._floor * size[-1]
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

    def _scan(self, cuts: Array | None) -> tuple[Panels, Mask]:
        """Find from their edges which panels can matter, and which ends."""
        edges = self._mesh.edges if cuts is None else self._mesh.cut(cuts)
        row, column = np.nonzero(edges == edges)
        t = edges[row, column]
        first = np.flatnonzero(column == 0)
        last = np.r_[first[1:], t.size] - 1
        gap = np.r_[np.diff(t), 0]
        gap[last] = 0
        log_span = np.log(gap + np.roll(gap, 1))
        log_weight = self._log_pdf(t, row) + log_span
        log_weight[~np.isfinite(log_weight)] = -np.inf
        self._shift = np.maximum(np.maximum.reduceat(log_weight, first), -1e308)
        log_weight -= self._shift[row]
        values = abs(self._values(t, row, log_weight))
        wild = np.isinf(values).any(axis=0)
        values[~np.isfinite(values)] = 0
        terms = values * np.exp(log_weight)
        least = _NEGLIGIBLE * self._scale(np.maximum.reduceat(terms, first, axis=1))

        # Where f was not asked, suppose it as large as anywhere.
        largest = np.maximum.reduceat(values, first, axis=1)[:, row]
        values = np.where(log_weight > UNDERFLOW, values, np.maximum(largest, 1))
        log_density = log_weight - log_span
        mass = np.exp(np.maximum(log_density, np.roll(log_density, -1)) + np.log(gap))
        bound = mass * np.maximum(values, np.roll(values, -1, axis=1))
        if cuts is not None:
            wild |= (t[:, None] == cuts[row]).any(axis=1)
        live = (bound >= least[:, row]).any(axis=0) | wild | np.roll(wild, -1)
        self.panels = Panels(t, np.roll(t, -1), row)[live & (mass > 0)]

        outer, inner = np.c_[first, last], np.c_[first + 2, last - 2]
        open_ends = terms[:, outer] > least[:, :, None]
        if not self._floor:  # A divergent end counts, however small its terms.
            open_ends |= terms[:, outer] > 1e-3 * terms[:, inner]
        self._total, self._size, self._error = np.zeros((3, *least.shape))
        return self.panels, open_ends

    def _terms(self, t: Array, row: Index, length: Array) -> Array:
        """Return length × density × (1, f) for a table of points, a row to a line."""
        rows = row.repeat(t.shape[1])
        log_weight = self._log_pdf(t.ravel(), rows).reshape(t.shape)
        log_weight = log_weight - (self._shift[row, None] - np.log(length))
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
        inset = np.minimum(np.maximum(4 * grain, 1e-13 * half), half)
        offsets = half * (_NODES + 1)
        t = left + offsets
        t[:, :1], t[:, -1:] = left + inset, right - inset
        terms = self._terms(t, panels.row, half)
        blur = (grain / half)[:, 0]
        coarse = (blur > 1e-13) & (blur < 1e-3) & np.isfinite(terms).all(axis=(0, 2))
        if coarse.any():  # Nodes were rounded to floats: move their values back.
            moved = ((t - left) - offsets)[coarse] / half[coarse]
            terms[:, coarse] -= moved * (terms[:, coarse] @ _SLOPES.T)
        size = abs(terms) @ _WEIGHTS
        error = np.nan_to_num(abs(terms @ _TO_SERIES[-3:].T) @ np.ones(3), posinf=0)
        return terms @ _WEIGHTS, size, error, size * blur

    def _refine(self, panels: Panels) -> None:
        """Add up the panels, splitting each until its error is small."""
        for depth in range(_MOST_ROUNDS):
            if not panels.row.size:
                return
            total, size, error, rounding = self._apply_rule(panels)
            scale = self._scale(self._size + self._by_row(size, panels.row))
            allowed = TOLERANCE * scale[:, panels.row] + _TINY
            if depth > 1:  # What is left by now may be noise, which no split removes.
                allowed += 8 * rounding + 3e-9 * size
            again = (error > allowed).any(axis=0) & (depth < _MOST_ROUNDS - 1)
            pending = np.bincount(panels.row[again], minlength=self._count)
            share = max(128, self._most_panels // max(1, np.count_nonzero(pending)))
            again &= pending[panels.row] <= share
            done, row = ~again, panels.row[~again]
            self._total += self._by_row(total[:, done], row)
            self._size += self._by_row(size[:, done], row)
            self._error += self._by_row(error[:, done], row)
            panels = panels[again].split(2 if depth == 0 else 4)

    def _add_ends(self, open_ends: Mask) -> None:
        """Add what lies beyond the last panels."""
        row, side = np.nonzero(open_ends.any(axis=0))
        if not row.size:
            return
        mesh = self._mesh
        ratio = np.where(np.isfinite(mesh.ends[row, side]), 0.5, 2.0)
        steps = mesh.steps[row, side, None] * ratio[:, None] ** np.arange(RUNGS)
        terms = self._terms(mesh.anchors[row, side, None] + steps, row, abs(steps))
        terms[~open_ends[:, row, side]] = 0
        total, error = end_integral(terms.reshape(-1, RUNGS), mesh.noise)
        total, error = total.reshape(-1, row.size), error.reshape(-1, row.size)
        self._total += self._by_row(total, row)
        self._size += self._by_row(abs(total), row)
        self._error += self._by_row(error, row)
