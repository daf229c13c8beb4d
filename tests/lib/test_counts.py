"""Sums over binomial and Poisson counts."""

import tracemalloc

import numpy as np
import pytest
from numpy import exp, inf, pi, sqrt
from numpy.testing import assert_allclose
from problems import identity
from scipy import special, stats

from lib import (
    Absolute,
    BetaBinomial,
    Combined,
    GammaPoisson,
    Squared,
    ZeroOne,
    bayes_risk,
    bayes_rule,
    crossings,
    regret,
    risk,
)


def test_vague_and_strong_gamma_priors():
    found = bayes_risk(GammaPoisson(10, 0.001, 0.001), Squared(), lambda x: x / 10)
    assert_allclose(found, 0.1, rtol=1e-9)
    found = bayes_risk(GammaPoisson(10**5, 3, 2), Squared(), lambda x: x / 1e5)
    assert_allclose(found, 1.5e-5, rtol=1e-9)
    found = bayes_risk(GammaPoisson(1, 1e12, 1e12), Squared(), identity)
    assert_allclose(found, 1, rtol=1e-9)


def test_a_divergent_sum_is_infinite():
    found = bayes_risk(GammaPoisson(1, 1, 1), Squared(), lambda x: 2.0**x)
    assert_allclose(found, inf, rtol=1e-9)
    found = bayes_risk(GammaPoisson(1, 1, 1), Squared(), lambda x: 2.0 ** (x / 2))
    assert_allclose(found, inf, rtol=1e-9)
    found = risk(GammaPoisson(1, 1, 1), Squared(), lambda x: special.factorial(x), 2)
    assert_allclose(found, inf, rtol=1e-9)


def test_poisson_risk_at_huge_n():
    found = risk(
        GammaPoisson(10**7, 1, 1), Squared(), lambda x: x / 1e7, np.linspace(0, 10, 101)
    )
    assert_allclose(found, np.linspace(0, 10, 101) / 1e7, rtol=1e-9)


def test_overflow_at_an_improbable_count_is_not_divergence():
    found = risk(
        GammaPoisson(1, 1, 1),
        Squared(target=lambda t: exp(-3 * t)),
        lambda x: (-2.0) ** x,
        [1, 50],
    )
    assert_allclose(
        found, exp(3 * np.array([1, 50])) - exp(-6 * np.array([1, 50])), rtol=1e-9
    )


def test_an_infinite_loss_at_an_improbable_count_counts():
    found = risk(
        GammaPoisson(1, 1, 1), Combined(Squared()), lambda x: (x, x), [0, 3000]
    )
    assert_allclose(found, [0, inf], rtol=1e-9)
    found = risk(
        BetaBinomial(10**7, 0, 0),
        Combined(Squared()),
        bayes_rule(BetaBinomial(10**7, 0, 0), Combined(Squared())),
        np.linspace(0, 1, 501),
    )[[0, 1, 250]]
    assert_allclose(found, [0, inf, inf], rtol=1e-9)


def test_tail_probabilities_keep_their_digits():
    found = risk(GammaPoisson(1, 1, 1), ZeroOne(150), identity, [1, 1e-300])
    assert_allclose(found, [special.gammainc(152, 1), 0], rtol=1e-9)
    found = risk(BetaBinomial(10**7, 1, 1), ZeroOne(0.0058), lambda x: x / 1e7, 0.5)
    assert_allclose(found, 2 * stats.binom.cdf(5e6 - 58001, 1e7, 0.5), rtol=1e-9)


def test_theta_next_to_an_end():
    found = risk(
        BetaBinomial(10, 1, 1), Squared(), lambda x: x / 10, [1e-300, 1e-20, 1 - 1e-16]
    )
    assert_allclose(found, [1e-301, 1e-21, (1 - (1 - 1e-16)) / 10], rtol=1e-9)


def test_ten_million_trials():
    found = risk(
        BetaBinomial(10**7, 1, 1),
        lambda t, d: (t - d) ** 2,
        lambda x: x / 1e7,
        [0.1, 0.5],
    )
    assert_allclose(found, [0.09e-7, 0.25e-7], rtol=1e-9)
    found = bayes_risk(BetaBinomial(10**7, 2, 3), Squared(), lambda x: x / 1e7)
    assert_allclose(found, 0.2e-7, rtol=1e-9)
    found = bayes_risk(BetaBinomial(10**6, 2, 3), Absolute(), 0.4)
    assert_allclose(
        found, stats.beta(2, 3).expect(lambda t: abs(t - 0.4), points=[0.4]), rtol=1e-9
    )


