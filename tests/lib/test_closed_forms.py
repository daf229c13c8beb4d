"""The named families' posteriors, predictives and losses against mpmath."""

import itertools

import mpmath
import numpy as np
import pytest
from mpmath import mpf
from numpy import inf
from numpy.testing import assert_allclose, assert_array_equal
from problems import no_evidence
from scipy import special, stats

from lib import (
    Absolute,
    BetaBinomial,
    Combined,
    GammaPoisson,
    Linear,
    Model,
    NormalNormal,
    Squared,
    ZeroOne,
    bayes_risk,
    bayes_rule,
    crossings,
    posterior_loss,
    regret,
    risk,
)


class Exact:
    """A beta or gamma posterior, by the definitions."""

    def __init__(self, model, x):
        if isinstance(model, BetaBinomial):
            a, b = x + mpf(model.alpha), model.n - x + mpf(model.beta)
            self.kernel = lambda t: (
                (a - 1) * mpmath.log(t) + (b - 1) * mpmath.log(1 - t)
            )
            self.constant = mpmath.log(mpmath.beta(a, b))
            self.mean, self.var, self.top = (
                a / (a + b),
                a * b / (a + b) ** 2 / (a + b + 1),
                1,
            )
            prior = mpmath.beta(model.alpha, model.beta) / mpmath.binomial(model.n, x)
        else:
            a, rate = x + mpf(model.shape), model.n + mpf(model.rate)
            self.kernel = lambda t: (a - 1) * mpmath.log(t) - rate * t
            self.constant = mpmath.loggamma(a) - a * mpmath.log(rate)
            self.mean, self.var, self.top = a / rate, a / rate**2, mpmath.inf
            prior = mpmath.gamma(model.shape) / mpf(model.rate) ** model.shape
            prior *= mpmath.factorial(x) / mpf(model.n) ** x
        self.predictive = mpmath.exp(self.constant) / prior
        self.sd = mpmath.sqrt(self.var)

    def pdf(self, t):
        return mpmath.exp(self.kernel(mpf(t)) - self.constant)

    def beyond(self, t, power=0):
        """Integrate |θ − t|**power over the tail that t cuts off."""
        t, peak = mpf(t), self.kernel(mpf(t))
        step = self.sd * mpmath.sign(t - self.mean) / (1 + abs(t - self.mean) / self.sd)
        points = [min(max(t + step * k, 0), self.top) for k in (0, 5, 20, 90, 600)]
        rule = zip(*special.roots_legendre(30), strict=True)
        total = 0
        for (node, weight), (a, b) in itertools.product(
            rule, itertools.pairwise(points)
        ):
            if a != b:
                u = a + (b - a) * (node + 1) / 2
                height = mpmath.exp(self.kernel(u) - peak) * abs(u - t) ** power
                total += abs(b - a) / 2 * weight * height
        return total * self.pdf(t)


# Shapes on both sides of each size at which lib changes its method.
POSTERIORS = [
    (BetaBinomial(30, 2, 3), 11),
    (BetaBinomial(4000, 0.5, 0.5), 700),
    (BetaBinomial(9000, 0.5, 0.5), 8984),
    (BetaBinomial(10**9, 1, 1), 999),
    (BetaBinomial(10**9, 3, 1), 8),
    (BetaBinomial(20000, 1, 1), 3000),
    (BetaBinomial(40000, 1, 1), 10001),
    (BetaBinomial(40000, 1, 1), 29000),
    (BetaBinomial(10**6, 2.5, 7), 200001),
    (BetaBinomial(10, 3e9, 1e9), 2),
    (GammaPoisson(5, 3, 2), 9),
    (GammaPoisson(300, 3, 2), 600),
    (GammaPoisson(9000, 0.5, 0.3), 10001),
    (GammaPoisson(10**5, 3, 2), 200001),
    (GammaPoisson(10**6, 3, 2), 2_400_000),
    (GammaPoisson(10**7, 3, 2), 10**7),
]


