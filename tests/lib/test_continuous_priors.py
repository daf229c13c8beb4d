"""`Model` with a continuous prior."""

import mpmath
import numpy as np
import pytest
from numpy import exp, inf, log, pi, sqrt
from numpy.testing import assert_allclose
from problems import identity, no_evidence, unit_normal
from scipy import special, stats

from lib import (
    Absolute,
    BetaBinomial,
    Combined,
    Linear,
    Model,
    NormalNormal,
    Squared,
    ZeroOne,
    bayes_risk,
    bayes_rule,
    posterior_loss,
    regret,
    risk,
)


def test_a_distant_posterior():
    found = bayes_rule(Model(stats.norm(), unit_normal), Combined(Squared()))(
        [1e3, 1e5]
    )
    assert_allclose(found, ([500, 5e4], [0.5, 0.5]), rtol=1e-7)
    found = bayes_rule(Model(stats.cauchy(), unit_normal), Combined(Squared()))(
        [1e6, -1e9]
    )
    assert_allclose(found, ([1e6, -1e9], [1, 1]), rtol=1e-7)
    found = bayes_rule(Model(stats.norm(), unit_normal), Combined(ZeroOne(0.5)))(60)
    assert_allclose(found, (30, 2 * special.ndtr(-0.5 * sqrt(2))), rtol=1e-8)
    found = bayes_rule(
        Model(stats.uniform(0, 1), lambda t: stats.norm(t, 1e-3)), Squared()
    )(1.1)
    assert_allclose(found, 1.1 + 1e-3 * stats.truncnorm(-1100, -100).mean(), rtol=1e-8)
    found = bayes_rule(Model(stats.expon(), lambda t: stats.norm(t, 1)), Squared())(
        -100
    )
    assert_allclose(
        found,
        float(
            mpmath.quad(lambda t: t * mpmath.exp(-101 * t - t * t / 2), [0, 0.05, 2])
            / mpmath.quad(lambda t: mpmath.exp(-101 * t - t * t / 2), [0, 0.05, 2])
        ),
        rtol=1e-8,
    )


def test_a_narrow_posterior():
    found = bayes_rule(
        Model(stats.cauchy(), lambda t: stats.norm(t, 1e-8)), Combined(Squared())
    )(3)
    assert_allclose(found, (3, 1e-16), rtol=1e-7)
    found = bayes_rule(
        Model(stats.cauchy(), lambda t: stats.norm(2 * t + 5, 1e-5)),
        Combined(Squared()),
    )(3000)
    assert_allclose(found, (1497.5, 0.25e-10), rtol=1e-7)
    found = bayes_rule(
        Model(stats.norm(1e6, 1e-3), lambda t: stats.norm(t, 1e-3)), Combined(Squared())
    )(1e6)
    assert_allclose(found, (1e6, 0.5e-6), rtol=1e-7)
    found = bayes_rule(
        Model(stats.beta(2, 3), lambda t: stats.binom(10**7, t)), Combined(Squared())
    )([0, 3e6, 1e7])
    assert_allclose(
        found,
        bayes_rule(BetaBinomial(10**7, 2, 3), Combined(Squared()))([0, 3e6, 1e7]),
        rtol=1e-7,
    )
    found = bayes_rule(
        Model(stats.beta(2, 3), lambda t: stats.binom(10**9, t)), Combined(Squared())
    )(3e8)
    assert_allclose(
        found,
        bayes_rule(BetaBinomial(10**9, 2, 3), Combined(Squared()))(3e8),
        rtol=1e-7,
    )
    found = bayes_rule(Model(stats.norm(0, 1e8), unit_normal), Combined(Squared()))(6)
    assert_allclose(found, (6, 1), rtol=1e-8)
    found = bayes_rule(Model(stats.norm(0, 1e-8), unit_normal), Combined(Squared()))(6)[
        1
    ]
    assert_allclose(found, 1e-16, rtol=1e-8)
    found = bayes_rule(
        Model(stats.uniform(-1e6, 2e6), lambda t: stats.laplace(t, 1e-3)),
        Combined(Squared()),
    )(777.7)
    assert_allclose(found, (777.7, 2e-6), rtol=1e-7)


def test_a_narrow_heavy_tailed_likelihood():
    found = bayes_rule(
        Model(stats.cauchy(), lambda t: stats.cauchy(t, 1e-3)), Squared()
    )(1e4)
    assert_allclose(found, 1e4 / 1.001, rtol=1e-7)
    found = bayes_rule(
        Model(stats.cauchy(), lambda t: stats.cauchy(3 * t, 3e-3)), Squared()
    )(3e4)
    assert_allclose(found, 1e4 / 1.001, rtol=1e-7)


