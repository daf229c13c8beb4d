"""Integrate or sum a batch of functions against a batch of densities, adaptively.

The edges of a mesh are scanned, the panels that can matter are split until each agrees
with a polynomial, and what lies beyond the last panel, or beyond the point at which a
function overflows, is extrapolated.
"""

from typing import Any

import numpy as np

from lib.numerics import floats, panel_rules, search
from lib.numerics.floats import ACCURACY, TINY, UNSEEN, Array, RowFunction
from lib.numerics.mesh import Mesh, Panels
from lib.numerics.tails import RUNGS, integral_from

_TOLERANCE = 1e-10  # asked of each panel, relative to the whole integral
_MOST_PANELS = 2**16
_MOST_ROUNDS = 120
_ROUGH = (
    "an expectation could not be found to 7 digits. It may diverge, have a pole or too "
    "many jumps, or vary on a scale that floats cannot resolve"
)


def require_all_mass(log_mass: Array, what: str) -> None:
    """Refuse if probabilities do not add up to 1, since some were missed."""
    if not (abs(log_mass) < ACCURACY).all():
        found = np.exp(log_mass[abs(log_mass).argmax()])
        raise floats.unresolved(f"the probabilities of {what} add up to {found:.9g}")


class Integral:
    """The expectations of `f` under densities known up to a constant each.

    `f` returns one value for each point, or a stack of such. `means` has one line
    for each function in the stack, and `log_mass` holds the logs of the constants.

    Panels also meet at `cuts`. A `slack` says that the first function is a difference,
    whose rounding matters only beside that share of the last. `noise` is the relative
    error of `log_pdf` and `f` near the ends.
    """

    @floats.quiet
    def __init__(
        self, log_pdf: RowFunction, f: RowFunction, mesh: Mesh, cuts: Any, **more: float
    ) -> None:
        self._log_pdf, self._f, self._mesh = log_pdf, f, mesh
        slack, noise = more.get("slack", 0.0), more.get("noise", floats.NEGLIGIBLE)
        self._slack, self._noise, self._count = slack, noise, len(mesh.ends)
        self._discrete = mesh.origin is not None
        self._broken: list[tuple[Array, Array, Array, Array]] = []
        self.rounds: list[Panels] = []  # They close in on each jump and peak.
        # Integrands that are integrals themselves are noisy, and costly too.
        nested = not floats.is_final() or noise > floats.NEGLIGIBLE
        with floats.provisional():
            panels, open_ends = self._scan(cuts)
            self._refine(panels, _MOST_PANELS // 128 if nested else _MOST_PANELS)
            self._add_ends(open_ends)
        if self._broken:
            self._add_broken()
        # An infinite or undefined row is an answer in itself.
        settled = np.isfinite(self._total).all(axis=0)
        allowed = ACCURACY * (self._scale(self._size, 1e-9 + slack**0.5) + TINY)
        floats.require((self._error <= allowed)[:, settled], floats.unresolved(_ROUGH))
        self.log_mass: Array = self._shift + np.log(self._total[0])
        self.means: Array = self._total[1:] / self._total[0]

    def _scale(self, size: Array, least: float = 0.0) -> Array:
        """Return what the error in each function is measured against."""
        extra = floats.product(size[-1], self._slack and max(self._slack, least))
        return np.vstack([size[0], size[1] + extra, size[2:]])

    def _by_row(self, values: Array, row: Array) -> Array:
        return np.array([np.bincount(row, v, self._count) for v in values], dtype=float)

    def _add(self, row: Array, total: Array, size: Array, error: Array) -> None:
        self._total += self._by_row(total, row)
        self._size += self._by_row(np.where(size < np.inf, size, 0), row)
        self._error += self._by_row(error, row)

    def _values(self, t: Array, row: Array, log_mass: Array, asked: Array) -> Array:
        """Return 1 and `f` where it is `asked`, setting aside what is not finite."""
        at = slice(None) if asked.all() else np.flatnonzero(asked)
        found = np.atleast_2d(self._f(t[at], row[at]))
        values = np.zeros((1 + len(found), t.size))
        values[0], values[1:, at] = 1, found
        if not np.isfinite(found).all():
            broken = ~np.isfinite(values).all(axis=0)
            found = values[:, broken]
            self._broken.append((t[broken], row[broken], log_mass[broken], found))
            values[1:, broken] = 0
        return values

    def _scan(self, cuts: Array | None) -> tuple[Panels, Array]:
        """Find from their edges which panels can matter, and which ends."""
        mesh = self._mesh
        if cuts is not None:
            cuts = mesh.snap(np.hstack([cuts, cuts + 1]) if self._discrete else cuts)
            mesh = mesh.marked(cuts)
        row, column = np.nonzero(mesh.edges == mesh.edges)
        t = mesh.edges[row, column]
        first = np.flatnonzero(column == 0)
        last = np.append(first[1:], t.size) - 1
        before, after = np.arange(-1, t.size - 1), np.arange(1, t.size + 1)
        before[first], after[last] = first, last
        at_cut = np.isin(t, () if cuts is None else cuts)

        # From here on, all is in logarithms.
        span, gap = np.log(t[after] - t[before]), np.log(t[after] - t)
        weight = self._log_pdf(t, row) + span
        weight[~np.isfinite(weight)] = -np.inf
        self._shift = np.maximum(np.maximum.reduceat(weight, first), -1e308)
        weight -= self._shift[row]
        asked = weight > UNSEEN
        if self._discrete:  # An infinite loss is likeliest at an end or at a step.
            asked |= (at_cut | np.isin(t, mesh.ends)) & (weight > -np.inf)
        values = np.log(abs(self._values(t, row, weight, asked)))
        heights = np.fmax(values + (weight - span), -1e6)
        unusual = at_cut
        if self._broken and not self._discrete:  # One point of a density has no mass.
            unusual |= np.isin(t, self._broken.pop()[0])

        # Each edge of a panel gives an estimate of its mass, and of its integral.
        left, right = weight - span + gap, (weight - span)[after] + gap
        assured = np.minimum(values + left, values.take(after, 1) + right)
        assured = np.exp(np.maximum.reduceat(assured, first, axis=1))
        least = np.log(floats.NEGLIGIBLE * self._scale(assured))
        # A term that is small but rising, or is beside a cut, may hide a large one.
        terms = values + weight
        unusual |= (terms > terms.take([before, after], 1).max(axis=1)).any(axis=0)
        # Where f was not asked, suppose it as large as anywhere.
        largest = np.maximum(np.maximum.reduceat(values, first, axis=1), 0)
        values = np.where(asked, values, largest.take(row, 1))
        mass = np.maximum(left, right)
        bound = mass + np.maximum(values, values.take(after, 1))
        matters = (bound >= least.take(row, 1)).any(axis=0) | unusual | unusual[after]

        outer = np.array([first, last])
        inner = np.clip(np.array([first + 2, last - 2]), first, last)
        open_ends = terms[:, outer] > least[:, None]
        if not self._slack:  # A divergent end counts, however small its terms.
            open_ends |= terms[:, outer] > terms[:, inner] - 7
        open_ends &= ~(self._discrete & np.isfinite(mesh.ends.T))
        self._total, self._size, self._error = np.zeros((3, *least.shape))
        # Tiny panels that close in on a point are merged, if nothing bends there.
        ahead, behind = heights.take(after, 1), heights.take(before, 1)
        bend = ahead + (behind - ahead) * np.exp(gap - span) - heights
        tiny = (span < np.log(mesh.width / 32)[row]) & (after - before == 2)
        kept = np.flatnonzero(~tiny | at_cut | (abs(bend) > 1e-4).any(axis=0))
        matters = np.logical_or.reduceat(matters & (mass > UNSEEN), kept)
        panels = Panels(t[kept], t[after][np.roll(kept, -1) - 1], row[kept])
        return panels.only(matters), open_ends

    def _terms(self, t: Array, row: Array, length: Array) -> Array:
        """Return length × density × (1, f) for a table of points, a row to a line."""
        # A line to a row lets a density work out its constants once for all 20 points.
        log_mass = self._log_pdf(np.where(known := t == t, t, t[:, :1]), row[:, None])
        log_mass = log_mass + (np.log(length) - self._shift[row, None])
        log_mass = np.where(known & (log_mass < np.inf), log_mass, -np.inf).ravel()
        rows = row.repeat(t.shape[1])
        values = self._values(t.ravel(), rows, log_mass, log_mass > UNSEEN)
        return floats.times_exp(values, log_mass).reshape(len(values), *t.shape)

    def _refine(self, panels: Panels, most_panels: int) -> None:
        """Add up the panels, splitting each until its error is small."""
        rule = panel_rules.sums if self._discrete else panel_rules.integrals
        for depth in range(_MOST_ROUNDS):
            if not panels.row.size:
                return
            if self._discrete:
                panels = panel_rules.summable(self._mesh, panels)
            self.rounds.append(panels)
            total, size, error, rounding = rule(self._terms, panels)
            # A panel beside a pole overstates its size, and would loosen all the rest.
            assured = self._by_row(np.fmax(size - error, 0), panels.row)
            scale = self._scale(self._size + assured) + TINY
            allowed = _TOLERANCE * scale[:, panels.row]
            if depth > 1:  # What is left is jumps, whose errors add up, or noise.
                allowed = allowed / 100 + 8 * rounding
            allowed += 1e-8 * size * (depth > 1 or self._noise > floats.NEGLIGIBLE)
            again = (error > allowed).any(axis=0) & (depth < _MOST_ROUNDS - 1)
            pending = np.bincount(panels.row[again], minlength=self._count)
            share = max(128, most_panels // max(1, int(np.count_nonzero(pending))))
            again &= pending[panels.row] <= share
            # The last coefficients overstate the error of the integral itself.
            kept = (np.where(again, 0, part) for part in (total, size, error / 3))
            self._add(panels.row, *kept)
            panels = self._mesh.split(panels.only(again), 2 if depth == 0 else 4)

    def _add_ends(self, open_ends: Array) -> None:
        """Add what lies beyond the last panels."""
        side, row = np.nonzero(open_ends.any(axis=0))
        if not row.size:
            return
        mesh = self._mesh
        ratio = np.where(np.isfinite(mesh.ends[row, side]), 0.5, 2.0)
        steps = mesh.steps[row, side, None] * ratio[:, None] ** np.arange(RUNGS)
        t = mesh.anchors[row, side, None] + steps
        terms = self._terms(t, row, abs(steps) * np.log(2))
        terms[~open_ends[:, side, row]] = 0
        total, error = integral_from(terms, self._noise, last=False)
        if self._discrete:  # A sum exceeds its integral by half the first term.
            total += terms[..., 0] / (2 * np.log(2) * steps[:, 0])
        self._add(row, total, abs(total), error)

    def _add_broken(self) -> None:
        """Add the points at which `f` was not finite."""
        t, row, log_mass, values = map(np.hstack, zip(*self._broken, strict=True))
        # A hair's breadth from an end of a continuous range, an infinity is rounding.
        ends, width = self._mesh.ends[row].T, self._mesh.width[row]
        rounded = (abs(t - ends).min(axis=0) < 1e-15 * width) & (not self._discrete)
        values[:, rounded] = np.nan
        sides = 2 * row + (t > self._mesh.centre[row])
        at, over, added = floats.breakdowns(self._f, sides, t, row, log_mass, values)
        self._total += self._by_row(added, row[at])
        if not (at := at[over]).size:
            return
        # Where even the largest float would add nothing, a rough look will do.
        harmless = floats.harmless(log_mass[at], self._size[1:, row[at]].min(axis=0))
        with floats.provisional():
            total, error, height = self._past_overflow(t[at], row[at], harmless)
        # The terms foretell nothing if a function leaps to overflow from a modest size.
        leaps = (height < 1e100) & ~np.isnan(values[:, at]).any(axis=0)
        error[:, leaps | ~(height < np.inf)] = np.inf
        error[:, harmless] = 0
        self._add(row[at], total, abs(total), 0 * total)
        allowed = ACCURACY * (self._scale(self._size) + TINY)
        lost: Any = ~(self._by_row(error, row[at]) <= allowed).all(axis=0)
        floats.require(~lost, floats.FloatLimitError())
        self._total[1:, lost] = np.inf

    def _past_overflow(self, broken: Array, row: Array, rough: Array) -> Any:
        """Find where overflow sets in, and extrapolate from the terms before it.

        Return what lies beyond, its error, and the size of `f` at that brink.
        """
        mesh, centre = self._mesh, self._mesh.centre[row]

        def size(t: Array, i: Any) -> Array:
            return abs(np.atleast_2d(self._f(mesh.snap(t), row[i]))).max(axis=0)

        close = self._discrete / 4 + rough * abs(broken - centre) / 200
        cell = centre, broken, close
        brink = mesh.snap(search.zoom(lambda *at: 1 * (size(*at) < np.inf), *cell)[0])
        room = abs(mesh.ends[row, 1 * (broken > centre)] - brink)
        step = np.minimum(abs(brink - centre), room)[:, None] / 64
        step = np.ceil(step) if self._discrete else step
        back = np.sign(broken - centre)[:, None] * step * np.arange(1 - RUNGS, 1)
        terms = self._terms(brink[:, None] + back, row, step)
        terms[0] = 0  # The density itself did not overflow.
        total, error = integral_from(terms, self._noise, last=True)
        total -= self._discrete * terms[..., -1] / (2 * step.T)
        # Before a finite end nothing is extrapolated: the terms must have died.
        bounded, (first, last) = np.isfinite(room), abs(terms[..., [0, -1]]).T
        total = np.where(bounded, 0, total)
        error = np.where(bounded, last.T * room / step.T, error)
        error = np.where(np.isinf(total), 0, np.where((last > first).T, np.inf, error))
        return total, error, size(brink, slice(None))
