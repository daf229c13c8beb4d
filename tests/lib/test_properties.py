"""What must hold for every model and loss, on seeded random problems."""

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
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
    decide,
    posterior_loss,
    regret,
    risk,
)

pytestmark = pytest.mark.slow


def quick(examples):
    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )


sizes, shapes = st.integers(1, 30), st.floats(0.4, 8)
beta_binomials = st.builds(BetaBinomial, sizes, shapes, shapes)
gamma_poissons = st.builds(GammaPoisson, st.integers(1, 3), shapes, st.floats(2, 8))
normals = st.builds(NormalNormal, sizes, shapes, st.floats(-2, 2), st.floats(0.3, 2))
conjugate = beta_binomials | gamma_poissons | normals
general = st.sampled_from(
    [
        Model(stats.triang(0.3), lambda t: stats.binom(6, t)),
        Model(stats.t(5), lambda t: stats.laplace(t)),
        Model(stats.poisson(2), lambda t: stats.norm(t, 1)),
    ]
)
observations = st.lists(st.integers(0, 1), min_size=1, max_size=3)

LOSSES = {
    "squared": Squared(),
    "absolute": Absolute(),
    "linear": Linear(3, 0.5),
    "zero-one": ZeroOne(0.13),
    "weighted squared": Squared(weight=lambda t: 1 + t * t, target=np.tanh),
    "weighted linear": Linear(1, 2, weight=np.cosh, target=lambda t: -t),
    "folded absolute": Absolute(target=lambda t: (t - 0.4) ** 2),
    "weighted zero-one": ZeroOne(0.2, weight=lambda t: 1 + t * t),
    "folded zero-one": ZeroOne(0.07, target=lambda t: (t - 0.4) ** 2),
    "own": lambda t, d: np.log1p((t - d) ** 2) + 0.1 * abs(t - d),
}
every_loss = pytest.mark.parametrize("loss", LOSSES.values(), ids=LOSSES)


def as_general(model):
    """Return the same problem, given as a prior and a sampling distribution."""
    n = model.n
    if isinstance(model, BetaBinomial):
        return Model(stats.beta(model.alpha, model.beta), lambda t: stats.binom(n, t))
    if isinstance(model, GammaPoisson):
        prior = stats.gamma(model.shape, scale=1 / model.rate)
        return Model(prior, lambda t: stats.poisson(n * t))
    prior = stats.norm(model.mean, model.sd)
    return Model(prior, lambda t: stats.norm(t, model.sigma / n**0.5))


@every_loss
@quick(6)
@given(model=conjugate | general, x=observations)
def test_no_decision_beats_the_bayes_rule(loss, model, x):
    best, least = bayes_rule(model, Combined(loss))(x)
    nudges = np.r_[-np.geomspace(1e-3, 3, 12), np.geomspace(1e-3, 3, 12)]
    for one, d, lowest in zip(x, best, least, strict=True):
        rival = decide(model.posterior(one), Combined(loss), actions=d + nudges)
        assert rival[1] >= lowest * (1 - 1e-8)


@every_loss
@quick(4)
@given(
    model=conjugate, x=observations, theta=st.floats(0, 1).map(lambda t: round(t, 3))
)
def test_a_family_agrees_with_the_same_problem_as_a_model(loss, model, x, theta):
    def answers(m):
        return [
            *bayes_rule(m, Combined(loss))(x)[1],
            *posterior_loss(m, loss, lambda x: 0.1 + x / 3, x),
            *m.predictive(x),
            risk(m, loss, lambda x: 0.1 + x / 30, theta),
        ]

    assert_allclose(answers(as_general(model)), answers(model), rtol=1e-7, atol=1e-30)


@pytest.mark.parametrize("loss", [Absolute(), Combined(Squared())], ids=repr)
@pytest.mark.parametrize(
    "model",
    [BetaBinomial(7, 0.6, 2), GammaPoisson(2, 1.5, 4), NormalNormal(3, 2, 1, 1.5)],
)
def test_a_family_and_its_model_have_the_same_regret(loss, model):
    def rule(x):
        return (x / 8, 0.3) if isinstance(loss, Combined) else x / 8

    want = bayes_risk(model, loss, rule) - bayes_risk(
        model, loss, bayes_rule(model, loss)
    )
    assert want > 0
    assert_allclose(regret(model, loss, rule), want, rtol=1e-9)
    assert_allclose(regret(as_general(model), loss, rule), want, rtol=1e-7)