def test_tiny_and_huge_beta_shapes():
    found = bayes_risk(BetaBinomial(100, 1e-9, 1e-9), Squared(), lambda x: x / 100)
    assert_allclose(found, 1e-18 / (2e-9 * (1 + 2e-9)) / 100, rtol=1e-9)
    found = bayes_risk(BetaBinomial(10**4, 1e-9, 1e-9), Squared(), lambda x: x / 1e4)
    assert_allclose(found, 1e-18 / (2e-9 * (1 + 2e-9)) / 1e4, rtol=1e-9)
    found = bayes_risk(BetaBinomial(100, 1e15, 3e15), Absolute(), 0.25)
    assert_allclose(found, sqrt(2 / pi * 3 / 16 / 4e15), rtol=1e-9)
    found = bayes_risk(BetaBinomial(100, 1e200, 1e200), Squared(), lambda x: x / 100)
    assert_allclose(found, 0.0025, rtol=1e-9)


def test_a_sum_that_is_too_long_is_refused_at_once():
    with pytest.raises(ValueError, match=r"^n \* theta must"):
        risk(BetaBinomial(10**13, 1, 1), Squared(), lambda x: x / 1e13, 0.5)
    with pytest.raises(ValueError, match=r"^n must"):
        bayes_risk(BetaBinomial(10**10, 1, 1), Squared(), 0.5)
    with pytest.raises(ValueError, match=r"^n must"):
        crossings(10**10)


def test_what_needs_no_sum_has_no_limit():
    found = bayes_rule(BetaBinomial(10**30, 1, 1), Squared())(5e29)
    assert_allclose(found, 0.5, rtol=1e-9)
    found = bayes_rule(BetaBinomial(10**18, 1, 1), Absolute())(3e17)
    assert_allclose(found, 0.3, rtol=1e-9)
    found = bayes_rule(BetaBinomial(10**18, 1, 1), Combined(Absolute()))(3e17)
    assert_allclose(found, (0.3, sqrt(2 / pi * 0.21e-18)), rtol=1e-9)
    found = bayes_rule(GammaPoisson(1, 1, 1), Combined(Absolute()))(1e15)
    assert_allclose(found, (5e14, sqrt(2 / pi * 1e15) / 2), rtol=1e-9)


@pytest.mark.parametrize("n", [1025, 15_000, 15_001, 40_000])
@pytest.mark.parametrize(("alpha", "beta"), [(1e-9, 0.3), (2, 1e-9), (1e9, 5)])
def test_a_long_sum_has_every_count_once(n, alpha, beta):
    found = bayes_risk(BetaBinomial(n, alpha, beta), Squared(), 0)
    total = alpha + beta
    assert_allclose(found, alpha / total * (alpha + 1) / (total + 1), rtol=1e-11)


def test_a_regret_with_an_infinite_line_keeps_its_other_line():
    model = BetaBinomial(3000, 900, 900)
    assert regret(model, Squared(), lambda x: np.where(x == 0, inf, 0.5)) == inf


def test_a_wide_poisson_risk_curve_takes_bounded_memory():
    theta = np.linspace(50, 100, 40)
    tracemalloc.start()
    found = risk(GammaPoisson(10**6, 1, 1), Squared(), lambda x: x / 1e6, theta)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_allclose(found, theta / 1e6, rtol=1e-9)
    assert peak < 2e8


def test_a_poisson_sum_that_would_pass_the_limit_is_refused_before_it_starts():
    def rule(x):
        raise AssertionError("the sum began")

    with pytest.raises(ValueError, match="n / rate must"):
        bayes_risk(GammaPoisson(1e5, 9e3, 1), Squared(), rule)


@pytest.mark.parametrize("mean", [3000, 4500, 6000, 20_000])
def test_a_curve_may_skip_the_counts_between_its_points(mean):
    n = 10**7
    theta = np.array([10, mean, 3e6]) / n
    found = risk(BetaBinomial(n, 1, 1), Squared(), lambda x: x / n, theta)
    assert_allclose(found, theta * (1 - theta) / n, rtol=1e-9)
