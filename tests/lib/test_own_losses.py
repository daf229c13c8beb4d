"""A reader's own loss function, minimised by search."""

import numpy as np
import pytest
from numpy import exp, log, sqrt
from numpy.testing import assert_allclose
from problems import identity, no_evidence, unit_normal
from scipy import optimize, special, stats

from lib import (
    BetaBinomial,
    Combined,
    GammaPoisson,
    Model,
    NormalNormal,
    ZeroOne,
    bayes_risk,
    bayes_rule,
    decide,
    posterior_loss,
    regret,
    risk,
)


def test_a_kink_at_the_truth():
    found = bayes_rule(BetaBinomial(20, 2, 3), lambda t, d: abs(t - d))(6)
    assert_allclose(found, 0.3151319915213866, rtol=1e-7)
    found = bayes_rule(GammaPoisson(1, 1, 1), lambda t, d: abs(log(t) - d))(1e6)
    assert_allclose(found, log(special.gammaincinv(1e6 + 1, 0.5) / 2), rtol=1e-7)


def test_a_loss_is_never_handed_nan():
    def fussy(theta, d):
        assert not np.isnan(theta + d).any()
        return (theta - d) ** 2

    rule = bayes_rule(BetaBinomial(10, 2, 3), fussy)
    assert_allclose(rule([0, 4]), [2 / 15, 6 / 15], rtol=1e-6)


def test_a_jump_in_the_loss():
    found = bayes_rule(BetaBinomial(20, 2, 3), lambda t, d: abs(t - d) > 0.05)(6)
    assert_allclose(found, 0.30589077440225304, rtol=1e-6)
    found = bayes_rule(BetaBinomial(20, 2, 3), lambda t, d: abs(t - d) > 0.001)(6)
    assert_allclose(
        found, bayes_rule(BetaBinomial(20, 2, 3), ZeroOne(0.001))(6), rtol=1e-6
    )
    found = bayes_rule(GammaPoisson(1, 1, 1), lambda t, d: abs(log(t) - d) > 0.3)(4)
    assert_allclose(found, log(5 * 0.3 / np.sinh(0.3) / 2), rtol=1e-6)
    found = bayes_rule(BetaBinomial(20, 2, 3), lambda t, d: abs(100 * t - d) > 5)(6)
    assert_allclose(found, 30.589077440225304, rtol=1e-6)


def test_decisions_on_another_scale():
    found = bayes_rule(
        BetaBinomial(20, 2, 3), lambda t, d: (special.logit(t) - d) ** 2
    )(6)
    assert_allclose(found, special.digamma(8) - special.digamma(17), rtol=1e-7)
    found = bayes_rule(BetaBinomial(20, 2, 3), lambda t, d: (1e6 * t - d) ** 2)(6)
    assert_allclose(found, 0.32e6, rtol=1e-7)
    found = bayes_rule(BetaBinomial(20, 2, 3), lambda t, d: (1e-6 * t - d) ** 2)(6)
    assert_allclose(found, 0.32e-6, rtol=1e-7)
    found = bayes_rule(GammaPoisson(1, 1, 1), lambda t, d: (log(t) - log(d)) ** 2)(1e6)
    assert_allclose(found, exp(special.digamma(1e6 + 1)) / 2, rtol=1e-7)


def test_a_constant_added_to_the_loss_changes_nothing():
    found = bayes_rule(BetaBinomial(20, 2, 3), lambda t, d: (t - d) ** 2 + 1000)(6)
    assert_allclose(found, 0.32, rtol=1e-6)
    found = bayes_rule(BetaBinomial(20, 2, 3), lambda t, d: (t - d) ** 2 - 1)(6)
    assert_allclose(found, 0.32, rtol=1e-6)


