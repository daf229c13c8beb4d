"""`Model` with a continuous prior: risk, Bayes risk and regret."""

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
    Model,
    NormalNormal,
    Squared,
    ZeroOne,
    bayes_risk,
    bayes_rule,
    regret,
    risk,
)

pytestmark = pytest.mark.slow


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


@pytest.mark.parametrize("end", [0, 3000])
def test_a_bayes_risk_sees_an_infinite_loss_at_an_improbable_end(end):
    model = Model(stats.uniform(0.4, 0.2), lambda t: stats.binom(3000, t))
    assert bayes_risk(model, Squared(), lambda x: 1 / (x - end)) == inf


def test_sampling_that_closes_in_on_zero_gives_exactly_zero():
    model = Model(stats.expon(), lambda t: stats.expon(scale=t))
    assert risk(model, Squared(), lambda x: x > 0, 0) == 0


def test_a_rule_that_is_nan_is_not_scored_as_a_hit_or_a_miss():
    model = Model(stats.norm(), unit_normal)
    with pytest.raises(ValueError, match=r"rule at x = .* not nan"):
        bayes_risk(model, ZeroOne(1), lambda x: np.where(x > 1, np.nan, x))