@pytest.mark.parametrize(("model", "x"), POSTERIORS)
def test_posterior_and_predictive(model, x):
    exact, posterior = Exact(model, x), model.posterior(x)
    assert_allclose(model.predictive(x), float(exact.predictive), rtol=1e-10)
    assert_allclose(posterior.mean(), float(exact.mean), rtol=1e-14)
    assert_allclose(posterior.std(), float(exact.sd), rtol=1e-12)
    for z in (-30, -4.6, -2.9, -1, -9e-4, 2e-3, 0.3, 2.9, 4.6, 30):
        t = float(exact.mean + z * exact.sd)
        if 0 < t < exact.top and (tail := float(exact.beyond(t))) > 1e-300:
            small, large = (posterior.cdf, posterior.sf)[:: 1 if z < 0 else -1]
            assert_allclose([small(t), large(t)], [tail, 1 - tail], rtol=1e-9)
            assert_allclose(posterior.pdf(t), float(exact.pdf(t)), rtol=1e-9)


@pytest.mark.parametrize(("model", "x"), POSTERIORS)
@pytest.mark.parametrize(("k0", "k1"), [(1, 4), (3, 1), (1e12, 1), (1, 1e12)])
def test_linear_loss(model, x, k0, k1):
    exact = Exact(model, x)
    d, least = bayes_rule(model, Combined(Linear(k0, k1)))(x)
    shortfall = exact.beyond(d) - mpf(min(k0, k1)) / (k0 + k1)
    assert abs(shortfall / exact.pdf(d)) < 1e-10 * d
    slope = max(k1 * (d - exact.mean), k0 * (exact.mean - d))
    assert_allclose(least, float(slope + (k0 + k1) * exact.beyond(d, 1)), rtol=1e-9)


@pytest.mark.parametrize(("model", "x"), POSTERIORS)
def test_zero_one_loss(model, x):
    exact = Exact(model, x)
    eps = float(1.5 * exact.sd)
    d, least = bayes_rule(model, Combined(ZeroOne(eps)))(x)
    assert_allclose(float(exact.pdf(d - eps) / exact.pdf(d + eps)), 1, rtol=1e-9)
    assert_allclose(
        least, float(exact.beyond(d - eps) + exact.beyond(d + eps)), rtol=1e-9
    )


def test_one_batch_may_mix_small_and_huge_shapes():
    model, x = BetaBinomial(10**7, 0.5, 2), [0, 7, 999, 10**4, 5 * 10**6, 10**7]
    rule = bayes_rule(model, Combined(Linear(3, 1)))
    assert_allclose(np.transpose(rule(x)), [rule(one) for one in x], rtol=1e-9)
    assert_allclose(
        model.predictive(x), [float(Exact(model, k).predictive) for k in x], rtol=1e-10
    )


def test_quantiles_far_in_a_tail():
    for model, x in POSTERIORS:
        posterior = model.posterior(x)
        assert_allclose(posterior.cdf(posterior.ppf(1e-100)), 1e-100, rtol=1e-8)
    assert BetaBinomial(10, 1e-8, 1).posterior(0).median() == 0


def test_the_normal_posterior():
    model = NormalNormal(4, 3, -1, 2)
    precision = 4 / 9 + 1 / 4
    exact = stats.norm((5 * 4 / 9 - 1 / 4) / precision, precision**-0.5)
    posterior, t = model.posterior(5), np.array([-30, 1, 4, 40])
    for method in ("pdf", "cdf", "sf"):
        assert_allclose(
            getattr(posterior, method)(t), getattr(exact, method)(t), rtol=1e-11
        )
    levels = [0, 1e-200, 0.3, 0.9, 1]
    assert_allclose(posterior.ppf(levels), exact.ppf(levels), rtol=1e-12)
    assert_allclose(model.predictive(t), stats.norm(-1, 2.5).pdf(t), rtol=1e-12)
    want = exact.cdf(0.5) + exact.sf(1.5)
    assert_allclose(posterior_loss(model, ZeroOne(0.5), 1, 5), want, rtol=1e-12)
    want = exact.expect(lambda t: 3 * (t - 1), lb=1) + exact.expect(
        lambda t: 1 - t, ub=1
    )
    assert_allclose(posterior_loss(model, Linear(3, 1), 1, 5), want, rtol=1e-9)


