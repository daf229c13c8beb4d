"""The extrapolation, the searches and the mesh, each on problems of its own."""

import numpy as np
import pytest
from numpy import inf, nan
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

from lib import Combined, Squared, search
from lib.atoms import Atoms
from lib.endless import Endless
from lib.quadrature import Integral, Mesh, require_all_mass, require_converged
from lib.rules import Rule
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
        (0.5**K - 10 * (K == 0), -8),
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


def test_summits_are_ranked_by_mass_and_not_by_height():
    def log_f(t, row):
        return np.maximum(2 - ((t - 1003.2) / 0.1) ** 2 / 2, -((t - 1020) ** 2) / 18)

    grid = np.arange(1000.0, 1040)[None]
    peaks, widths = search.summits(log_f, grid, log_f(grid, None))
    assert_allclose([peaks[0], widths[0]], [[1020, 1003.2], [3, 0.1]], rtol=1e-9)


def test_a_gentle_peak_counts_and_a_ripple_of_rounding_does_not():
    grid = np.arange(9.0)[None]
    heights = -1e6 + np.array([[0, 0.1, 0, 0, 1e-9, 0, 0, 0.2, 0]])
    peaks, _ = search.summits(None, grid, heights)
    assert_allclose(np.sort(peaks), [[1, 7]])


def test_a_plateau_or_a_jump_is_given_a_width_on_the_grids_scale():
    def log_f(t, row):
        return np.where(row == 0, 0.0, np.where(t > 503.3, 503.3 - t, -inf))

    grid = np.tile(np.arange(500.0, 510), (2, 1))
    peaks, widths = search.summits(log_f, grid, log_f(grid, np.arange(2)[:, None]))
    assert_allclose(peaks[1, 0], 503.3, rtol=1e-13)
    assert 0.1 < widths[0, 0] <= 8
    assert 1e-12 < widths[1, 0] <= 2


def test_points_spread_from_each_peak_until_the_main_one_serves():
    peaks, widths = np.array([[5000.0, 5100.0]]), np.array([[2.0, 1e-3]])
    main, minor = np.split(search.around_peaks(peaks, widths)[0], 2)
    for points, peak, width in ((main, 5000, 2), (minor, 5100, 1e-3)):
        steps = np.sort(points[points == points] - peak) / width
        assert_allclose(steps, -steps[::-1], atol=1e-6)
        outwards = steps[steps > 0]
        assert outwards[0] < 3.1
        assert (outwards[1:] / outwards[:-1]).max() < 8.1
    assert np.nanmax(main) > 1e12
    assert 25 <= np.nanmax(minor) - 5100 <= 200


def test_minimise_refines_each_of_three_valleys():
    def f(d, row):
        floors = [1 + (d - 2) ** 2, 1.1 + (d - 6) ** 2, 0.9 + 9 * (d - 10.4) ** 2]
        return np.min(floors, axis=0)

    assert_allclose(search.minimise(f, np.arange(14.0)[None], np.ones(1)), 10.4)


@pytest.mark.parametrize("spread", [1e-6, 1, 1e6])
def test_minimise_finds_more_digits_than_values_can_show(spread):
    def f(d, row):
        z = d / spread - 0.3
        return 100 + np.exp(z) - z

    grid = spread * np.arange(-5.0, 6)[None]
    best = search.minimise(f, grid, np.array([spread]))
    assert_allclose(best, 0.3 * spread, rtol=1e-8)


def test_a_table_is_no_wider_than_its_longest_line():
    table = search.padded(np.arange(4.0), np.array([2, 0, 2, 2]), 3)
    assert_array_equal(table, [[1, nan, nan], [nan, nan, nan], [0, 2, 3]])


@pytest.mark.parametrize("scale", [1e-30, -1e30])
def test_a_jump_in_a_series_shows_in_its_error(scale):
    terms = scale * 0.5**K * np.where(K == 8, 1.5, 1)
    _, error = series_sum(terms[None])
    assert abs(terms[-1]) <= error[0] * (1 + 1e-9) < abs(terms[0])


def test_a_series_diverges_in_the_direction_of_its_last_terms():
    total, error = series_sum(np.array([K - 3.5, 3.5 - K]))
    assert_array_equal([total, error], [[inf, -inf], [0, 0]])


def test_the_error_of_an_end_is_near_its_mistake():
    t = 0.5**K
    for power in (1, 2):
        total, error = end_integral((t**power)[None], 1e-12)
        assert error / 4 < abs(total - 1 / power) < 2 * error