def test_a_likelihood_with_several_peaks():
    found = bayes_rule(
        Model(stats.norm(), lambda t: stats.norm(t * t, 1e-3)), Combined(Squared())
    )(9)[1]
    assert_allclose(found, 9, rtol=1e-6)
    found = bayes_rule(
        Model(stats.uniform(0, 10), lambda t: stats.norm(np.sin(t), 1e-3)), Squared()
    )(0.5)
    assert_allclose(found, 1.5 * pi, rtol=1e-7)
    found = bayes_rule(
        Model(stats.uniform(0, 100), lambda t: stats.norm(np.sin(t), 1e-2)), Squared()
    )(0.5)
    assert_allclose(found, 15.5 * pi, rtol=1e-7)
    found = bayes_rule(
        Model(stats.cauchy(), lambda t: stats.norm(abs(t - 1000), 1)), Squared()
    )(990)
    assert_allclose(
        found,
        float(
            mpmath.quad(
                lambda u: (
                    mpmath.npdf(u)
                    * (
                        (10 + u) / (1 + (10 + u) ** 2)
                        + (1990 + u) / (1 + (1990 + u) ** 2)
                    )
                ),
                [-12, -3, 0, 3, 12],
            )
            / mpmath.quad(
                lambda u: (
                    mpmath.npdf(u)
                    * (1 / (1 + (10 + u) ** 2) + 1 / (1 + (1990 + u) ** 2))
                ),
                [-12, -3, 0, 3, 12],
            )
        ),
        rtol=1e-7,
    )


def test_windows_whose_loss_is_tiny():
    found = bayes_rule(Model(stats.norm(), unit_normal), Combined(ZeroOne(10)))(6)
    assert_allclose(found, (3, 2 * special.ndtr(-10 * sqrt(2))), rtol=1e-8)
    found = bayes_rule(Model(stats.norm(), unit_normal), ZeroOne(100))(6)
    assert_allclose(found, 3, rtol=1e-8)


def test_a_posterior_that_is_highest_at_an_end():
    found = posterior_loss(
        Model(stats.expon(scale=2), lambda t: stats.poisson(t / 2)),
        ZeroOne(0.5),
        0.5,
        0,
    )
    assert_allclose(found, exp(-1), rtol=1e-8)
    found = bayes_rule(
        Model(stats.truncate(stats.Normal(), 0), no_evidence), Squared()
    )(1)
    assert_allclose(found, sqrt(2 / pi), rtol=1e-8)


def test_a_support_that_ends_at_theta():
    found = bayes_rule(
        Model(stats.pareto(3), lambda t: stats.uniform(0, t)), Combined(Squared())
    )([0.5, 2, 1e4])
    assert_allclose(
        found, (4 / 3 * np.array([1, 2, 1e4]), 2 / 9 * np.array([1, 4, 1e8])), rtol=1e-8
    )
    found = bayes_rule(
        Model(stats.pareto(3), lambda t: stats.uniform(0, t)), ZeroOne(0.1)
    )([0.5, 2])
    assert_allclose(found, [1.1, 2.1], rtol=1e-8)
    found = bayes_rule(
        Model(stats.pareto(3), lambda t: stats.uniform(0, t)), Absolute()
    )([0.5, 2])
    assert_allclose(found, 2**0.25 * np.array([1, 2]), rtol=1e-8)
    found = bayes_rule(
        Model(stats.norm(), lambda t: stats.uniform(2 * t, 0.01)), Squared()
    )(3.005)
    assert_allclose(found, stats.truncnorm(1.4975, 1.5025).mean(), rtol=1e-8)
    found = bayes_rule(
        Model(stats.uniform(), lambda t: stats.uniform(t - 0.1, 0.2)), ZeroOne(0.3)
    )(0.4)
    assert_allclose(found, 0.4, rtol=1e-8)


def test_bayes_risk_when_the_support_moves():
    found = bayes_risk(
        Model(stats.pareto(3), lambda t: stats.uniform(0, t)),
        Squared(),
        lambda x: 2 * x,
    )
    assert_allclose(found, 1, rtol=1e-8)
    found = bayes_risk(
        Model(stats.uniform(), lambda t: stats.uniform(0, t)),
        Squared(),
        lambda x: 2 * x,
    )
    assert_allclose(found, 1 / 9, rtol=1e-8)
    found = bayes_risk(
        Model(stats.uniform(), lambda t: stats.uniform(t - 0.5, 1)), Squared(), identity
    )
    assert_allclose(found, 1 / 12, rtol=1e-8)
    found = bayes_risk(
        Model(stats.expon(), lambda t: stats.expon(t)), Squared(), identity
    )
    assert_allclose(found, 2, rtol=1e-8)
    found = bayes_risk(
        Model(stats.norm(), lambda t: stats.uniform(t - 0.5, 1)), Absolute(), identity
    )
    assert_allclose(found, 1 / 4, rtol=1e-8)