def test_a_loss_that_is_nan_at_forbidden_decisions():
    found = bayes_rule(
        BetaBinomial(20, 2, 3), lambda t, d: -t * log(d) - (1 - t) * log(1 - d)
    )([0, 6, 20])
    assert_allclose(found, [2 / 25, 0.32, 22 / 25], rtol=1e-7)
    found = bayes_rule(
        BetaBinomial(20, 2, 3),
        lambda t, d: t * log(t / d) + (1 - t) * log((1 - t) / (1 - d)),
    )([0, 6, 20])
    assert_allclose(found, [2 / 25, 0.32, 22 / 25], rtol=1e-7)
    found = bayes_rule(GammaPoisson(5, 3, 2), lambda t, d: d / t - log(d / t) - 1)(9)
    assert_allclose(found, 11 / 7, rtol=1e-7)
    found = bayes_rule(
        BetaBinomial(20, 1, 1),
        lambda t, d: (np.arcsin(sqrt(t)) - np.arcsin(sqrt(d))) ** 2,
    )(10)
    assert_allclose(found, 0.5, rtol=1e-7)


def test_linex_loss():
    found = bayes_rule(
        GammaPoisson(5, 3, 2), lambda t, d: exp(2 * (t - d)) - 2 * (t - d) - 1
    )(9)
    assert_allclose(found, -6 * log(1 - 2 / 7), rtol=1e-7)
    found = bayes_rule(
        NormalNormal(1, 1, 0, 1), lambda t, d: exp(3 * (d - t)) - 3 * (d - t) - 1
    )([0, 10, 1e4])
    assert_allclose(found, np.array([0, 5, 5e3]) - 0.75, rtol=1e-7)


def test_relative_errors():
    found = bayes_rule(
        BetaBinomial(20, 1, 1), lambda t, d: (t - d) ** 2 / (t * (1 - t))
    )([0, 6, 20])
    assert_allclose(found, [0, 0.3, 1], rtol=1e-7, atol=1e-13)
    found = bayes_rule(BetaBinomial(20, 1, 1), lambda t, d: (d / t - 1) ** 2)(6)
    assert_allclose(found, 5 / 20, rtol=1e-7)
    found = bayes_rule(BetaBinomial(20, 1, 1), lambda t, d: (t / d - 1) ** 2)(6)
    assert_allclose(found, 8 / 23, rtol=1e-7)


def test_robust_losses():
    found = bayes_rule(
        BetaBinomial(20, 1, 1),
        lambda t, d: np.where(
            abs(t - d) < 0.05, (t - d) ** 2 / 2, 0.05 * (abs(t - d) - 0.025)
        ),
    )(10)
    assert_allclose(found, 0.5, rtol=1e-7)
    found = bayes_rule(
        BetaBinomial(20, 1, 1), lambda t, d: np.minimum(abs(t - d), 0.01)
    )(10)
    assert_allclose(found, 0.5, rtol=1e-6)
    found = bayes_rule(
        Model(stats.cauchy(2), no_evidence), lambda t, d: log(1 + (t - d) ** 2)
    )(1)
    assert_allclose(found, 2, rtol=1e-7)
    found = bayes_rule(
        Model(stats.cauchy(2), no_evidence), lambda t, d: abs(t - d) ** 0.5
    )(1)
    assert_allclose(found, 2, rtol=1e-6)


def test_a_point_mass_posterior():
    found = bayes_rule(BetaBinomial(20, 0, 0), lambda t, d: (t - d) ** 2)([0, 5, 20])
    assert_allclose(found, [0, 0.25, 1], rtol=1e-7, atol=1e-13)
    found = bayes_rule(BetaBinomial(20, 0, 0), Combined(lambda t, d: abs(t - d)))(
        [0, 20]
    )
    assert_allclose(found, ([0, 1], [0, 0]), rtol=1e-8, atol=1e-13)


def test_a_very_narrow_posterior():
    found = bayes_rule(BetaBinomial(10**7, 2, 3), lambda t, d: (t - d) ** 4)(5 * 10**6)
    assert_allclose(found, (5e6 + 2) / (1e7 + 5), rtol=1e-7)


