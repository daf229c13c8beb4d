"""A float's limit is not a result: `inf` means divergence, and overflow is refused."""

import numpy as np
import pytest
from numpy import exp, inf, log
from numpy.testing import assert_allclose
from problems import identity
from scipy import stats

from lib import (
    Absolute,
    BetaBinomial,
    Combined,
    GammaPoisson,
    Model,
    NormalNormal,
    Squared,
    ZeroOne,
    bayes_risk,
    bayes_rule,
    decide,
    posterior_loss,
    risk,
)

NORMAL = NormalNormal(1, 1, 0, 1)


def linex(theta, d):
    return exp(theta - d) - (theta - d) - 1


def right_or_refused(call, want, rtol):
    try:
        assert_allclose(call(), want, rtol=rtol)
    except ValueError as refusal:
        assert "overflows" in str(refusal)


@pytest.mark.parametrize("rate", [0.003, 0.01, 0.03])
def test_overflow_does_not_steer_a_search(rate):
    want = (3 + rate) * log(1 + 1 / rate)
    model = GammaPoisson(1, rate, rate)
    right_or_refused(lambda: bayes_rule(model, linex)(3), want, 1e-6)


def test_a_tail_is_extrapolated_past_overflow():
    found = bayes_rule(GammaPoisson(1, 2, 0.1), linex)([40, 50])
    assert_allclose(found, np.array([42, 52]) * log(11), rtol=1e-6)


@pytest.mark.parametrize("base", [1.38, 1.41])
def test_a_sum_goes_on_past_overflow(base):
    # The predictive is 2**-(x + 1).
    loss = Squared(target=np.zeros_like)
    found = bayes_risk(GammaPoisson(1, 1, 1), loss, lambda x: base**x)
    assert_allclose(found, 1 / (2 - base**2), rtol=1e-7)


def test_a_weight_may_underflow_where_its_target_overflows():
    loss = Squared(target=exp, weight=lambda t: exp(-2 * t))
    model, rule = NormalNormal(1, 1, 0, 10), lambda x: exp(x - 1.5)
    right_or_refused(lambda: bayes_risk(model, loss, rule), 1 - exp(-1), 1e-7)


def test_a_gamma_that_underflows_is_no_claim_to_be_right():
    model, loss = BetaBinomial(5000, 1, 1), Combined(ZeroOne(0.1))
    pair = bayes_rule(model, loss)
    assert pair(0) == (0.1, 5e-324)
    for rule in (pair, lambda x: pair(x)):
        assert_allclose(risk(model, loss, rule, 0.5), 1.7533358e-23, rtol=1e-6)
    want = 2 * np.sqrt(pair(np.arange(5001))[1]).mean()
    assert_allclose(bayes_risk(model, loss, pair), want, rtol=1e-9)
    with pytest.raises(ValueError, match="underflows"):
        risk(larger := BetaBinomial(40_000, 1, 1), loss, bayes_rule(larger, loss), 0.5)


def test_a_gamma_that_is_truly_zero_stays_zero():
    assert bayes_rule(BetaBinomial(5, 1, 1), Combined(ZeroOne(0.5)))(2) == (0.5, 0)
    assert decide({3: 1.0}, Combined(Squared())) == (3, 0)


@pytest.mark.parametrize(
    "call",
    [
        lambda: posterior_loss(NORMAL, Squared(), 1e200, 0),
        lambda: posterior_loss(NORMAL, Absolute(), exp, 800),
        lambda: posterior_loss(NORMAL, Squared(weight=np.ones_like), 1e200, 0),
        lambda: posterior_loss(NORMAL, Squared(weight=lambda t: exp(70 * t)), 0, 0),
        lambda: risk(BetaBinomial(10, 1, 1), Squared(), lambda x: exp(99 * x), 1),
        lambda: risk(BetaBinomial(10, 1, 1), Squared(), lambda x: exp(99 * x), 0.5),
        lambda: risk(BetaBinomial(999, 1, 1), Squared(), exp, 0.3),
        lambda: risk(NormalNormal(1, 30, 0, 1), Squared(), exp, 0),
        lambda: risk(
            BetaBinomial(999, 1, 1), Squared(), lambda x: 1e200 * (x > 700), 0.5
        ),
        lambda: risk(GammaPoisson(1, 1, 1), Squared(), lambda x: 1e200 * (x > 50), 2),
        lambda: posterior_loss(
            BetaBinomial(2, 1, 1), lambda t, d: (t - 0.5) / (t - t * t) ** 6, 0, 1
        ),
        lambda: decide([1, 800], Squared(target=exp)),
    ],
)
def test_a_finite_answer_that_floats_cannot_reach_is_refused(call):
    with pytest.raises(ValueError, match="overflows"):
        call()


def test_overflow_at_an_improbable_count_is_not_an_infinite_loss():
    def rule(x):
        return np.where(x == 5000, 1e200, x / 5000)

    for model in (
        BetaBinomial(5000, 1, 1),
        Model(stats.uniform(), lambda t: stats.binom(5000, t)),
    ):
        assert_allclose(risk(model, Squared(), rule, 0.5), 0.25 / 5000, rtol=1e-9)


def test_a_divergent_sum_is_infinite_though_it_overflows():
    found = bayes_risk(GammaPoisson(1, 2, 0.7), lambda t, d: linex(d, t), identity)
    assert found == inf


def test_an_infinity_that_comes_of_rounding_at_an_end_is_ignored():
    def loss(theta, d):
        return (log(1 - exp(-theta)) - d) ** 2

    assert_allclose(bayes_rule(GammaPoisson(1, 1, 1), loss)(0), -1.5, rtol=1e-6)


def test_a_quantile_of_a_target_beyond_the_last_panel_is_refused():
    with pytest.raises(ValueError, match="too near to an end"):
        bayes_rule(GammaPoisson(1, 0.001, 1), Absolute(target=np.sqrt))(0)


def test_a_density_near_zero_is_extrapolated_only_if_it_is_a_power():
    posterior = Model(stats.weibull_min(0.1), lambda t: stats.norm(0 * t)).posterior(0)
    with pytest.raises(ValueError, match="not a power"):
        posterior.cdf(1e-70)


@pytest.mark.parametrize("rate", [0.2, 1, 3])
@pytest.mark.parametrize(
    "belief",
    [
        stats.lognorm(0.3, scale=20),
        stats.lognorm(0.8),
        stats.t(33),
        stats.weibull_min(0.4),
    ],
)
def test_a_decision_past_the_last_visible_tail_is_no_minimum(belief, rate):
    with pytest.raises(ValueError, match=r"infinite|overflows"):
        decide(belief, lambda t, d: linex(rate * t, rate * d))