def test_risk_at_an_end_where_sampling_degenerates():
    found = risk(
        Model(stats.gamma(2), lambda t: stats.uniform(0, t)),
        Squared(),
        lambda x: 2 * x,
        [0, 1, 3],
    )
    assert_allclose(found, [0, 1 / 3, 3], rtol=1e-8, atol=1e-13)
    with pytest.raises(ValueError, match=r"^theta must"):
        risk(
            Model(stats.gamma(2), lambda t: stats.uniform(0, t)),
            Squared(),
            lambda x: 2 * x,
            -1,
        )
    found = risk(
        Model(stats.gamma(2), lambda t: stats.norm(0, t)), Squared(), abs, [0, 1]
    )
    assert_allclose(found, [0, 2 - 2 * sqrt(2 / pi)], rtol=1e-8)
    found = risk(
        Model(stats.beta(2, 3), lambda t: stats.Binomial(n=5, p=t)),
        Squared(),
        lambda x: x / 5,
        [0, 0.3, 1],
    )
    assert_allclose(found, [0, 0.042, 0], rtol=1e-8, atol=1e-13)


def test_risk_of_a_bayes_rule_with_a_kink():
    found = risk(
        Model(stats.pareto(3), lambda t: stats.uniform(0, t)),
        Squared(),
        bayes_rule(Model(stats.pareto(3), lambda t: stats.uniform(0, t)), Squared()),
        1,
    )
    assert_allclose(found, 1 / 9, rtol=1e-8)


def test_scale_families():
    found = bayes_risk(
        Model(stats.gamma(3), lambda t: stats.expon(scale=1 / t)),
        Squared(),
        lambda x: 4 / (1 + x),
    )
    assert_allclose(found, 12 / 5, rtol=1e-8)
    found = bayes_risk(
        Model(stats.invgamma(3), lambda t: stats.norm(0, sqrt(t))),
        Squared(),
        lambda x: x * x,
    )
    assert_allclose(found, 1, rtol=1e-8)
    found = bayes_risk(
        Model(stats.lognorm(2), lambda t: stats.expon(scale=t)), Squared(), identity
    )
    assert_allclose(found, exp(8), rtol=1e-8)
    found = bayes_risk(
        Model(stats.norm(), lambda t: stats.norm(0, exp(t))), Squared(), 0
    )
    assert_allclose(found, 1, rtol=1e-8)


def test_counts_with_a_heavy_predictive_tail():
    found = bayes_risk(
        Model(stats.lognorm(1), lambda t: stats.poisson(t)), Squared(), identity
    )
    assert_allclose(found, exp(0.5), rtol=1e-8)
    found = bayes_risk(
        Model(stats.pareto(2.5), lambda t: stats.poisson(t)), Squared(), identity
    )
    assert_allclose(found, 2.5 / 1.5, rtol=1e-7)
    found = bayes_risk(
        Model(stats.halfcauchy(), lambda t: stats.poisson(t)), Squared(), identity
    )
    assert_allclose(found, inf, rtol=1e-8)
    found = bayes_risk(
        Model(stats.halfcauchy(), lambda t: stats.poisson(t)),
        Squared(weight=lambda t: 1 / t),
        identity,
    )
    assert_allclose(found, 1, rtol=1e-7)
    found = bayes_risk(
        Model(stats.beta(2, 3), lambda t: stats.geom(t)),
        Squared(),
        lambda x: 1.0 * (x == 1),
    )
    assert_allclose(found, 0.2, rtol=1e-7)
    found = bayes_risk(
        Model(stats.beta(0.5, 0.5), lambda t: stats.geom(t)),
        Squared(),
        lambda x: 1.0 * (x == 1),
    )
    assert_allclose(found, 0.125, rtol=1e-7)


def test_counts_too_many_to_sum_one_by_one():
    found = bayes_risk(
        Model(stats.beta(2, 3), lambda t: stats.binom(10**5, t)),
        Squared(),
        lambda x: x / 1e5,
    )
    assert_allclose(found, 0.2e-5, rtol=1e-7)
    found = bayes_risk(
        Model(stats.gamma(1e4), lambda t: stats.poisson(t)), Squared(), identity
    )
    assert_allclose(found, 1e4, rtol=1e-7)


def test_an_infinite_loss_at_an_improbable_count_counts():
    found = risk(
        Model(stats.beta(2, 3), lambda t: stats.binom(5000, t)),
        Combined(Squared()),
        bayes_rule(BetaBinomial(5000, 0, 0), Combined(Squared())),
        [0, 0.3, 1],
    )
    assert_allclose(found, [0, inf, 0], rtol=1e-8, atol=1e-13)