def test_the_deepest_valley_wins():
    found = bayes_rule(
        BetaBinomial(20, 2, 3),
        lambda t, d: np.minimum((t - d) ** 2 + 0.001, (t + 5 - d) ** 2),
    )(6)
    assert_allclose(found, 5.32, rtol=1e-6)
    found = bayes_rule(
        Model(
            stats.Mixture([stats.Normal(), stats.Normal(mu=100)], weights=[0.4, 0.6]),
            no_evidence,
        ),
        lambda t, d: 1 - exp(-((t - d) ** 2)),
    )(1)
    assert_allclose(found, 100, rtol=1e-7)
    found = bayes_rule(
        Model(stats.cauchy(), lambda t: stats.cauchy(t, 0.5)),
        lambda t, d: abs(t - d) > 0.25,
    )(8)
    assert_allclose(found, 7.961208442170451, rtol=1e-6)


def test_a_discrete_posterior():
    found = bayes_rule(
        Model(
            stats.rv_discrete(values=([0.1, 0.2, 0.7], [0.3, 0.3, 0.4])), no_evidence
        ),
        lambda t, d: t != d,
    )(1)
    assert_allclose(found, 0.7, rtol=1e-8)
    found = bayes_rule(
        Model(
            stats.rv_discrete(values=([0.1, 0.2, 0.7], [0.3, 0.3, 0.4])), no_evidence
        ),
        lambda t, d: abs(t - d),
    )(1)
    assert_allclose(found, 0.2, rtol=1e-8)
    found = bayes_rule(
        Model(
            stats.rv_discrete(values=([0.1, 0.2, 0.7], [0.3, 0.3, 0.4])), no_evidence
        ),
        lambda t, d: abs(t - d) ** 0.5,
    )(1)
    assert_allclose(found, 0.2, rtol=1e-8)
    found = bayes_rule(Model(stats.poisson(3), no_evidence), lambda t, d: (t - d) ** 2)(
        0
    )
    assert_allclose(found, 3, rtol=1e-8)


def test_no_rule_if_every_decision_has_infinite_loss():
    with pytest.raises(ValueError, match=r"every decision has infinite"):
        bayes_rule(
            GammaPoisson(1, 3, 1), lambda t, d: exp(3 * (t - d)) - 3 * (t - d) - 1
        )(9)
    with pytest.raises(ValueError, match=r"every decision has infinite"):
        bayes_rule(Model(stats.cauchy(), no_evidence), lambda t, d: (t - d) ** 2)(1)


def test_no_rule_if_the_loss_has_no_minimum():
    with pytest.raises(ValueError, match=r"no minimum"):
        bayes_rule(BetaBinomial(20, 2, 3), lambda t, d: d * t)(6)
    with pytest.raises(ValueError, match=r"no minimum"):
        bayes_rule(BetaBinomial(20, 2, 3), lambda t, d: t + log(abs(d)))(6)


def test_infinity_minus_infinity_is_refused():
    with pytest.raises(ValueError, match=r"undefined"):
        posterior_loss(
            BetaBinomial(2, 1, 1),
            lambda t, d: special.logit(t) / (t * (1 - t)) ** 2,
            0.5,
            1,
        )


def test_risk_sees_a_narrow_window():
    found = risk(
        NormalNormal(1, 1, 0, 1), lambda t, d: abs(t - d) > 0.001, identity, 0.3
    )
    assert_allclose(found, 2 * special.ndtr(-0.001), rtol=1e-9)
    found = bayes_risk(
        Model(stats.bernoulli(0.5), unit_normal),
        lambda t, d: abs(t - d) > 0.001,
        identity,
    )
    assert_allclose(found, 2 * special.ndtr(-0.001), rtol=1e-8)


def test_a_true_minimum_far_from_a_forbidden_region():
    def loss(theta, d):
        return np.where((d < 30) & (theta > 0.99), np.inf, (d - 50) ** 2 + theta)

    assert_allclose(bayes_rule(BetaBinomial(5, 1, 1), loss)(2), 50, rtol=1e-6)


@pytest.mark.parametrize(("n", "x"), [(20, 6), (100, 71), (3000, 1234)])
def test_a_bounded_loss_on_a_scale_of_its_own(n, x):
    model = BetaBinomial(n, 2, 3)
    found = bayes_rule(model, lambda t, d: abs(d - 100 * t) > 1)(x)
    assert_allclose(found, 100 * bayes_rule(model, ZeroOne(0.01))(x), rtol=1e-6)


