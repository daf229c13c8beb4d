"""`Model` with a discrete prior."""

import tracemalloc

import numpy as np
import pytest
from numpy import inf, pi, sqrt
from numpy.testing import assert_allclose
from problems import identity, no_evidence, unit_normal
from scipy import special, stats

from lib import (
    Absolute,
    Combined,
    Linear,
    Model,
    Squared,
    ZeroOne,
    bayes_risk,
    bayes_rule,
    risk,
)


def least_bayes_risk(model, loss):
    return bayes_risk(model, loss, bayes_rule(model, loss))


def test_an_unknown_number_of_trials():
    found = bayes_rule(
        Model(stats.poisson(20), lambda t: stats.binom(t, 0.3)), Combined(Squared())
    )([0, 5, 500])
    assert_allclose(found, ([14, 19, 514], [14] * 3), rtol=1e-8)
    found = bayes_risk(
        Model(stats.poisson(20), lambda t: stats.binom(t, 0.3)),
        Squared(),
        lambda x: x + 14,
    )
    assert_allclose(found, 14, rtol=1e-8)


def test_a_prior_far_from_zero_or_widely_spread():
    found = bayes_rule(Model(stats.poisson(1e9), no_evidence), Squared())(1)
    assert_allclose(found, 1e9, rtol=1e-8)
    found = bayes_rule(Model(stats.geom(1e-3), no_evidence), Combined(Squared()))(1)
    assert_allclose(found, (1e3, 999e3), rtol=1e-8)
    found = bayes_rule(
        Model(stats.randint(1, 10**9), lambda t: stats.norm(t, 3)), Combined(Squared())
    )(5e8)
    assert_allclose(found, (5e8, 9), rtol=1e-8)


def test_a_power_law_tail_is_summed():
    found = bayes_rule(Model(stats.zipf(4), no_evidence), Combined(Squared()))(1)
    assert_allclose(found, stats.zipf(4).stats(), rtol=1e-7)
    found = bayes_risk(Model(stats.zipf(4), no_evidence), Squared(), 0)
    assert_allclose(found, special.zeta(2) / special.zeta(4), rtol=1e-7)
    found = bayes_rule(Model(stats.zipf(2.5), no_evidence), Linear(99, 1))(0)
    assert_allclose(found, stats.zipf(2.5).ppf(0.99), rtol=1e-8)
    found = bayes_rule(
        Model(stats.zipf(2.5), no_evidence), Linear(99, 1, target=lambda t: -t)
    )(0)
    assert_allclose(found, -1, rtol=1e-8)
    found = bayes_rule(Model(stats.zipf(1.5), no_evidence), ZeroOne(0.5))(1)
    assert_allclose(found, 1.5, rtol=1e-8)
    found = bayes_rule(Model(stats.zipf(2), unit_normal), Squared())(1e6)
    assert_allclose(found, 1e6, rtol=1e-8)


def test_a_power_law_tail_may_diverge():
    with pytest.raises(ValueError, match=r"every decision has infinite"):
        bayes_rule(Model(stats.zipf(3), no_evidence), Squared())(1)
    found = bayes_risk(Model(stats.zipf(2.5), no_evidence), Squared(), 0)
    assert_allclose(found, inf, rtol=1e-8)
    found = bayes_risk(Model(stats.zipf(3), no_evidence), Squared(), 0)
    assert_allclose(found, inf, rtol=1e-8)


def test_continuous_sampling():
    found = bayes_risk(Model(stats.poisson(3), unit_normal), Squared(), identity)
    assert_allclose(found, 1, rtol=1e-8)
    found = bayes_risk(
        Model(stats.poisson(3), lambda t: stats.norm(t, 0.01)), Squared(), identity
    )
    assert_allclose(found, 1e-4, rtol=1e-8)
    found = bayes_risk(
        Model(stats.rv_discrete(values=([0, 1000], [0.5, 0.5])), unit_normal),
        Squared(),
        identity,
    )
    assert_allclose(found, 1, rtol=1e-8)
    found = bayes_risk(
        Model(stats.rv_discrete(values=([2], [1])), unit_normal), Squared(), identity
    )
    assert_allclose(found, 1, rtol=1e-8)
    found = bayes_risk(Model(stats.geom(0.01), unit_normal), Squared(), identity)
    assert_allclose(found, 1, rtol=1e-8)
    found = bayes_risk(Model(stats.poisson(4), unit_normal), Absolute(), identity)
    assert_allclose(found, sqrt(2 / pi), rtol=1e-8)


def test_a_narrow_window_around_each_atom():
    found = bayes_risk(
        Model(stats.bernoulli(0.5), unit_normal), ZeroOne(0.001), identity
    )
    assert_allclose(found, 2 * special.ndtr(-0.001), rtol=1e-8)
    found = bayes_risk(Model(stats.poisson(4), unit_normal), ZeroOne(0.01), identity)
    assert_allclose(found, 2 * special.ndtr(-0.01), rtol=1e-8)


