"""The reference says how finely `lib` looks at a black box. Hold it to that."""

import numpy as np
import pytest
from numpy import inf, sqrt
from numpy.testing import assert_allclose, assert_array_equal
from problems import no_evidence, unit_normal
from scipy import integrate, special, stats

from lib import (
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
    regret,
    risk,
)

pytestmark = pytest.mark.slow

NORMAL = NormalNormal(1, 1, 0, 1)
STARTS = np.random.default_rng(0).uniform(-3, 3, 12)


def blip(start, width, height=1.0):
    return lambda x: height * ((x > start) & (x < start + width))


def between(start, width):
    return special.ndtr(start + width) - special.ndtr(start)


def size_of_decision(theta):
    return 0 * theta


@pytest.mark.parametrize(
    ("model", "width"), [(NORMAL, 1 / 38), (Model(stats.norm(), unit_normal), 1 / 9)]
)
def test_a_risk_sees_a_blip_in_a_rule(model, width):
    loss = Squared(target=size_of_decision)
    found = [risk(model, loss, blip(40 + z, width), 40) for z in STARTS]
    assert_allclose(found, between(STARTS, width), rtol=1e-8)


def test_a_risk_sees_a_blip_far_in_either_tail():
    for start in (-30.3, -11.9, 12.4, 33.1):
        found = risk(NORMAL, ZeroOne(99), blip(70 + start, 0.3, 1e3), 70)
        assert_allclose(found, between(-abs(start + 0.15) - 0.15, 0.3), rtol=1e-9)


def test_an_expectation_sees_a_blip_in_a_weight():
    model = NormalNormal(1, sqrt(2), 0, sqrt(2))
    losses = [ZeroOne(1, weight=blip(z, 1 / 9)) for z in STARTS]
    found = [posterior_loss(model, loss, 50, 0) for loss in losses]
    assert_allclose(found, between(STARTS, 1 / 9), rtol=1e-8)


@pytest.mark.parametrize("centre", [0, 3e4])
@pytest.mark.parametrize("near", [-3, -0.4, -0.02, -2e-4, 2e-4, 0.02, 0.4, 3])
def test_a_vague_prior_does_not_hide_a_blip_near_zero_or_its_mean(centre, near):
    error, spread = 50, np.hypot(50, 1e7)
    start, width = centre + error * near, error * abs(near) / 2
    rule = blip(start, width, 1e12)
    found = bayes_risk(NormalNormal(1, error, 3e4, 1e7), ZeroOne(1e11), rule)
    middle = start + width / 2
    assert_allclose(found, width * stats.norm.pdf(middle, 3e4, spread), rtol=1e-9)


def test_a_bayes_risk_sees_a_blip_in_a_rule():
    model = NormalNormal(1, 0.6, 0, 0.8)
    found = [bayes_risk(model, ZeroOne(99), blip(z, 0.003, 1e3)) for z in STARTS[:5]]
    assert_allclose(found, between(STARTS[:5], 0.003), rtol=1e-9)


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("loss", [ZeroOne(0.5), lambda t, d: abs(t - d) > 0.5])
def test_a_bayes_risk_sees_where_a_rule_brushes_the_posterior(loss, paired):
    model, rule = NormalNormal(1, 1, 0, 1e6), 3.3e5
    if paired:
        loss, rule = Combined(loss), (rule, 1)
    hit = 1 + paired - bayes_risk(model, loss, rule)
    assert_allclose(hit, stats.norm.pdf(3.3e5, 0, 1e6), rtol=1e-3)


def test_a_bayes_risk_sees_a_narrow_window_at_every_atom():
    model, loss = Model(stats.binom(90, 0.5, loc=700), unit_normal), ZeroOne(1e-3)
    found = bayes_risk(model, Combined(loss), lambda x: (x, 1))
    assert_allclose(found, 1 + 2 * special.ndtr(-1e-3), rtol=1e-8)


@pytest.mark.parametrize("best", [0, -1e-3, 1e-3, -1, 1, -1e3, 1e3])
def test_a_search_tries_round_numbers(best):
    def loss(theta, d):
        return np.minimum(abs(d - best) / (abs(best) + 1e-9), 0.1)

    assert bayes_rule(NormalNormal(1, 1, 3e9, 1), loss)(3e9) == best


