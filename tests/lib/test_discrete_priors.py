"""`Model` with a discrete prior."""

import tracemalloc

import numpy as np
import pytest
from numpy import inf, pi, sqrt
from numpy.testing import assert_allclose, assert_array_equal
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

pytestmark = pytest.mark.slow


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


def test_listed_atoms_may_be_shifted_and_may_have_no_mass():
    listed = stats.rv_discrete(values=([1, 2.5, 4, 9], [0, 0.25, 0.75, 0]))
    posterior = Model(listed(loc=-2), stats.poisson).posterior(0)
    masses = np.array([0.25, 0.75]) * np.exp([-0.5, -2])
    assert_allclose(posterior.pmf([0.5, 2]), masses / masses.sum())
    assert_array_equal(posterior.ppf([0, 1]), [0.5, 2])


def test_sampling_may_list_its_atoms():
    die = stats.rv_discrete(values=([0.1, 0.25, 7.3], [0.5, 0.3, 0.2]))
    for prior in (stats.uniform(), stats.bernoulli(0.3)):
        model = Model(prior, lambda t: die)
        assert_allclose(model.predictive([0.1, 0.2, 7.3, 8]), [0.5, 0, 0.2, 0])
        with pytest.raises(ValueError, match="probabilities of x add up to"):
            risk(model, Absolute(), identity, 0)  # They are not a whole number apart.


def test_sampling_may_list_counts_whose_chances_depend_on_theta():
    def genotypes(t):
        chances = [(1 - t) ** 2, 2 * t * (1 - t), t**2]
        return stats.rv_discrete(values=([0, 1, 2], chances))

    found = risk(
        Model({0.2: 0.5, 0.5: 0.5}, genotypes), Squared(), lambda x: x / 2, 0.2
    )
    assert_allclose(found, 0.08)


@pytest.mark.parametrize(
    "prior", [stats.binom(5, 0.3, 0.1), stats.binom(5, 0.3, loc=0.1)]
)
def test_a_shift_that_rounds_loses_no_atom(prior):
    model = Model(prior, no_evidence)
    assert_allclose(model.posterior(1).mean(), 1.6)
    shifted = Model(stats.uniform(), lambda t: prior)
    assert_allclose(shifted.predictive([4.1, 4.3]), [stats.binom.pmf(4, 5, 0.3), 0])


def test_a_power_law_tail_may_start_far_from_zero():
    model = Model(stats.zipf(4, loc=10**6), no_evidence)
    assert_allclose(model.posterior(1).mean() - 1e6, stats.zipf(4).mean(), rtol=1e-7)


@pytest.mark.parametrize("x", [5e4, 2e5])
def test_a_peak_far_out_in_a_long_tail_is_summed(x):
    theta = np.arange(1, 3e6)
    masses = theta**-3 / (100 + (theta - x) ** 2)
    rest = 1 / (3 * theta[-1] ** 3)  # of the numerator, to leading order
    found = Model(stats.zipf(3), lambda t: stats.cauchy(t, 10)).posterior(x).mean()
    assert_allclose(found, (masses @ theta + rest) / masses.sum(), rtol=1e-8)


def test_a_long_tail_that_is_cut_off_out_of_reach_is_refused():
    model = Model(stats.zipf(2), lambda t: stats.bernoulli(1.0 * (t < 1e12)))
    with pytest.raises(ValueError, match="not established"):
        model.posterior(1).mean()


@pytest.mark.parametrize(
    "sampling", [lambda t: stats.norm(np.log(t)), lambda t: stats.t(30, t)]
)
def test_a_steep_tail_is_summed_whatever_its_form(sampling):
    model, theta = Model(stats.zipf(2), sampling), np.arange(1, 10**5)
    masses = sampling(theta).pdf(2) / theta**2.0
    assert_allclose(model.posterior(2).mean(), masses @ theta / masses.sum(), rtol=1e-9)


def test_a_weight_may_be_infinite_at_an_impossible_atom():
    model = Model(stats.binom(4, 0.5), stats.poisson)
    masses = stats.binom.pmf([1, 2, 3, 4], 4, 0.5) * np.exp([-1, -2, -3, -4])
    found = bayes_rule(model, Squared(weight=lambda t: 1 / t))([0, 1])
    assert_allclose(found, [0, masses @ [1, 2, 3, 4] / masses.sum()])