def test_newer_scipy_distributions():
    found = bayes_risk(
        Model(stats.Uniform(a=0, b=1), lambda t: stats.Binomial(n=5, p=t)),
        Squared(),
        lambda x: x / 5,
    )
    assert_allclose(found, 1 / 30, rtol=1e-8)
    found = bayes_risk(
        Model(stats.Normal(), lambda t: stats.Normal(mu=t, sigma=1)),
        Squared(),
        identity,
    )
    assert_allclose(found, 1, rtol=1e-8)
    found = risk(
        Model(stats.Normal(), lambda t: stats.Normal(mu=t, sigma=1)),
        Absolute(),
        identity,
        [0, 3],
    )
    assert_allclose(found, [sqrt(2 / pi)] * 2, rtol=1e-8)
    found = bayes_rule(Model(stats.exp(stats.Normal()), no_evidence), Squared())(1)
    assert_allclose(found, exp(0.5), rtol=1e-8)
    found = bayes_rule(
        Model(stats.make_distribution(stats.gamma)(a=2), no_evidence), Squared()
    )(1)
    assert_allclose(found, 2, rtol=1e-8)
    found = risk(
        Model(
            stats.norm(), lambda t: stats.Mixture([stats.Normal(), stats.Normal(mu=3)])
        ),
        Squared(),
        identity,
        0,
    )
    assert_allclose(found, 5.5, rtol=1e-8)


def test_heavy_tailed_sampling():
    found = risk(Model(stats.norm(), lambda t: stats.cauchy(t)), Squared(), identity, 0)
    assert_allclose(found, inf, rtol=1e-8)
    found = risk(
        Model(stats.norm(), lambda t: stats.cauchy(t)), Absolute(), identity, 0
    )
    assert_allclose(found, inf, rtol=1e-8)
    found = risk(
        Model(stats.norm(), lambda t: stats.cauchy(t)), ZeroOne(1e6), identity, 3
    )
    assert_allclose(found, 2 * stats.cauchy.sf(1e6), rtol=1e-8)
    found = risk(Model(stats.norm(), lambda t: stats.t(2.1, t)), Squared(), identity, 3)
    assert_allclose(found, 21, rtol=1e-8)
    found = risk(
        Model(stats.gamma(2), lambda t: stats.expon(scale=1 / t)),
        Squared(),
        lambda x: 1 / x,
        1,
    )
    assert_allclose(found, inf, rtol=1e-8)
    found = bayes_risk(Model(stats.norm(), lambda t: stats.cauchy(t)), Squared(), 0)
    assert_allclose(found, 1, rtol=1e-7)


def test_other_continuous_sampling():
    found = risk(
        Model(stats.norm(), lambda t: stats.laplace(t)), Squared(), identity, 3
    )
    assert_allclose(found, 2, rtol=1e-8)
    found = risk(
        Model(stats.gamma(2), lambda t: stats.gamma(t)),
        Squared(),
        identity,
        [0.01, 0.5, 100],
    )
    assert_allclose(found, [0.01, 0.5, 100], rtol=1e-8)
    found = risk(
        Model(stats.gamma(2), lambda t: stats.gamma(3, scale=1 / t)),
        Squared(),
        lambda x: 2 / x,
        [1, 1e5],
    )
    assert_allclose(found, [1, 1e10], rtol=1e-8)
    found = risk(
        Model(stats.gamma(2), lambda t: stats.beta(t, 1)),
        Squared(),
        lambda x: -log(x),
        0.5,
    )
    assert_allclose(found, 4 + 1.5**2, rtol=1e-8)
    found = risk(
        Model(stats.gamma(2), lambda t: stats.beta(5, 1, scale=t)),
        Squared(),
        identity,
        3,
    )
    assert_allclose(found, 9 * 2 / 42, rtol=1e-8)
    found = bayes_risk(
        Model(stats.uniform(1, 1), lambda t: stats.beta(t, 1)), Squared(), 1.5
    )
    assert_allclose(found, 1 / 12, rtol=1e-8)


def test_discrete_sampling_without_an_upper_end():
    found = risk(
        Model(stats.gamma(2), lambda t: stats.poisson(t)),
        Squared(),
        identity,
        [0, 1e-9, 1, 1e8],
    )
    assert_allclose(found, [0, 1e-9, 1, 1e8], rtol=1e-7, atol=1e-13)
    found = risk(
        Model(stats.gamma(2), lambda t: stats.zipf(t + 3)),
        Squared(target=lambda t: 0 * t),
        identity,
        [0, 1],
    )
    assert_allclose(found, [inf, special.zeta(2) / special.zeta(4)], rtol=1e-7)
    found = risk(
        Model(stats.beta(2, 2), lambda t: stats.nbinom(3, t)),
        Squared(target=lambda t: 3 * (1 - t) / t),
        identity,
        [0.01, 0.5, 1],
    )
    assert_allclose(found, [3 * 0.99e4, 6, 0], rtol=1e-8, atol=1e-13)
    found = risk(
        Model(stats.norm(), lambda t: stats.poisson(3, loc=t)),
        Squared(),
        lambda x: x - 3,
        [0, 0.3],
    )
    assert_allclose(found, [3, 3], rtol=1e-8)