def standard_normal_mesh(count=1):
    marks = search.around_peaks(np.zeros((count, 1)), np.ones((count, 1)))
    ends = np.tile([-inf, inf], (count, 1))
    return Mesh.build(ends, np.zeros(count), np.ones(count), marks)


def normal_means(f, cuts=None, **options):
    mesh = standard_normal_mesh()
    return Integral(lambda t, row: -t * t / 2, f, mesh, cuts, **options).means[:, 0]


def test_a_known_jump_costs_no_splitting_on_either_side():
    for side in (np.less, np.less_equal):
        smooth, cut = (
            Integral(
                lambda t, row: -t * t / 2, f, standard_normal_mesh(), np.ones((1, 1))
            )
            for f in (lambda t, row: 1 + 0 * t, lambda t, row, s=side: 1 + s(t, 1))
        )
        assert_allclose(cut.means, 1 + special.ndtr(1), rtol=1e-13)
        assert len(cut.rounds) == len(smooth.rounds)


def test_a_panel_between_two_cuts_counts_though_its_edges_show_nothing():
    cuts = np.array([[20, 20.1]])
    found = normal_means(lambda t, row: 1e-95 + ((t > 20) & (t < 20.1)), cuts)
    assert_allclose(found, 1e-95 + special.ndtr(-20) - special.ndtr(-20.1), rtol=1e-10)


def test_a_floor_forgives_noise_in_a_difference_and_in_nothing_else():
    def noisy_first(t, row):
        return np.array([1e-14 * (1 + np.sin(1e9 * t)), 1e3 + 0 * t])

    assert_allclose(normal_means(noisy_first, floor=1e-6), [0, 1e3], atol=1e-11)
    for f, floor in (
        (noisy_first, 0),
        (noisy_first, 1e-30),
        (lambda t, row: noisy_first(t, row)[::-1], 1e-6),
    ):
        with pytest.raises(ValueError, match="not established"):
            normal_means(f, floor=floor, noise=1e-9)


def test_an_error_above_seven_digits_is_refused():
    require_converged(np.array([0.9e-7]), np.ones(1))
    with pytest.raises(ValueError, match="not established"):
        require_converged(np.array([1.1e-7]), np.ones(1))
    with pytest.raises(ValueError, match=r"add up to 0\.9999998$"):
        require_all_mass(np.log([1, 1 - 2e-7]), "x")


def test_hundreds_of_jumps_are_all_resolved():
    found = normal_means(lambda t, row: np.floor(40 * abs(t)))
    assert_allclose(found, 2 * special.ndtr(-np.arange(1, 999) / 40).sum(), rtol=1e-9)


def test_overflow_counts_only_where_there_is_probability():
    for start, want in ((30, inf), (38.2, special.ndtr(-1))):
        for huge in (1e301, inf):
            found = normal_means(
                lambda t, row, s=start, h=huge: np.where(t > s, h, t > 1),
                np.array([[start, 1]]),
            )
            assert_allclose(found, want, rtol=1e-9)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_quantile_counts_the_tail_beyond_the_last_atom_kept(sign):
    atoms = Endless.starting(1, lambda t: -1.5 * np.log(t[None]), 2.0 ** np.arange(53))
    atoms = atoms.seen_through(None, lambda t: sign * t)
    found = atoms.quantile(*np.array([[99.0], [1.0]])[::sign])
    tails = special.zeta(1.5, sign * found + np.arange(2)) / special.zeta(1.5)
    assert tails[0] > 0.01 > tails[1]


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_a_costly_rule_is_interpolated_only_where_it_is_smooth(unit):
    asked = []

    def costly(x):
        asked.append(x.size)
        return unit * np.exp(x), unit * (1 + 1e-4 * abs(x - 5.3))

    x = np.random.default_rng(0).uniform(4, 7, 5000)
    found = Rule(costly, Combined(Squared()), is_bayes=True, continuous=True)(x)
    assert sum(asked) < 1000
    assert_allclose(found, costly(x), rtol=1e-12)


def test_a_costly_rule_may_be_asked_many_times_about_few_x():
    rule = Rule(np.exp, Squared(), is_bayes=True, continuous=True)
    assert_array_equal(rule(np.ones(2000)), np.full((1, 2000), np.e))


def test_passages_near_a_turning_point_far_from_zero_and_beside_nan():
    def f(t, row):
        return np.where((t < 0.5) | (t > 5.5), nan, 100 + (t - 2.4) ** 2)

    levels = np.array([[100.01, 105]])
    points, *_ = search.passages(f, np.arange(8.0), np.zeros(8, dtype=int), levels)
    assert_allclose(points, [2.3, 2.5, 2.4 + 5**0.5])