def test_a_window_covers_atoms_two_eps_apart_and_no_farther():
    for gap, centre in ((0, 1000.1), (1e-11, 1003)):
        values = [1000, 1000.2 + gap, 1003]
        prior = stats.rv_discrete(values=(values, [0.3, 0.3, 0.4]))
        found = bayes_rule(Model(prior, no_evidence), ZeroOne(0.1))(1)
        assert_allclose(found, centre, rtol=1e-14)


def test_a_posterior_may_sit_at_either_end_of_a_long_range():
    size = 10**6
    model = Model(stats.randint(1, size + 1), lambda t: stats.uniform(t - 0.7, 1.4))
    assert_allclose(bayes_rule(model, Squared())([0.5, size + 0.5]), [1, size])


def test_a_cdf_never_passes_one():
    posterior = Model(stats.binom(30, 0.37), unit_normal).posterior(11.3)
    assert posterior.cdf(99) <= 1
    assert posterior.sf(-1) <= 1


@pytest.mark.parametrize("x", [1, 60, 10**5])
def test_the_largest_serial_number_under_a_power_law(x):
    model = Model(stats.zipf(3), lambda t: stats.randint(1, t + 1))
    want = special.zeta(3, x) / special.zeta(4, x)
    assert_allclose(bayes_rule(model, Squared())(x), want, rtol=1e-9)


def test_a_prior_too_wide_to_list_is_sampled():
    model = Model(stats.geom(1e-6), no_evidence)
    found = bayes_rule(model, Combined(Squared()))(0)
    assert_allclose(found, model.prior.stats(), rtol=1e-8)
    posterior = model.posterior(0)
    assert_allclose(posterior.pmf([5, 12_000, inf]), [*model.prior.pmf([5, 12_000]), 0])
    assert posterior.ppf(0.01) == model.prior.ppf(0.01)
    assert posterior.median() == model.prior.median()
    assert posterior.ppf(1) == inf
    assert_allclose(posterior.sf(1e5), model.prior.sf(1e5), rtol=1e-9)
    with pytest.raises(ValueError, match="more values than can be listed"):
        bayes_rule(model, ZeroOne(1e4))(0)


def test_a_rule_may_level_off_far_out_in_a_power_law():
    model, x = Model(stats.uniform(1.2, 3), stats.zipf), np.arange(1, 10**5)
    head = (x - 2.5) ** 2 @ x**-2.5
    want = (head + (1e5 - 2.5) ** 2 * special.zeta(2.5, 1e5)) / special.zeta(2.5)
    found = risk(model, Squared(), lambda x: np.minimum(x, 1e5), 2.5)
    assert_allclose(found, want, rtol=1e-7)


@pytest.mark.parametrize("prior", [stats.randint(-100, 150), stats.dlaplace(0.001)])
def test_a_second_peak_between_the_points_tried_is_kept(prior):
    model = Model(prior, lambda t: stats.norm(t * t, 1))
    rule = bayes_rule(model, Combined(Squared()))
    for root in (23, 49, 77, 98):
        assert_allclose(rule(root**2), (0, root**2), atol=1e-9)


def test_a_lopsided_pair_of_peaks_far_apart():
    model = Model(stats.dlaplace(0.001), lambda t: stats.norm(abs(t - 100), 1))
    want = 100 - (2345 - 0.001) * np.tanh(0.1)
    assert_allclose(bayes_rule(model, Squared())(2345), want, rtol=1e-7)


def test_a_pole_of_the_weight_at_zero_counts_however_improbable():
    model = Model(stats.randint(0, 10**5), unit_normal)
    for weight in (lambda t: 1 / t, lambda t: np.exp(t) / t):
        assert bayes_rule(model, Squared(weight=weight))(60) == 0
    model = Model(stats.geom(0.5, loc=-1), lambda t: stats.binom(t, 0.5))
    assert bayes_rule(model, Squared(weight=lambda t: np.exp(t) / t))(0) == 0


@pytest.mark.parametrize("size", [1000, 5000])
def test_a_formula_may_break_down_at_atoms_too_improbable_for_a_float(size):
    model = Model(stats.randint(1, size + 1), unit_normal)
    assert_allclose(bayes_rule(model, Squared(weight=np.exp))(20), 21)
    found = bayes_rule(model, lambda t, d: np.log(np.cosh(t - d)))(20)
    assert_allclose(found, 20, rtol=1e-6)