@pytest.mark.parametrize("best", [-4e9, -700, -3, 7, 60, 5e4, 1e15])
def test_a_search_goes_far_beyond_the_posterior_on_both_sides(best):
    def loss(theta, d):
        return np.log1p((d / best - 1) ** 2)

    assert_allclose(bayes_rule(BetaBinomial(5, 1, 1), loss)(2), best, rtol=1e-6)


def test_a_search_tries_the_heaviest_atoms():
    prior = np.r_[np.ones(150), 1.5, np.ones(149)]
    values = stats.rv_discrete(values=(np.arange(300) / 7, prior / prior.sum()))
    assert bayes_rule(Model(values, no_evidence), lambda t, d: t != d)(1) == 150 / 7


@pytest.mark.parametrize("where", [1, 777, 89_999])
@pytest.mark.parametrize("kind", ["named", "general"])
def test_a_risk_sees_an_infinite_loss_at_any_count(kind, where):
    n = 90_000
    model = BetaBinomial(n, 1, 1)
    if kind == "general":
        model = Model(stats.uniform(), lambda t: stats.binom(n, t, loc=n))
        where += n
    for loss in (Squared(), lambda t, d: (t - d) ** 2):
        assert risk(model, loss, lambda x: np.where(x == where, inf, 0), 0.5) == inf


def test_the_bayes_rule_of_another_model_is_not_trusted():
    rival = BetaBinomial(90_000, 1, 1)

    def loss(theta, d):
        return np.where(d == 1001 / 90_002, inf, 1)

    rule = bayes_rule(rival, Squared())
    assert risk(BetaBinomial(90_000, 2, 2), loss, rule, 0.5) == inf


def test_a_long_risk_sees_an_infinite_loss_at_either_end():
    model = Model(stats.uniform(), lambda t: stats.binom(10**6, t, loc=5))
    for end in (5, 10**6 + 5):
        found = risk(model, Squared(), lambda x, end=end: 1 / (x - end), [0.3, 0.6])
        assert_array_equal(found, inf)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_a_poisson_sum_follows_terms_that_outlast_the_probabilities(unit):
    # The predictive is 2**-(x + 1), and each term is 0.9**x / 2.
    loss = Squared(target=size_of_decision)
    found = bayes_risk(GammaPoisson(1, 1, 1), loss, lambda x: unit * 1.8 ** (x / 2))
    assert_allclose(found, 5 * unit**2, rtol=1e-11)


def test_a_bayes_rule_for_another_loss_may_only_brush_the_posterior():
    model = NormalNormal(1, 1, 0, 1000)
    rule = bayes_rule(model, Squared(target=lambda t: 2 * t - 300))
    shrink = 1e6 / (1e6 + 1)
    error = stats.norm(-300, np.hypot(1000 * sqrt(shrink), sqrt(shrink)))
    found = bayes_risk(model, ZeroOne(1), rule)
    assert_allclose(found, error.cdf(-1) + error.sf(1), rtol=1e-9)


@pytest.mark.parametrize("sd", [10, 1000, 1e6])
@pytest.mark.parametrize("general", [False, True])
@pytest.mark.parametrize(
    ("loss", "rule"),
    [
        (lambda t, d: (t > 7.3) != (d == 1), lambda x: x > 7.3),
        (lambda t, d: (t > 7.3) != (d > 7.3), lambda x: x),
        (Squared(target=lambda t: t > 7.3), lambda x: x > 7.3),
    ],
)
def test_a_step_is_resolved_however_wide_the_prior(loss, rule, general, sd):
    model = NormalNormal(100, 1, 0, sd)
    if general:
        model = Model(stats.norm(0, sd), lambda t: stats.norm(t, 0.1))
    z = np.linspace(-9, 9, 36_001)
    wrong = special.ndtr(-abs(z)) * stats.norm.pdf(7.3 + 0.1 * z, 0, sd)
    want = 0.1 * integrate.simpson(wrong, x=z)
    assert_allclose(bayes_risk(model, loss, rule), want, rtol=1e-7)


def test_a_narrow_target_is_seen_wherever_it_lies():
    model = NormalNormal(1, sqrt(2), 0, sqrt(2))
    found = [bayes_rule(model, Squared(target=blip(z, 0.02)))(0) for z in STARTS]
    assert_allclose(found, between(STARTS, 0.02), rtol=1e-8)


