"""Cut the range of each distribution into panels, small near its peaks and ends."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from lib.numerics.floats import Array
from lib.numerics.search import distinct

# Panels meet at distances in these ratios on the way to an end.
_LADDER = 2.0 ** np.r_[0:48:3, 48:201:8]
_AWAY = np.where(_LADDER < 2.0**96, 384 * _LADDER, np.nan)
_OUTWARDS = np.r_[3, 6, 12, 24, 48 * 8.0 ** np.arange(13)]


def _aligned(marks: Array, lengths: Array) -> Array:
    """Move marks a little, to binary fractions: like rows then ask at like points."""
    unit = 2.0 ** np.floor(np.log2(abs(lengths) / 4))
    return np.round(marks / unit) * unit


class Panels(NamedTuple):
    """Intervals, each with the row that it belongs to."""

    left: Array
    right: Array
    row: Array

    def only(self, keep: Array) -> "Panels":
        """Return some of the panels."""
        return Panels(*(array[keep] for array in self))


@dataclass(frozen=True)
class Mesh:
    """Where the panels of each row meet, and how its two ends are approached.

    Each row keeps its first number among the `labels`, whichever rows are taken.
    The mass lies about `width` from `centre`. The panels stop at `anchors + steps`.
    Beyond, the steps are halved towards a finite end or doubled towards infinity.
    If there is an `origin`, only points a whole number from it exist, and a panel
    holds those from its left edge up to, but not including, its right.
    """

    origin: float | None
    labels: Array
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
        peaks: Array,
        widths: Array,
        far: int = 100,
        origin: Any = None,
    ) -> Self:
        """Cover `ends` with panels that grow away from each of a table of `peaks`.

        The heaviest peak comes first. The panels go 2**far widths towards an infinite
        end, and come very near a finite one.
        """
        apart, offsets = abs(peaks - peaks[:, :1]), np.r_[-_OUTWARDS, 0, _OUTWARDS]
        centre, width = peaks[:, 0], np.fmax.reduce(apart + widths, axis=1)
        marks = peaks[..., None] + (lengths := widths[..., None] * offsets)
        marks = np.where(abs(offsets) > 6, _aligned(marks, lengths), marks)
        # Far from a minor peak, the marks of the main one will do.
        remote = abs(offsets) > np.maximum(48, 2 * apart / widths)[..., None]
        marks[:, 1:][remote[:, 1:]] = np.nan

        finite, inward, length = np.isfinite(ends), np.array([1, -1]), np.diff(ends)
        anchors = np.where(finite, ends, centre[:, None])
        scale = abs(anchors - centre[:, None]) + width[:, None]
        near = np.maximum(abs(anchors) * 2.0**-37, scale * 2.0 ** -max(2 * far, 50))
        distant = np.maximum(scale * 2.0**far, 16 * abs(anchors))
        size = np.where(finite, np.minimum(near, length / 16), distant)
        size = np.clip(size, 1e-290, 1e290)
        # Powers of 2, with room to halve them: the rungs are then exact floats.
        steps = np.where(finite, inward, -inward) * 2.0 ** np.ceil(np.log2(size))
        if origin is not None:
            steps = np.where(finite, [0, 1], steps)
        unit = inward * np.where(length < np.inf, length, scale)
        rungs = unit[..., None] * np.where(finite[..., None], 1 / _LADDER / 4, -_AWAY)
        rungs = _aligned(anchors[..., None] + rungs, rungs)
        tables = np.arange(len(ends)), ends, centre, width, anchors, steps
        edges = [table.reshape(len(ends), -1) for table in (marks, rungs)]
        return cls(origin, *tables, ends[:, :0]).marked(np.c_[*edges, anchors + steps])

    def take(self, rows: Any) -> Self:
        """Return the mesh of the given rows."""
        origin, *tables = vars(self).values()
        return type(self)(origin, *(table[rows] for table in tables))

    def snap(self, t: Array) -> Array:
        """Return the nearest points that exist."""
        return t if self.origin is None else self.origin + np.round(t - self.origin)

    def marked(self, points: Array) -> Self:
        """Return the mesh with a table of `points` among its edges."""
        low, high = np.hsplit(self.snap(self.anchors + self.steps), 2)
        points = self.snap(points)
        points = np.where((points < low) | (points > high), np.nan, points)
        return replace(self, edges=distinct(np.hstack([self.edges, points])))

    def split(self, panels: Panels, parts: Any) -> Panels:
        """Cut each panel into its number of equal `parts`."""
        parts = np.broadcast_to(parts, panels.row.shape)
        whole = np.arange(parts.size).repeat(parts)
        place, count = np.arange(whole.size) - whole.searchsorted(whole), parts[whole]
        left, right = panels.left[whole], panels.right[whole]
        step = (right - left) / count
        ends = np.where(place + 1 == count, right, left + (place + 1) * step)
        cut = Panels(self.snap(left + place * step), self.snap(ends), panels.row[whole])
        return cut if self.origin is None else cut.only(cut.left < cut.right)
