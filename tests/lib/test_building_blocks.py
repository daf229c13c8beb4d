"""The extrapolation, the searches and the mesh, each on problems of its own."""

import numpy as np
import pytest
from numpy import inf, nan
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

from lib import search
from lib.atoms import Atoms
from lib.quadrature import Integral, Mesh
from lib.tails import RUNGS, end_integral, series_sum

K = np.arange(float(RUNGS))


@pytest.fixture(autouse=True)
def quiet():
    """Do as `lib`'s entry points do."""
    with np.errstate(all="ignore"):
        yield


@pytest.mark.parametrize(
    ("terms", "want"),
    [
        (0.99**K, 100),
        (-(0.5**K) * 1e-200, -2e-200),
        ((-0.5) ** K, 2 / 3),
        (0.9**K + 3 * 0.4**K, 15),
        ((K + 1) * 0.9**K, 100),
        (0 * K, 0),
        (1.0 * (K < 5), 5),
        (1 + K * 0, inf),
        (-(1.001**K), -inf),
        (K + 30, inf),
        (1 + 1e-3 * 0.5**K, inf),  # falling, but not to 0
        (1 - 1e-3 * 0.5**K, inf),
        (np.where(K > 9, inf, 1), inf),
    ],
)
def test_a_series_is_summed_or_found_to_diverge(terms, want):
    total, error = series_sum(terms[None])
    assert_allclose(total, want, rtol=1e-9)
    assert error <= 1e-8 * abs(want)


@pytest.mark.parametrize(
    "terms", [(1 - 1e-7) ** K * (1 - 1e-3 * 0.5**K), (K + 20) ** 2 * 0.97**K]
)
def test_terms_that_rise_only_for_a_while_do_not_diverge(terms):
    assert terms[-1] > terms[-2]
    assert np.isfinite(series_sum(terms[None])[0])


@pytest.mark.parametrize(
    "terms", [1 / (K + 30) ** 2, 0.9**K * (1 + (K == 9)), 2 + np.sin(K**2) - K / 8]
)
def test_an_irregular_series_has_a_large_error(terms):
    total, error = series_sum(terms[None])
    assert error > 1e-7 * abs(total)


@pytest.mark.parametrize("power", [0.01, 0.3, 0.5])
def test_an_end_is_integrated_from_its_rungs(power):
    # The integral of t**(power − 1) (1 − log t) from 0 to 1.
    t = 0.5**K
    total, error = end_integral((t**power * (1 - np.log(t)))[None], 1e-12)
    assert_allclose(total, 1 / power + 1 / power**2, rtol=1e-7)
    assert error < 1e-6 * total


def test_passages_include_jumps_and_close_pairs():
    def f(t, row):
        return np.choose(row, [(t - 0.33) ** 2, np.floor(3 * t), -abs(t - 0.25)])

    t, row = np.tile(np.arange(9) / 10, 3), np.arange(3).repeat(9)
    levels = np.array([[1e-8, 9], [0.5, 1.5], [nan, -1e-3]])
    points, row, column = search.passages(f, t, row, levels)
    assert_allclose(points, [0.3299, 0.3301, 1 / 3, 2 / 3, 0.249, 0.251], rtol=1e-12)
    assert_array_equal([row, column], [[0, 0, 1, 1, 2, 2], [0, 0, 0, 1, 1, 1]])


@pytest.mark.parametrize("sign", [1, -1])
def test_a_turning_point_midway_between_two_equal_values_is_found(sign):
    t, row, level = np.arange(6.0), np.zeros(6, dtype=int), np.array([[sign * 0.01]])
    points, *_ = search.passages(lambda t, row: sign * (t - 2.5) ** 2, t, row, level)
    assert_allclose(points, [2.4, 2.6])


def test_summits_have_their_places_and_widths_heaviest_first():
    def log_f(t, row):
        return np.maximum(
            -(((t - 2.3) / 1e-3) ** 2) / 2 + 9, -(((t - 9.1) / 0.5) ** 2) / 2
        )

    grid = np.sort(np.r_[np.arange(14.0), 2.301])[None]
    peaks, widths = search.summits(log_f, grid, log_f(grid, None))
    assert_allclose([peaks[0], widths[0]], [[2.3, 9.1], [1e-3, 0.5]], rtol=1e-9)


def test_the_lowest_candidate_is_the_first_of_a_tie():
    table = np.array([[3, -1 - 1e-13, 1, nan], [nan, 5, 2, -4]])
    best, least = search.lowest(lambda t, row: np.where(t < -3, nan, abs(t)), table)
    assert_array_equal([best, least], [[-1 - 1e-13, 2], [1, 2]])


def test_minimise_refines_a_valley_that_is_not_lowest_on_the_grid():
    def f(d, row):
        return np.minimum(np.cosh(d - 2), 0.9 + 3 * np.expm1(d - 7.4) ** 2)

    best = search.minimise(f, np.arange(12.0)[None], np.ones(1))
    assert_allclose(best, 7.4, rtol=1e-11)


def test_landmarks_follow_the_probability_whatever_its_total():
    values = np.arange(2000.0)
    for log_total in (-9, 0, 9):
        marks = Atoms(values, np.full((1, 2000), log_total - np.log(2000))).landmarks()
        assert np.diff(np.r_[0, marks[0], 1999]).max() < 100


@pytest.mark.parametrize("ends", [(-inf, inf), (0, inf), (-inf, 5), (0, 5)])
def test_a_mesh_closes_in_on_each_end_by_bounded_ratios(ends):
    marks = 2 + np.array([[-48, -6, -1, 0, 1, 6, 48.0]])
    mesh = Mesh.build(np.array([ends], float), np.array([2.0]), np.ones(1), marks)
    for end, edges in zip(
        ends, np.split(mesh.edges[0], [mesh.edges[0].searchsorted(2)]), strict=True
    ):
        distance = abs(edges - end) if np.isfinite(end) else abs(edges - 2) + 1
        assert abs(np.diff(np.log2(distance))).max() < 8.5
        assert distance.max() / distance.min() > 1e10


def test_an_integral_reports_its_constant_and_each_mean():
    shapes = np.array([0.02, 3.0, 400.0])
    marks = search.around_peaks(shapes[:, None], np.sqrt(shapes)[:, None])
    mesh = Mesh.build(np.tile([0, inf], (3, 1)), shapes, np.sqrt(shapes), marks)
    integral = Integral(
        lambda t, row: (shapes[row] - 1) * np.log(t) - t,
        lambda t, row: np.array([t, np.log(t), 1 / t, t > 2.9]),
        mesh,
    )
    assert_allclose(integral.log_mass, special.gammaln(shapes), rtol=1e-10)
    want = [
        shapes,
        special.digamma(shapes),
        [inf, 1 / 2, 1 / 399],
        special.gammaincc(shapes, 2.9),
    ]
    assert_allclose(integral.means, want, rtol=1e-10)