def test_a_prior_with_two_tails():
    found = bayes_rule(Model(stats.dlaplace(0.5), no_evidence), Combined(Squared()))(1)
    assert_allclose(found, stats.dlaplace(0.5).stats(), rtol=1e-8, atol=1e-13)


def test_a_support_that_depends_on_theta():
    found = bayes_rule(
        Model(stats.randint(1, 1001), lambda t: stats.randint(1, t + 1)), Squared()
    )(60)
    assert_allclose(found, 941 / sum(1 / np.arange(60, 1001)), rtol=1e-8)
    found = bayes_risk(
        Model(stats.randint(1, 101), lambda t: stats.randint(1, t + 1)),
        Squared(),
        lambda x: 2 * x - 1,
    )
    assert_allclose(found, np.mean((np.arange(1, 101) ** 2 - 1) / 3), rtol=1e-8)
    found = bayes_rule(
        Model(stats.geom(0.2), lambda t: stats.randint(t, t + 2)), Squared()
    )(500)
    assert_allclose(found, 499 + 0.8 / 1.8, rtol=1e-8)
    found = bayes_risk(
        Model(stats.bernoulli(0.5), lambda t: stats.uniform(3 * t, 1)), Squared(), 0
    )
    assert_allclose(found, 0.5, rtol=1e-8)


def test_ties_take_the_smallest_fractile():
    found = bayes_rule(Model(stats.randint(0, 4), no_evidence), Absolute())(1)
    assert_allclose(found, 1, rtol=1e-8)
    found = bayes_rule(Model(stats.randint(0, 10), no_evidence), Linear(3, 7))(1)
    assert_allclose(found, 2, rtol=1e-8)


def test_a_window_is_centred_on_the_atoms_that_it_covers():
    found = bayes_rule(
        Model(
            stats.rv_discrete(values=([0.1, 0.2, 0.7], [0.3, 0.3, 0.4])), no_evidence
        ),
        ZeroOne(0.05),
    )(1)
    assert_allclose(found, 0.15, rtol=1e-8)


def test_newer_and_shifted_priors():
    found = bayes_rule(Model(stats.Binomial(n=5, p=0.3), no_evidence), Squared())(1)
    assert_allclose(found, 1.5, rtol=1e-8)
    found = bayes_rule(Model(stats.binom(5, 0.3, loc=0.5), no_evidence), Squared())(1)
    assert_allclose(found, 2, rtol=1e-8)


def test_atoms_at_which_sampling_degenerates():
    found = bayes_risk(
        Model(
            stats.rv_discrete(values=([0, 0.2, 1], [0.3, 0.3, 0.4])),
            lambda t: stats.binom(4, t),
        ),
        Squared(),
        lambda x: x / 4,
    )
    assert_allclose(found, 0.3 * 0.04, rtol=1e-8)
    found = bayes_risk(
        Model(
            stats.rv_discrete(values=([0, 0.2, 1], [0.3, 0.3, 0.4])),
            lambda t: stats.Binomial(n=4, p=t),
        ),
        Squared(),
        lambda x: x / 4,
    )
    assert_allclose(found, 0.3 * 0.04, rtol=1e-8)


def test_two_simple_hypotheses():
    found = least_bayes_risk(Model(stats.bernoulli(0.5), unit_normal), ZeroOne(0.1))
    assert_allclose(found, special.ndtr(-0.5), rtol=1e-8)
    found = least_bayes_risk(Model(stats.bernoulli(0.5), unit_normal), Absolute())
    assert_allclose(found, special.ndtr(-0.5), rtol=1e-8)
    found = risk(
        Model(stats.bernoulli(0.5), unit_normal),
        Absolute(),
        bayes_rule(Model(stats.bernoulli(0.5), unit_normal), Absolute()),
        [0, 1],
    )
    assert_allclose(found, [special.ndtr(-0.5)] * 2, rtol=1e-8)


def test_many_questions_about_many_atoms_take_bounded_memory():
    posterior, t = Model(stats.zipf(4), no_evidence).posterior(1), np.arange(1, 120)
    tracemalloc.start()
    found = posterior.sf(t)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_allclose(found, special.zeta(4, t + 1) / special.zeta(4), rtol=1e-7)
    assert peak < 2e8


@pytest.mark.parametrize("size", [300, 5000])
def test_a_long_prior_keeps_its_first_and_last_atoms(size):
    model = Model(stats.randint(1, size + 1), lambda t: stats.bernoulli(0.5 + 0 * t))
    assert_allclose(bayes_rule(model, Squared())(1), (size + 1) / 2, rtol=1e-7)