@every_loss
@quick(3)
@given(model=normals, slope=st.floats(0.3, 1.2), paired=st.booleans())
def test_both_orders_of_integration_agree_over_a_normal_prior(
    loss, model, slope, paired
):
    # A wide sampling distribution makes the risk smooth enough for Gauss's rule.
    model = NormalNormal(1, 2 * model.sd + model.sigma, model.mean, model.sd / 3)
    loss = Combined(loss) if paired else loss

    def rule(x):
        return (slope * x, 1 + x * x) if paired else slope * x

    nodes, weights = special.roots_hermitenorm(80)
    risks = risk(model, loss, rule, model.mean + model.sd * nodes)
    assert_allclose(
        bayes_risk(model, loss, rule), np.average(risks, weights=weights), rtol=1e-7
    )


@every_loss
@quick(4)
@given(
    masses=st.lists(st.integers(1, 9), min_size=4, max_size=4),
    sampling=st.sampled_from(
        [
            lambda t: stats.binom(9, t),
            lambda t: stats.norm(t, 0.3),
            lambda t: stats.geom(0.5 + t / 2),
        ]
    ),
    slope=st.floats(0.05, 1),
)
def test_both_orders_of_integration_agree_over_atoms(loss, masses, sampling, slope):
    theta, prior = np.array([0, 0.25, 0.4, 0.9]), np.divide(masses, sum(masses))
    model = Model(stats.rv_discrete(values=(theta, prior)), sampling)
    risks = risk(model, loss, lambda x: slope * x, theta)
    assert_allclose(
        bayes_risk(model, loss, lambda x: slope * x), prior @ risks, rtol=1e-7
    )


@quick(10)
@given(model=beta_binomials, slope=st.floats(0, 0.1))
def test_both_orders_of_integration_agree_over_a_beta_prior(model, slope):
    loss = Squared(weight=lambda t: 1 + t, target=np.square)
    nodes, weights = special.roots_sh_jacobi(
        25, model.alpha + model.beta - 1 + 1e-12, model.alpha
    )
    risks = risk(model, loss, lambda x: slope * x, nodes)
    want = np.average(risks, weights=weights)
    assert_allclose(bayes_risk(model, loss, lambda x: slope * x), want, rtol=1e-8)


@pytest.mark.parametrize("name", ["squared", "linear", "zero-one", "weighted squared"])
@quick(5)
@given(
    model=conjugate | general, x=observations, kind=st.sampled_from(["i1", "u8", "f4"])
)
def test_scalars_lists_and_integer_arrays_agree(name, model, x, kind):
    loss = LOSSES[name]
    for ask in (
        bayes_rule(model, loss),
        lambda x: posterior_loss(model, loss, lambda x: x / 3, x),
        lambda theta: risk(model, loss, lambda x: x / 3, theta),
    ):
        assert_allclose(ask(np.array(x, dtype=kind)), ask(x), rtol=0)
        assert_allclose([ask(one) for one in x], ask(x), rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("name", ["linear", "zero-one", "weighted squared", "own"])
def test_a_bayes_rule_has_the_same_bayes_risk_in_disguise(name, paired):
    model = BetaBinomial(5, 2, 3)
    loss = Combined(LOSSES[name]) if paired else LOSSES[name]
    rule = bayes_rule(model, loss)
    want = bayes_risk(model, loss, lambda x: rule(x))
    assert_allclose(bayes_risk(model, loss, rule), want, rtol=1e-12)
    assert regret(model, loss, rule) == 0


def test_a_bayes_rule_has_regret_under_a_loss_that_differs_in_one_setting():
    model, loss = BetaBinomial(5, 2, 3), Linear(3, 1)
    for other in (Linear(3, 2), Linear(3, 1, weight=np.exp), Squared()):
        assert regret(model, loss, bayes_rule(model, other)) > 1e-5
    assert regret(model, loss, bayes_rule(BetaBinomial(5, 2, 4), loss)) > 1e-5