def test_posteriors_at_and_beyond_the_ends():
    coin, t = BetaBinomial(10, 1, 1), [-inf, -1, 0, 1e-308, 1, 2, inf]
    assert_allclose(coin.posterior(0).pdf(t), [0, 0, 11, 11, 0, 0, 0])
    assert_allclose(coin.posterior(10).pdf(t), [0, 0, 0, 0, 11, 0, 0])
    assert BetaBinomial(10, 0.5, 1).posterior(0).pdf(0) == inf
    assert_allclose(GammaPoisson(2, 1, 1).posterior(0).pdf([-1, 0, inf]), [0, 3, 0])
    assert GammaPoisson(2, 1, 1).posterior(1).pdf(0) == 0
    for n in (10, 10**7):
        for model, top in ((BetaBinomial(n, 1, 1), 1), (GammaPoisson(n, 1, 1), inf)):
            posterior = model.posterior(n // 2)
            assert_array_equal(posterior.ppf([0, 1]), [0, top])
            assert_array_equal(posterior.cdf([-1, 0, top, 1e300]), [0, 0, 1, 1])


def test_an_improper_prior_gives_point_masses_at_the_ends():
    posterior = BetaBinomial(10, 0, 0).posterior(10)
    assert (posterior.mean(), posterior.var(), posterior.median()) == (1, 0, 1)
    assert_array_equal(posterior.pmf([0, 1]), [0, 1])
    assert_array_equal(posterior.cdf([0.9, 1]), [0, 1])
    assert_allclose(
        bayes_rule(BetaBinomial(4, 0, 1), Squared())([0, 1, 4]), [0, 0.2, 0.8]
    )
    assert_allclose(
        bayes_rule(BetaBinomial(4, 1, 0), Squared())([0, 3, 4]), [0.2, 0.8, 1]
    )


def test_windows_against_an_edge_or_with_room_to_move():
    rule = bayes_rule(BetaBinomial(10, 0.1, 0.1), Combined(ZeroOne(0.07)))
    missed = special.betaincc(0.1, 10.1, 0.14)
    assert_allclose(rule([0, 10]), [[0.07, 0.93], [missed, missed]], rtol=1e-12)
    assert_array_equal(bayes_rule(BetaBinomial(10, 2, 3), ZeroOne(0.6))([0, 9]), 0.5)
    assert bayes_rule(BetaBinomial(2, 0, 0), ZeroOne(0.1))(1) == 0.5
    assert bayes_rule(GammaPoisson(1, 0.5, 1), ZeroOne(0.1))(0) == 0.1


def test_a_loss_near_one_keeps_its_digits():
    model = BetaBinomial(10**12, 1, 1)
    for loss in (Squared(), Absolute()):
        at_one, at_zero = posterior_loss(model, loss, lambda x: x / 10**12, [10**12, 0])
        assert_allclose(at_one, at_zero, rtol=1e-9)


def test_numerical_posteriors_have_the_same_methods():
    levels = np.array([0, 1e-100, 1e-12, 0.3, 0.9, 1])
    for prior in (stats.norm(1), stats.gamma(0.5, scale=3)):
        posterior, t = Model(prior, no_evidence).posterior(1), prior.ppf(levels)
        assert_allclose(posterior.ppf(levels), t, rtol=1e-8)
        assert_allclose(posterior.cdf(t), levels, rtol=1e-8)
        assert_allclose(posterior.sf([-1, 30]), prior.sf([-1, 30]), rtol=1e-8)
        assert_allclose(
            posterior.pdf([-1, 0, 2, inf]), [*prior.pdf([-1, 0, 2]), 0], rtol=1e-8
        )
        assert_allclose([posterior.mean(), posterior.var()], prior.stats(), rtol=1e-8)
    prior = stats.poisson(3)
    posterior, t = Model(prior, no_evidence).posterior(1), [-1, 2, 2.5, 40]
    for method in ("pmf", "cdf", "sf"):
        assert_allclose(
            getattr(posterior, method)(t), getattr(prior, method)(t), rtol=1e-9
        )
    assert_array_equal(posterior.ppf([0.04, 0.5, 0.99]), prior.ppf([0.04, 0.5, 0.99]))


@pytest.mark.parametrize("n", [7, 300, 301, 20000])
@pytest.mark.parametrize(
    "loss", [Linear(3, 1), ZeroOne(0.11), Combined(Squared()), lambda t, d: d - t - 2]
)
def test_binomial_risk_is_the_whole_sum(n, loss):
    def rule(x):
        # A loss that is huge only at improbable counts must not be dropped.
        d = np.where(x > 0.4 * n + 4.5 * n**0.5, 1e18, x / n)
        return (d, 1e-12 + (x / n) ** 4) if isinstance(loss, Combined) else d

    x, theta = np.arange(n + 1), np.array([0, 1e-5, 0.02, 0.39, 0.4, 0.97, 1])
    want = [stats.binom.pmf(x, n, t) @ loss(t, rule(x)) for t in theta]
    assert_allclose(
        risk(BetaBinomial(n, 1, 1), loss, rule, theta), want, rtol=1e-10, atol=1e-300
    )


def test_a_tiny_gamma_at_an_improbable_count_is_not_dropped():
    n, loss = 4000, Combined(Squared())

    def rule(x):
        return x / n, np.where(x > 2320, 1e-80, 1e-3)

    x = np.arange(n + 1)
    want = stats.binom.pmf(x, n, 0.5) @ loss(0.5, rule(x))
    assert_allclose(risk(BetaBinomial(n, 1, 1), loss, rule, 0.5), want, rtol=1e-10)


@pytest.mark.parametrize("where", [0, 1234, 70000])
@pytest.mark.parametrize("loss", [Squared(), lambda t, d: abs(t - d)])
def test_an_infinite_loss_at_any_one_count_counts(where, loss):
    model = BetaBinomial(70000, 500, 500)

    def rule(x):
        return np.where(x == where, inf, 0.5)

    assert_array_equal(risk(model, loss, rule, [0.3, 0.5]), inf)
    assert bayes_risk(model, Squared(), rule) == inf


def test_a_bayes_rule_is_asked_only_where_it_matters():
    n = 3 * 10**7
    model, theta = BetaBinomial(n, 2, 3), np.array([1e-7, 0.3, 0.30001, 0.8])
    want = (n * theta * (1 - theta) + (2 - 5 * theta) ** 2) / (n + 5) ** 2
    assert_allclose(
        risk(model, Squared(), bayes_rule(model, Squared()), theta), want, rtol=1e-9
    )


def test_a_bayes_risk_made_of_rare_counts():
    # The predictive is geometric, and every posterior is within 1e4 of 0.
    model = GammaPoisson(1, 1, 1)
    found = bayes_risk(model, ZeroOne(1e4), lambda x: 1e5 * (x >= 600))
    assert_allclose(found, 2.0**-600, rtol=1e-9)
    found = bayes_risk(model, Squared(), lambda x: 1.3**x)
    want = sum((1.3**x - (x + 1) / 2) ** 2 / 2.0 ** (x + 1) for x in range(1000)) + 0.5
    assert_allclose(found, want, rtol=1e-9)
    assert_allclose(regret(model, Squared(), lambda x: 1.3**x), want - 0.5, rtol=1e-9)


def test_crossings_approach_their_limit_law():
    n = 10**9
    want = 0.5 - np.sqrt(5 + np.array([2, -2]) * 5**0.5) / 2 * n**-0.25
    assert_allclose(crossings(n), want, atol=n**-0.75 * 10)


def test_only_the_ratio_of_the_two_costs_matters():
    for k0, k1 in ((1e-3, 1e-15), (1e12, 1), (1e18, 1e6)):
        found = posterior_loss(NormalNormal(1, 2**0.5, 0, 2**0.5), Linear(k0, k1), 7, 0)
        too_low = mpmath.npdf(7) - 7 * mpmath.ncdf(-7)
        assert_allclose(found, float(k0 * too_low + k1 * (7 + too_low)), rtol=1e-9)


def test_the_predictive_is_smooth_where_stirlings_series_takes_over():
    model, x = BetaBinomial(10**4, 1, 300), [18, 19, 20, 21]
    want = [float(Exact(model, k).predictive) for k in x]
    assert_allclose(model.predictive(x), want, rtol=1e-12)


@pytest.mark.parametrize("n", [10**7, 10**9, 10**11])
def test_a_window_beside_a_very_narrow_posterior_keeps_its_digits(n):
    # After n successes the posterior's cdf is t ** (n + 1).
    d, eps = 1 - 2 / n, 0.7 / n
    with mpmath.workdps(50):
        low, high = mpf(d) - eps, mpf(d) + eps
        expected = float(low ** (n + 1) + 1 - high ** (n + 1))
    found = posterior_loss(BetaBinomial(n, 1, 1), ZeroOne(eps), d, n)
    assert_allclose(found, expected, rtol=1e-9)


def test_the_expansion_of_a_beta_cdf_is_right_where_it_takes_over():
    # For whole shapes, a beta cdf is a binomial tail.
    found = BetaBinomial(20_000, 1, 1).posterior(10_000).cdf(0.4896)
    assert_allclose(found, stats.binom.sf(10_000, 20_001, 0.4896), rtol=1e-10)


def test_a_poisson_sum_goes_on_past_a_stretch_with_no_loss():
    def rule(x):
        return 1e7 * ((x == 0) | (x >= 1500))

    found = bayes_risk(GammaPoisson(1, 1, 0.01), ZeroOne(1e6), rule)
    assert_allclose(found, 1 / 101 + (100 / 101) ** 1500, rtol=1e-9)


@pytest.mark.parametrize("x", [0, 10])
def test_a_window_that_reaches_an_end_up_to_rounding_covers_a_spike_there(x):
    d = 0.1 + 0.2 if x == 0 else np.nextafter(0.7, 0) - 1e-16
    found = posterior_loss(BetaBinomial(10, 0.01, 0.01), ZeroOne(0.3), d, x)
    assert_allclose(found, special.betaincc(0.01, 10.01, 0.6), rtol=1e-9)


@pytest.mark.parametrize("eps", [2.5e-9, 3e-9])
def test_a_window_that_overhangs_an_end_of_a_very_narrow_posterior(eps):
    n, d = 10**9, 1 - 1e-9
    found = posterior_loss(BetaBinomial(n, 1, 1), ZeroOne(eps), d, n)
    assert_allclose(found, float((mpf(d) - eps) ** (n + 1)), rtol=1e-9)


@pytest.mark.parametrize(("model", "x"), [POSTERIORS[i] for i in (1, 3, 4, 5, 11)])
def test_quantiles_invert_the_cdf_at_every_level(model, x):
    posterior, levels = model.posterior(x), special.ndtr(np.linspace(-4, 4, 33))
    assert_allclose(posterior.cdf(posterior.ppf(levels)), levels, rtol=1e-10)


def test_an_upper_tail_beside_zero_keeps_its_digits():
    found = BetaBinomial(10, 0.01, 1).posterior(0).sf(1e-18)
    assert_allclose(found, special.betaincc(0.01, 11, 1e-18), rtol=1e-12)


@pytest.mark.parametrize("x", [1, 9])
def test_a_window_wider_than_the_gap_from_mode_to_end(x):
    model, eps = BetaBinomial(10, 1.2, 1.2), 0.2
    exact, d = Exact(model, x), bayes_rule(model, ZeroOne(eps))(x)
    assert_allclose(float(exact.pdf(d - eps) / exact.pdf(d + eps)), 1, rtol=1e-9)


def test_a_tail_is_skipped_only_where_it_underflows():
    posterior = BetaBinomial(10**6, 1, 1).posterior(20_000)
    t = np.array([0.0149, 0.0153, 0.0255, 0.026])
    found = np.r_[posterior.cdf(t[:2]), posterior.sf(t[2:])]
    exact = Exact(BetaBinomial(10**6, 1, 1), 20_000)
    assert_allclose(found, [float(exact.beyond(end)) for end in t], rtol=1e-9)
    assert_array_equal(found > 0, [False, True, True, False])


def test_lower_quantiles_beside_a_huge_second_shape():
    for n, x in ((10**9, 3), (10**12, 40), (10**15, 300), (10**7, 450)):
        posterior, levels = BetaBinomial(n, 1, 1).posterior(x), [1e-9, 0.01, 0.3, 0.45]
        assert_allclose(posterior.cdf(posterior.ppf(levels)), levels, rtol=1e-9)