def test_a_likelihood_that_is_truly_zero_beside_a_faint_one():
    model = Model(stats.bernoulli(0.5), stats.poisson)
    found = risk(model, Squared(), bayes_rule(model, Squared()), 1)
    assert_allclose(found, np.e / (1 + np.e) ** 2)
    model = Model(stats.randint(1, 3), lambda t: stats.geom(t / 2))
    assert bayes_rule(model, Squared())(1000) == 1


def test_a_ripple_in_a_tail_too_long_to_list_is_summed():
    model = Model(stats.zipf(3), lambda t: stats.randint(1, t + 1))
    thirds = sum(first % 3 * special.zeta(4, first / 3) for first in (1000, 1001))
    found = bayes_rule(model, Squared(target=lambda t: t % 3))(1000)
    assert_allclose(found, thirds / 3**4 / special.zeta(4, 1000), rtol=1e-7)


def test_a_weight_that_overflows_after_its_terms_have_died_is_no_pole():
    model = Model(stats.geom(0.5), lambda t: stats.binom(t, 0.5))
    assert_allclose(bayes_rule(model, Squared(weight=np.exp))(0), 1 / (1 - np.e / 4))
    with pytest.raises(ValueError, match="overflows"):
        bayes_rule(model, Squared(weight=lambda t: 4.0**t))(0)


def test_a_search_tries_between_two_atoms():
    model = Model(stats.poisson(3), lambda t: stats.binom(t, 0.5))
    assert bayes_rule(model, lambda t, d: abs(t - d) > 0.5)(0) == 1.5


def test_a_bayes_risk_stops_where_a_light_tail_has_died():
    model = Model(stats.geom(0.3), lambda t: stats.randint(1, t + 1))
    want = (model.prior.moment(2) - 1) / 3
    assert_allclose(bayes_risk(model, Squared(), lambda x: 2 * x - 1), want, rtol=1e-7)


def test_underflow_in_scipys_prior_is_refused_only_where_it_matters():
    model = Model(stats.dlaplace(1), lambda t: stats.poisson(2, loc=t))
    assert_allclose(bayes_risk(model, Squared(), lambda x: x - 2), 2, rtol=1e-7)
    assert_allclose(model.posterior(650).mean(), 650 - 2 * np.e)
    for x in (750, -744):
        with pytest.raises(ValueError, match="underflows"):
            Model(stats.dlaplace(1), unit_normal).posterior(x)


def test_an_improbable_zero_spoils_no_formula_that_fails_there():
    model = Model(stats.randint(0, 3000), unit_normal)
    found = bayes_rule(model, lambda t, d: np.cosh(t - d))([1000, 2500])
    assert_allclose(found, [1000, 2500], rtol=1e-9)
    assert bayes_rule(model, Absolute(weight=lambda t: t / t))(1000) == 1000


def test_a_target_that_is_infinite_at_an_improbable_zero_leaves_no_rule():
    with pytest.raises(ValueError, match="every decision has infinite"):
        bayes_rule(Model(stats.randint(0, 3000), unit_normal), Squared(target=np.log))(
            1000
        )


def test_a_likelihood_may_pick_out_any_one_atom_of_a_short_range():
    model = Model(stats.randint(1, 4001), lambda t: stats.randint(3 * t, 3 * t + 3))
    for theta in ([777], [1234, 2999, 3333]):
        assert_allclose(bayes_rule(model, Squared())(3 * np.array(theta)), theta)


def test_a_dip_between_the_sampled_values_is_harmless():
    model = Model(
        stats.zipf(3),
        lambda t: stats.bernoulli(np.where(abs(t - 2**23) < 9, 1e-9, 0.5)),
    )
    assert_allclose(model.posterior(1).mean(), model.prior.mean(), rtol=1e-7)


@pytest.mark.parametrize("size", [300, 600, 4000])
def test_a_likelihood_may_favour_scattered_atoms_of_a_short_range(size):
    prior, want = stats.randint(1, size + 1), np.arange(3, size + 1, 97).mean()
    sharp = Model(prior, lambda t: stats.bernoulli(1.0 * (t % 97 == 3)))
    assert_allclose(sharp.posterior(1).mean(), want)
    blurred = Model(prior, lambda t: stats.norm(t % 97, 0.1))
    assert_allclose(blurred.posterior(3).mean(), want)