@pytest.mark.parametrize("n", [5000, 60_000])
def test_a_costly_sum_sees_a_blip_at_any_count(n):
    def rule(x):
        return np.where(x == 1234, 9, x / n)

    want = bayes_risk(BetaBinomial(n, 1, 1), Squared(), rule)
    found = bayes_risk(BetaBinomial(n, 1, 1), lambda t, d: (t - d) ** 2, rule)
    assert_allclose(found, want, rtol=1e-7)


def test_a_costly_rule_is_spared_only_where_it_is_smooth():
    model = Model(stats.norm(), stats.laplace)

    def by_hand(x):
        up, down = special.log_ndtr(x - 1) - x, special.log_ndtr(-x - 1) + x
        return np.tanh((up - down) / 2)

    theta = [-5, 0, 2]
    found = risk(model, Squared(), bayes_rule(model, Squared()), theta)
    assert_allclose(found, risk(model, Squared(), by_hand, theta), rtol=1e-8)


def test_listed_actions_may_only_brush_the_posterior():
    model, loss, actions = NormalNormal(1e6, 1, 0, 1000), ZeroOne(0.1), [-333.3]
    hit = between(-0.3334, 0.0002)
    found = bayes_risk(model, loss, bayes_rule(model, loss, actions))
    assert_allclose(found, 1 - hit, rtol=1e-9)
    assert_allclose(regret(model, loss, 1e9, actions), hit, rtol=1e-5)


@pytest.mark.parametrize(("sd", "centre"), [(10, 0), (100, 5), (1000, 37)])
def test_a_bayes_rule_that_acts_only_in_a_narrow_band(sd, centre):
    def loss(theta, d):
        return (abs(theta - centre) < 0.2) != (d == 1)

    model, x = NormalNormal(100, 1, 0, sd), centre + np.linspace(-1.5, 1.5, 300_001)
    shrink = sd**2 / (sd**2 + 0.01)
    posterior = stats.norm(shrink * x, 0.1 * sqrt(shrink))
    inside = posterior.cdf(centre + 0.2) - posterior.cdf(centre - 0.2)
    never, least = np.trapezoid(
        [inside, np.minimum(inside, 1 - inside)] * model.predictive(x), x
    )
    best = bayes_rule(model, loss, actions=[0, 1])
    assert_allclose(bayes_risk(model, loss, best), least, rtol=1e-7)
    assert_allclose(regret(model, loss, 0, actions=[0, 1]), never - least, rtol=1e-7)


def test_a_costly_rule_keeps_its_shape_far_from_zero():
    def curve(centre):
        model = Model(stats.cauchy(centre), unit_normal)
        theta = centre + np.array([-2, 0, 6])
        return risk(model, Squared(), bayes_rule(model, Squared()), theta)

    assert_allclose(curve(1e6), curve(0), rtol=1e-7)


def test_the_points_of_a_risk_curve_share_a_costly_rule_in_the_tails():
    asked = []

    def sampling(theta):
        asked.append(np.size(theta))
        return stats.cauchy(theta)

    def work(points):
        asked.clear()
        model, theta = Model(stats.norm(), sampling), np.linspace(-3, 3, points)
        risk(model, Squared(), bayes_rule(model, Squared()), theta)
        return sum(asked)

    assert work(60) < 12 * work(2)


@pytest.mark.parametrize("start", [0.001, 0.02, 0.985])
def test_a_faint_blip_is_seen_among_the_small_panels_at_an_end(start):
    def weight(theta):
        return 1 + 0.01 * ((theta > start) & (theta < start + 0.004))

    extra = 0.01 * ((start + 0.004) ** 3 - start**3) / 3
    found = decide(stats.uniform(), Combined(Squared(weight=weight)), actions=[0])
    assert_allclose(found, (0, 1 / 3 + extra), rtol=1e-9)


@pytest.mark.parametrize("start", [0.001403, 0.00691, 0.02])
def test_the_panels_of_a_blip_that_was_found_are_not_merged_away(start):
    # Too narrow for a merged panel's points to find again.
    def weight(theta):
        return 1 + 0.01 * ((theta > start) & (theta < start + 1e-4))

    extra = 0.01 * ((1 - start) ** 3 - (1 - start - 1e-4) ** 3) / 3
    found = decide(stats.uniform(), Combined(Squared(weight=weight)), actions=[1])
    assert_allclose(found, (1, 1 / 3 + extra), rtol=1e-9)