def test_a_binomial_tail_keeps_its_digits():
    found = risk(
        Model(stats.beta(2, 2), lambda t: stats.binom(3000, t)),
        ZeroOne(0.15),
        lambda x: x / 3000,
        0.5,
    )
    assert_allclose(found, 1.0168160146431269e-61, rtol=1e-8)


def test_a_heavy_tailed_prior():
    found = bayes_risk(Model(stats.cauchy(), unit_normal), Absolute(), 0)
    assert_allclose(found, inf, rtol=1e-8)
    found = bayes_risk(Model(stats.cauchy(), unit_normal), ZeroOne(1), 0)
    assert_allclose(found, 0.5, rtol=1e-8)
    found = bayes_risk(Model(stats.cauchy(), unit_normal), ZeroOne(1), identity)
    assert_allclose(found, 2 * special.ndtr(-1), rtol=1e-8)
    found = bayes_risk(Model(stats.t(2.5), unit_normal), Squared(), 0)
    assert_allclose(found, 5, rtol=1e-7)
    found = bayes_risk(Model(stats.t(2), unit_normal), Squared(), 0)
    assert_allclose(found, inf, rtol=1e-8)
    found = bayes_risk(Model(stats.t(0.5), unit_normal), Squared(), identity)
    assert_allclose(found, 1, rtol=1e-7)
    found = bayes_risk(Model(stats.cauchy(0, 1000), unit_normal), Squared(), identity)
    assert_allclose(found, 1, rtol=1e-7)
    found = regret(Model(stats.cauchy(), unit_normal), Squared(), 0)
    assert_allclose(found, inf, rtol=1e-8)


def test_a_posterior_without_moments():
    with pytest.raises(ValueError, match=r"every decision has infinite"):
        bayes_rule(Model(stats.cauchy(), no_evidence), Squared())(1)
    with pytest.raises(ValueError, match=r"every decision has infinite"):
        bayes_rule(Model(stats.cauchy(), no_evidence), Absolute())(1)
    with pytest.raises(ValueError, match=r"every decision has infinite"):
        bayes_rule(Model(stats.t(2), no_evidence), Squared())(1)
    found = bayes_rule(Model(stats.cauchy(3), no_evidence), ZeroOne(1))(1)
    assert_allclose(found, 3, rtol=1e-8)
    with pytest.raises(ValueError, match=r"undefined"):
        Model(stats.cauchy(3), no_evidence).posterior(1).mean()
    found = Model(stats.halfcauchy(), no_evidence).posterior(1).mean()
    assert_allclose(found, inf, rtol=1e-8)
    found = Model(stats.t(2), no_evidence).posterior(1).var()
    assert_allclose(found, inf, rtol=1e-8)


def test_regret_is_undefined_if_the_bayes_risk_is_infinite():
    with pytest.raises(ValueError, match=r"undefined"):
        regret(Model(stats.cauchy(), lambda t: stats.cauchy(t)), Squared(), identity)


def test_edge_spikes():
    found = bayes_rule(Model(stats.beta(0.5, 0.5), no_evidence), Combined(Squared()))(1)
    assert_allclose(found, (0.5, 0.125), rtol=1e-8)
    found = bayes_rule(Model(stats.beta(0.3, 0.2), no_evidence), ZeroOne(0.1))(1)
    assert_allclose(found, 0.9, rtol=1e-8)
    found = bayes_rule(
        Model(stats.gamma(0.001, scale=1000), lambda t: stats.poisson(t)), Squared()
    )([0, 3])
    assert_allclose(found, np.array([0.001, 3.001]) / 1.001, rtol=1e-7)
    found = bayes_rule(
        Model(stats.beta(0.01, 0.01), lambda t: stats.binom(5, t)), Squared()
    )([0, 3, 5])
    assert_allclose(found, np.array([0.01, 3.01, 5.01]) / 5.02, rtol=1e-7)
    found = bayes_rule(Model(stats.arcsine(-1, 2), no_evidence), Combined(Absolute()))(
        1
    )[1]
    assert_allclose(found, 2 / pi, rtol=1e-8)
    found = bayes_risk(
        Model(stats.beta(0.5, 0.5), lambda t: stats.norm(t, 0.01)), Squared(), identity
    )
    assert_allclose(found, 1e-4, rtol=1e-8)


def test_a_spike_inside_the_range():
    found = bayes_rule(Model(stats.dgamma(0.5), no_evidence), Combined(Squared()))(1)
    assert_allclose(found, (0, 0.75), rtol=1e-8, atol=1e-13)