def test_a_dip_too_narrow_to_follow_is_refused_for_that_reason():
    with pytest.raises(ValueError, match="dips too narrowly"):
        bayes_rule(BetaBinomial(20, 2, 3), lambda t, d: abs(d - 100 * t) > 1e-6)(6)


def test_a_minimum_that_rounding_nearly_hides():
    found = bayes_rule(BetaBinomial(10_000, 1, 1), lambda t, d: 100 + (t - d) ** 2)(30)
    assert_allclose(found, 31 / 10_002, rtol=1e-5)


def test_a_round_number_that_nearly_ties_does_not_displace_the_minimum():
    model = Model({0: 0.999, 1e6: 0.001}, no_evidence)
    found = bayes_rule(model, lambda t, d: abs(t - d) ** 1.5)(1)
    assert_allclose(found, 1e6 / (1 + 999**2), rtol=1e-3)


def test_a_test_may_be_all_but_certain():
    # Beyond x = ±11 the chance of being wrong is too small for a float's full digits.
    model, shrink = NormalNormal(10, 1, 0, 10), 100 / 100.1
    x = np.linspace(0.4, 0.4 / shrink, 101)
    above = stats.norm.sf(0.4, shrink * x, sqrt(shrink / 10))
    want = np.trapezoid((1 - 2 * above) * model.predictive(x), x)
    found = regret(model, lambda t, d: (t > 0.4) != (d > 0.4), identity)
    assert_allclose(found, want, rtol=1e-4)


@pytest.mark.parametrize("eps", [0.002, 0.05, 1])
def test_a_window_weighs_a_narrow_peak_against_a_broad_one(eps):
    parts = [stats.Normal(), stats.Normal(mu=1.5, sigma=0.05)]
    belief = stats.Mixture(parts, weights=[0.9, 0.1])
    found = decide(belief, lambda t, d: abs(t - d) > eps)
    assert_allclose(found, decide(belief, ZeroOne(eps)), rtol=1e-6)


def test_an_action_may_be_best_for_the_sake_of_a_far_tail():
    def loss(theta, d):
        return np.where((d > 4.5) & (d < 5.5), 1, 1e9 * (theta > 5.9))

    assert 4.5 < decide(stats.norm(), lambda t, d: loss(t + 0.1, d)) < 5.5
    assert not 4.5 < decide(stats.norm(), lambda t, d: loss(t - 0.3, d)) < 5.5


@pytest.mark.parametrize("scale", [lambda t: 100 * t, lambda t: 100 * log(t)])
@pytest.mark.parametrize("x", [2, 7, 40])
def test_a_window_on_another_scale_finds_the_best_of_many_atoms(scale, x):
    posterior = Model(stats.geom(0.1), lambda t: stats.norm(t, 0.5)).posterior(x)
    found = decide(posterior, Combined(lambda t, d: abs(d - scale(t)) > 20))[1]
    want = decide(posterior, Combined(ZeroOne(20, target=scale)))[1]
    assert_allclose(found, want, rtol=1e-9, atol=1e-12)


def test_atoms_too_improbable_to_count_do_not_use_up_the_search():
    model = Model(stats.geom(0.1), lambda t: stats.expon(scale=t))
    found = bayes_rule(model, Combined(lambda t, d: abs(t - d) > 0.4))([1, 7])[1]
    assert_allclose(found, bayes_rule(model, Combined(ZeroOne(0.4)))([1, 7])[1])


def test_a_flat_minimum_beside_a_near_certainty():
    found = decide({1: 1 - 1e-9, 2: 1e-9}, lambda t, d: (d - t) ** 4)
    assert_allclose(found, 1 + 1 / (1 + (1e9 - 1) ** (1 / 3)), rtol=1e-9)


def test_the_ripples_that_evenly_spaced_atoms_leave_are_followed():
    theta = np.arange(1.0, 800)
    masses = stats.norm.pdf(7, 0, sqrt(theta))
    want = optimize.brentq(
        lambda d: masses @ (np.sign(d - theta) * sqrt(abs(d - theta))), 1, 800
    )
    belief = dict(zip(theta, masses / masses.sum(), strict=True))
    assert_allclose(decide(belief, lambda t, d: abs(d - t) ** 1.5), want, rtol=1e-6)
