"""`Model` with a continuous prior: its posteriors and Bayes rules."""

import mpmath
import numpy as np
import pytest
from numpy import exp, inf, log, pi, sqrt
from numpy.testing import assert_allclose
from problems import no_evidence, unit_normal
from scipy import special, stats

from lib import (
    Absolute,
    BetaBinomial,
    Combined,
    Linear,
    Model,
    Squared,
    ZeroOne,
    bayes_rule,
    posterior_loss,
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


def test_a_spike_that_is_not_quite_a_power_law():
    prior = stats.weibull_min(0.1)
    posterior = Model(prior, no_evidence).posterior(0)
    assert_allclose(posterior.cdf(1e-50), prior.cdf(1e-50), rtol=1e-7)


def test_a_narrow_peak_is_magnified_on_either_side_of_zero():
    model = Model(stats.uniform(-9, 18), lambda t: stats.cauchy(t, 1e-7))
    x = np.array([-7.123, -0.77, 4.321])
    assert_allclose(bayes_rule(model, ZeroOne(1e-7))(x), x, rtol=1e-10)
    assert_allclose(model.predictive(x), 1 / 18, rtol=1e-7)


def test_the_ends_of_a_numerical_posterior_are_its_extreme_quantiles():
    for prior in (stats.cauchy(), stats.beta(0.5, 0.5), stats.gamma(0.1)):
        assert list(Model(prior, no_evidence).posterior(1).ppf([0, 1])) == list(
            prior.support()
        )


def test_a_pole_of_the_density_at_a_node():
    for loc in (0, 1, 0.5):
        found = bayes_rule(
            Model(stats.dweibull(0.9, loc), no_evidence), Combined(Squared())
        )(1)
        assert_allclose(found[1], stats.dweibull(0.9).var(), rtol=1e-7)


@pytest.mark.parametrize("x", [0.1, 0.7, 0.9])
def test_where_there_are_many_peaks_none_is_lost(x):
    # The 32 peaks pair off about π/2, 5π/2 and so on.
    model = Model(stats.uniform(0, 100), lambda t: stats.norm(np.sin(t), 1e-2))
    assert_allclose(bayes_rule(model, Squared())(x), 15.5 * pi, rtol=1e-7)


def test_a_posterior_may_be_level_up_to_either_end_of_the_range():
    model = Model(stats.uniform(), lambda t: stats.uniform(t - 0.5, 1))
    x = np.array([-0.4, -0.02, 0.5, 1.02, 1.3])
    assert_allclose(model.predictive(x), 1 - abs(x - 0.5), rtol=1e-9)