def test_ties_take_the_smallest_median_and_the_central_window():
    found = bayes_rule(Model(stats.uniform(), no_evidence), ZeroOne(0.1))(1)
    assert_allclose(found, 0.5, rtol=1e-8)
    found = bayes_rule(
        Model(stats.rv_histogram(([1, 0, 3, 1, 0, 5], np.arange(7.0))), no_evidence),
        Absolute(),
    )(1)
    assert_allclose(found, 4, rtol=1e-8)
    found = bayes_rule(
        Model(
            stats.Mixture([stats.Uniform(a=0, b=1), stats.Uniform(a=5, b=6)]),
            no_evidence,
        ),
        Absolute(),
    )(1)
    assert_allclose(found, 1, rtol=1e-8)
    found = bayes_rule(Model(stats.trapezoid(0.2, 0.7), no_evidence), ZeroOne(0.1))(1)
    assert_allclose(found, 0.45, rtol=1e-8)


def test_a_prior_spread_over_many_decades():
    found = bayes_rule(Model(stats.loguniform(1e-10, 1e10), no_evidence), Absolute())(1)
    assert_allclose(found, 1, rtol=1e-7)
    found = bayes_rule(Model(stats.weibull_min(0.3), no_evidence), Squared())(1)
    assert_allclose(found, special.gamma(1 + 1 / 0.3), rtol=1e-8)
    found = bayes_rule(Model(stats.lognorm(5), no_evidence), Combined(Squared()))(1)
    assert_allclose(found, stats.lognorm(5).stats(), rtol=1e-7)


def test_a_histogram():
    found = bayes_rule(
        Model(stats.rv_histogram(([1, 0, 3, 1, 0, 5], np.arange(7.0))), no_evidence),
        Squared(),
    )(1)
    assert_allclose(found, (0.5 + 7.5 + 3.5 + 27.5) / 10, rtol=1e-8)


def test_a_mixture_with_a_narrow_or_distant_component():
    found = bayes_rule(
        Model(
            stats.Mixture(
                [stats.Normal(), stats.Normal(mu=1e3, sigma=1e-4)],
                weights=[0.999, 0.001],
            ),
            no_evidence,
        ),
        Squared(),
    )(1)
    assert_allclose(found, 1, rtol=1e-8)
    found = bayes_rule(
        Model(
            stats.Mixture(
                [stats.Normal(), stats.Normal(mu=0.3, sigma=1e-6)],
                weights=[0.999, 0.001],
            ),
            no_evidence,
        ),
        ZeroOne(1e-5),
    )(1)
    assert_allclose(found, 0.3, rtol=1e-4)
    found = bayes_risk(
        Model(
            stats.Mixture([stats.Normal(), stats.Normal(mu=1e3, sigma=1e-2)]),
            unit_normal,
        ),
        Squared(),
        identity,
    )
    assert_allclose(found, 1, rtol=1e-8)


def test_skewed_and_truncated_priors():
    found = bayes_rule(Model(stats.gumbel_r(), no_evidence), Combined(Squared()))(1)
    assert_allclose(found, stats.gumbel_r().stats(), rtol=1e-8)
    found = bayes_rule(Model(stats.skewnorm(5), no_evidence), Combined(Squared()))(1)
    assert_allclose(found, stats.skewnorm(5).stats(), rtol=1e-8)
    found = bayes_rule(Model(stats.truncnorm(5, 7), no_evidence), Combined(Squared()))(
        1
    )
    assert_allclose(found, stats.truncnorm(5, 7).stats(), rtol=1e-8)
    found = bayes_rule(Model(stats.norm, no_evidence), Combined(Squared()))(1)[1]
    assert_allclose(found, 1, rtol=1e-8)


def test_a_rule_that_only_brushes_the_posterior():
    found = bayes_risk(Model(stats.norm(0, 1e3), unit_normal), ZeroOne(0.5), 333.3)
    assert_allclose(found, special.ndtr(0.3328) + special.ndtr(-0.3338), rtol=1e-8)


def test_a_sharp_edge_in_the_predictive():
    found = bayes_risk(
        Model(stats.uniform(), lambda t: stats.norm(t, 1e-5)), Squared(), identity
    )
    assert_allclose(found, 1e-10, rtol=1e-8)


def test_sampling_that_ignores_theta():
    found = bayes_rule(
        Model(stats.norm(), lambda t: stats.norm(0, 1)), Combined(Squared())
    )(2)
    assert_allclose(found, (0, 1), rtol=1e-8, atol=1e-13)
    found = risk(
        Model(stats.norm(), lambda t: stats.norm(0, 1)), Squared(), identity, [0, 1]
    )
    assert_allclose(found, [1, 2], rtol=1e-8)


def test_sampling_through_a_link():
    found = risk(
        Model(stats.norm(), lambda t: stats.bernoulli(special.expit(t))),
        Squared(),
        identity,
        0,
    )
    assert_allclose(found, 0.5, rtol=1e-8)
    found = bayes_risk(
        Model(stats.norm(), lambda t: stats.binom(5, special.expit(t))), Squared(), 0
    )
    assert_allclose(found, 1, rtol=1e-8)


def test_a_density_that_does_not_integrate_to_one_is_refused():
    with pytest.raises(ValueError, match=r"convergence is not established"):
        bayes_rule(Model(stats.vonmises(2), no_evidence), Squared())(1)


def test_an_impossible_x_is_refused():
    with pytest.raises(ValueError, match=r"^x must"):
        bayes_rule(Model(stats.uniform(), lambda t: stats.uniform(0, t)), Squared())(2)
    with pytest.raises(ValueError, match=r"^x must"):
        bayes_rule(Model(stats.beta(2, 3), lambda t: stats.binom(5, t)), Squared())(2.5)
    with pytest.raises(ValueError, match=r"^x must"):
        bayes_rule(Model(stats.beta(2, 3), lambda t: stats.binom(5, t)), Squared())(6)


def test_the_predictive():
    found = Model(stats.norm(), unit_normal).predictive([0, 40])
    assert_allclose(found, stats.norm(0, sqrt(2)).pdf([0, 40]), rtol=1e-8)
    found = Model(stats.beta(2, 3), lambda t: stats.binom(5, t)).predictive([2, 7])
    assert_allclose(found, [stats.betabinom(5, 2, 3).pmf(2), 0], rtol=1e-8)


def test_an_infinite_loss_at_an_end_of_a_long_range_counts():
    n = 200_000
    model = Model(stats.uniform(), lambda t: stats.binom(n, t))
    for end in (0, n):
        found = risk(
            model,
            Squared(),
            lambda x, end=end: np.where(x == end, inf, x / n),
            [0.3, 1 - end / n],
        )
        assert_allclose(found, [inf, 0])


def test_a_risk_curve_agrees_with_its_points():
    # A long curve interpolates the Bayes rule, which here has a kink at x = 1.
    model = Model(stats.pareto(6), lambda t: stats.uniform(0, t))
    theta, loss = np.linspace(1, 3, 40), Combined(Squared())

    def by_hand(x):
        least = np.maximum(x, 1)
        return 7 / 6 * least, 7 / 180 * least**2

    found = risk(model, loss, bayes_rule(model, loss), theta)
    assert_allclose(found, risk(model, loss, by_hand, theta), rtol=1e-8)


def test_a_risk_curve_across_a_gap_in_the_sample_space():
    model = Model(stats.randint(1, 30), lambda t: stats.uniform(t, 0.5))
    found = risk(model, Squared(), bayes_rule(model, Squared()), np.arange(1, 30))
    assert_allclose(found, 0, atol=1e-20)


def test_a_tie_in_the_upper_tail_takes_the_smallest_fractile():
    parts = [stats.Uniform(a=0, b=1), stats.Uniform(a=5, b=6)]
    model = Model(stats.Mixture(parts, weights=[0.75, 0.25]), no_evidence)
    assert_allclose(bayes_rule(model, Linear(3, 1))(1), 1, rtol=1e-8)


def test_a_window_far_narrower_than_the_posterior_finds_the_mode():
    model = Model(stats.gamma(4), no_evidence)
    for eps in (1e-12, 1e-20):
        assert_allclose(bayes_rule(model, ZeroOne(eps))(1), 3, rtol=1e-8)


def test_the_cdf_follows_a_spike_beyond_the_last_panel():
    prior = stats.beta(0.05, 2)
    posterior = Model(prior, no_evidence).posterior(1)
    assert_allclose(posterior.cdf(1e-200), prior.cdf(1e-200), rtol=1e-8)


def test_a_weighted_fractile_follows_a_spike_beyond_the_last_panel():
    model = Model(stats.beta(0.02, 1), no_evidence)
    loss = Linear(1, 99, weight=lambda t: 5 + 0 * t)
    assert_allclose(bayes_rule(model, loss)(1), 1e-100, rtol=1e-7)


def test_each_posterior_of_a_batch_has_its_own_spike_or_none():
    model = Model(stats.beta(0.02, 1), stats.bernoulli)
    want = special.betaincinv([0.02, 1.02], [2, 1], 0.01)
    assert_allclose(bayes_rule(model, Linear(1, 99))([0, 1]), want, rtol=1e-7)
    found = model.posterior(0).cdf([-1, 0, 1e-200, 0.5])
    assert_allclose(found, stats.beta(0.02, 2).cdf([-1, 0, 1e-200, 0.5]), rtol=1e-8)


@pytest.mark.parametrize("side", [1, -1])
def test_a_posterior_may_hug_either_end_of_the_prior(side):
    model = Model(stats.uniform(min(side, 0), 1), lambda t: stats.norm(t, 1e-16))
    found = bayes_rule(model, Squared())(side * np.array([0, 3e-14]))
    assert_allclose(side * found, [1e-16 * sqrt(2 / pi), 3e-14], rtol=1e-8)


def test_a_likelihood_is_found_on_any_rung_of_the_ladder():
    model = Model(stats.halfcauchy(), lambda t: stats.norm(log(t), 0.01))
    x = np.linspace(-75, 75, 30)
    found = bayes_rule(model, Squared(target=log))(x)
    assert_allclose(found, x - 1e-4 * np.tanh(x), rtol=1e-8)


def test_sampling_that_does_not_close_in_at_an_end_is_refused_there():
    model = Model(stats.expon(), lambda t: stats.norm(1e-3, np.where(t > 0, 1e-12, -1)))
    with pytest.raises(ValueError, match=r"^theta must"):
        risk(model, Squared(), identity, 0)
    model = Model(stats.expon(), lambda t: stats.norm(1e-3, t))
    assert_allclose(risk(model, Squared(), identity, 0), 1e-6)


@pytest.mark.parametrize(("low", "size"), [(1e-3, 1e-3), (-7e5, 1e6)])
def test_the_range_of_x_may_end_anywhere(low, size):
    model = Model(stats.uniform(1, 1), lambda t: stats.beta(t, 1, low, size))
    loss = Squared(target=lambda t: 0 * t)
    found = bayes_risk(model, loss, lambda x: (x - low) / size)
    assert_allclose(found, 1 - 2 * log(4 / 3), rtol=1e-7)


@pytest.mark.parametrize("weight", [None, lambda t: 1 + 0 * t])
@pytest.mark.parametrize(
    "model", [NormalNormal(1, 1, 0, 1), Model(stats.norm(), unit_normal)]
)
def test_a_small_regret_with_a_jump_is_accurate_beside_itself(model, weight):
    found = regret(model, Squared(weight=weight), lambda x: x / 2 + 1e-4 * (x > 0.777))
    assert_allclose(found, 1e-8 * special.ndtr(-0.777 / sqrt(2)), rtol=1e-7)
    assert regret(model, Squared(weight=weight), lambda x: x / 2) < 1e-18


def test_a_long_sum_is_exact_where_its_parts_join():
    model = Model(stats.uniform(), lambda t: stats.binom(5000, t))
    found = bayes_risk(model, Squared(), lambda x: x / 5000)
    assert_allclose(found, 1 / 30_000, rtol=1e-9)


@pytest.mark.parametrize("shape", [0.05, 1, 9])
def test_the_cdf_and_quantiles_are_right_all_the_way_to_an_end_at_zero(shape):
    prior = stats.gamma(shape, scale=7)
    posterior, t = Model(prior, no_evidence).posterior(1), np.logspace(-140, 0, 15) / 3
    levels = prior.cdf(t)
    assert_allclose(posterior.cdf(t), levels, rtol=1e-7, atol=1e-300)
    some = levels > 1e-290
    assert_allclose(posterior.ppf(levels[some]), t[some], rtol=1e-7)


def test_a_laplace_density_is_followed_past_scipys_underflow():
    model = Model(stats.laplace(3, 0.1), unit_normal)
    assert_allclose(bayes_rule(model, Squared())([80, -1e4]), [70, -9990], rtol=1e-9)
    assert_allclose(model.predictive(70), 5 * exp(50 - 670), rtol=1e-8)
    model = Model(stats.norm(), lambda t: stats.laplace(t, 0.1))
    assert_allclose(bayes_rule(model, Squared())(100), 10, rtol=1e-9)


@pytest.mark.parametrize("x", [80, 100, -100])
def test_a_posterior_that_scipys_underflow_cuts_short_is_refused(x):
    for model in (
        Model(stats.hypsecant(0, 0.1), unit_normal),
        Model(stats.norm(), lambda t: stats.hypsecant(t, 0.1)),
    ):
        assert np.isfinite(model.posterior(x / 2).mean())
        with pytest.raises(ValueError, match=f"at x = {x} .* underflows"):
            bayes_rule(model, Squared())([0, x])


def test_a_true_edge_of_an_improbable_posterior_is_no_underflow():
    model = Model(stats.norm(), lambda t: stats.uniform(t, 1))
    assert_allclose(model.posterior(38).mean(), stats.truncnorm(37, 38).mean())


@pytest.mark.parametrize("end", [0, 3000])
def test_a_bayes_risk_sees_an_infinite_loss_at_an_improbable_end(end):
    model = Model(stats.uniform(0.4, 0.2), lambda t: stats.binom(3000, t))
    assert bayes_risk(model, Squared(), lambda x: 1 / (x - end)) == inf


def test_a_spike_that_is_not_quite_a_power_law():
    prior = stats.weibull_min(0.1)
    posterior = Model(prior, no_evidence).posterior(0)
    assert_allclose(posterior.cdf(1e-50), prior.cdf(1e-50), rtol=1e-7)


def test_sampling_that_closes_in_on_zero_gives_exactly_zero():
    model = Model(stats.expon(), lambda t: stats.expon(scale=t))
    assert risk(model, Squared(), lambda x: x > 0, 0) == 0
