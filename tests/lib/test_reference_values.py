"""Reference values, computed independently with mpmath or in closed form."""

import numpy as np
import pytest
from numpy import inf
from numpy.testing import assert_allclose
from scipy import stats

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
    crossings,
    posterior_loss,
    regret,
    risk,
)

VALUES = [
    (
        "table 1",
        lambda: crossings(2),
        [0.002659158007519835, 0.2796525831333689],
        1e-09,
        1e-10,
    ),
    (
        "table 1",
        lambda: crossings(3),
        [0.0062463892450118404, 0.2903064087511943],
        1e-09,
        1e-10,
    ),
    (
        "table 1",
        lambda: crossings(4),
        [0.009810916508050837, 0.2958204046634556],
        1e-09,
        1e-10,
    ),
    (
        "table 1",
        lambda: crossings(5),
        [0.013142751827573563, 0.2993577059442565],
        1e-09,
        1e-10,
    ),
    (
        "table 1",
        lambda: crossings(6),
        [0.016212017280127354, 0.3021382501524236],
        1e-09,
        1e-10,
    ),
    (
        "table 1",
        lambda: crossings(7),
        [0.019036809861217564, 0.30465272256033343],
        1e-09,
        1e-10,
    ),
    (
        "table 1",
        lambda: crossings(8),
        [0.021646228005652544, 0.30708841335799875],
        1e-09,
        1e-10,
    ),
    (
        "table 1",
        lambda: crossings(100),
        [0.10972562096759786, 0.38503683501783553],
        1e-09,
        1e-10,
    ),
    (
        "table 1",
        lambda: crossings(10000),
        [0.34936497129726246, 0.46363469846921856],
        1e-09,
        1e-10,
    ),
    (
        "table 1",
        lambda: crossings(1000000),
        [0.4514405908356884, 0.488511013228472],
        1e-09,
        1e-10,
    ),
    (
        "combined risk",
        lambda: risk(
            BetaBinomial(4, 1, 1),
            Combined(Squared()),
            bayes_rule(BetaBinomial(4, 1, 1), Combined(Squared())),
            [0, 0.1, 0.5, 1],
        ),
        [
            0.3380617018914066,
            0.3120351707939668,
            0.35411532490966635,
            0.3380617018914066,
        ],
        1e-09,
        0,
    ),
    (
        "combined risk",
        lambda: risk(
            BetaBinomial(50000, 2, 3),
            Combined(Squared()),
            bayes_rule(BetaBinomial(50000, 2, 3), Combined(Squared())),
            [0.001, 0.25],
        ),
        [0.00028970170277327914, 0.003872699350062392],
        1e-09,
        0,
    ),
    (
        "infinite risk",
        lambda: risk(
            BetaBinomial(10, 0, 0),
            Combined(Squared()),
            bayes_rule(BetaBinomial(10, 0, 0), Combined(Squared())),
            [0, 0.3, 0.5, 1],
        ),
        [0.0, inf, inf, 0.0],
        1e-09,
        0,
    ),
    (
        "infinite risk",
        lambda: risk(
            BetaBinomial(5000, 0, 0),
            Combined(Squared()),
            bayes_rule(BetaBinomial(5000, 0, 0), Combined(Squared())),
            [0, 0.3, 0.5, 1],
        ),
        [0.0, inf, inf, 0.0],
        1e-09,
        0,
    ),
    (
        "bayes rule",
        lambda: bayes_rule(BetaBinomial(20, 2, 3), Combined(Squared()))(6),
        [0.32, 0.00836923076923077],
        1e-09,
        0,
    ),
    (
        "bayes rule",
        lambda: bayes_rule(BetaBinomial(20, 2, 3), Combined(Absolute()))(6),
        [0.3151319915213866, 0.0734517992098249],
        1e-09,
        0,
    ),
    (
        "bayes rule",
        lambda: bayes_rule(BetaBinomial(20, 2, 3), Linear(3, 1))(6),
        0.38039761545784745,
        1e-09,
        0,
    ),
    (
        "bayes rule",
        lambda: bayes_rule(BetaBinomial(20, 2, 3), ZeroOne(0.05))(6),
        0.30589077440225304,
        1e-09,
        0,
    ),
    (
        "target",
        lambda: bayes_rule(
            BetaBinomial(20, 2, 3), Squared(target=lambda t: np.log(t / (1 - t)))
        )(6),
        -0.7878718503718504,
        1e-07,
        0,
    ),
    (
        "target",
        lambda: bayes_rule(
            BetaBinomial(20, 2, 3), Linear(3, 1, target=lambda t: 1 - t)
        )(6),
        0.7455621659749564,
        1e-07,
        0,
    ),
    (
        "weight",
        lambda: bayes_rule(BetaBinomial(20, 2, 3), Absolute(weight=lambda t: t**2))(6),
        0.3671250693341104,
        1e-07,
        0,
    ),
    (
        "weight",
        lambda: bayes_rule(
            BetaBinomial(20, 2, 3), ZeroOne(0.05, weight=lambda t: 1 - t)
        )(6),
        0.2933502761837726,
        1e-07,
        0,
    ),
    (
        "target",
        lambda: bayes_rule(
            BetaBinomial(20, 2, 3), Absolute(target=lambda t: (t - 0.5) ** 2)
        )(6),
        0.034183830662662194,
        1e-07,
        0,
    ),
    (
        "own loss",
        lambda: bayes_rule(
            BetaBinomial(20, 2, 3), lambda t, d: np.exp(2 * (d - t)) - 2 * (d - t) - 1
        )(6),
        0.31178144512414724,
        1e-06,
        0,
    ),
    (
        "posterior loss",
        lambda: posterior_loss(
            BetaBinomial(20, 2, 3), Linear(3, 1), lambda x: x / 20, 6
        ),
        0.16885918821155346,
        1e-09,
        0,
    ),
    (
        "bayes risk",
        lambda: bayes_risk(BetaBinomial(20, 2, 3), Linear(3, 1), lambda x: x / 20),
        0.15831184478249616,
        1e-09,
        0,
    ),
    (
        "regret",
        lambda: regret(BetaBinomial(20, 2, 3), Linear(3, 1), lambda x: x / 20),
        0.043108928311509864,
        1e-09,
        0,
    ),
    (
        "regret",
        lambda: regret(BetaBinomial(20, 2, 3), Squared(), lambda x: x / 20),
        0.002,
        1e-09,
        0,
    ),
    (
        "bayes risk",
        lambda: bayes_risk(BetaBinomial(20, 2, 3), ZeroOne(0.05), lambda x: x / 20),
        0.6076770405167814,
        1e-09,
        0,
    ),
    (
        "bayes risk",
        lambda: bayes_risk(
            BetaBinomial(20, 2, 3),
            Combined(Squared()),
            bayes_rule(BetaBinomial(20, 2, 3), Combined(Squared())),
        ),
        0.17762793324731918,
        1e-09,
        0,
    ),
    (
        "small regret",
        lambda: regret(
            BetaBinomial(20, 2, 3), Squared(), lambda x: (x + 2) / 25 + 2.0**-20
        ),
        9.094947017729282e-13,
        1e-08,
        0,
    ),
    (
        "gamma-poisson",
        lambda: bayes_rule(GammaPoisson(5, 3, 2), Squared(weight=lambda t: 1 / t))(9),
        1.5714285714285714,
        1e-07,
        0,
    ),
    (
        "gamma-poisson",
        lambda: bayes_rule(GammaPoisson(5, 3, 2), Linear(1, 4))(9),
        1.2901288802419637,
        1e-09,
        0,
    ),
    (
        "gamma-poisson",
        lambda: bayes_rule(GammaPoisson(5, 3, 2), ZeroOne(0.25))(9),
        1.5846638310954475,
        1e-09,
        0,
    ),
    (
        "gamma-poisson",
        lambda: bayes_risk(
            GammaPoisson(5, 3, 2),
            Squared(),
            bayes_rule(GammaPoisson(5, 3, 2), Squared()),
        ),
        0.21428571428571427,
        1e-09,
        0,
    ),
    (
        "gamma-poisson",
        lambda: risk(GammaPoisson(5, 3, 2), Squared(), lambda x: x / 5, [0, 0.5, 3000]),
        [0.0, 0.1, 600.0],
        1e-09,
        0,
    ),
    (
        "normal",
        lambda: regret(NormalNormal(5, 2, 1, 3), Absolute(), lambda x: x),
        0.029748594344366712,
        1e-09,
        0,
    ),
    (
        "normal",
        lambda: bayes_risk(
            NormalNormal(5, 2, 1, 3),
            ZeroOne(0.25),
            bayes_rule(NormalNormal(5, 2, 1, 3), ZeroOne(0.25)),
        ),
        0.7705414977105542,
        1e-09,
        0,
    ),
    (
        "normal",
        lambda: risk(
            NormalNormal(5, 2, 1, 3), Absolute(), lambda x: 0.75 * x, [0, 1, 400]
        ),
        [0.5352372348458313, 0.571982189278664, 100.0],
        1e-09,
        0,
    ),
    (
        "normal",
        lambda: risk(NormalNormal(5, 2, 1, 3), ZeroOne(0.25), lambda x: x, 7),
        0.7798546179649191,
        1e-09,
        0,
    ),
    (
        "any prior",
        lambda: bayes_rule(
            Model(stats.cauchy(), lambda t: stats.norm(t, 1)), Combined(Squared())
        )(2),
        [1.2821951026935283, 0.8648682547960839],
        1e-07,
        0,
    ),
    (
        "any prior",
        lambda: bayes_rule(
            Model(stats.cauchy(), lambda t: stats.norm(t, 1)), Combined(Squared())
        )(40),
        [39.94993734335971, 1.0012547070995341],
        1e-07,
        0,
    ),
    (
        "any prior",
        lambda: bayes_risk(
            Model(stats.cauchy(), lambda t: stats.norm(t, 1)), Squared(), lambda x: x
        ),
        1.0,
        1e-07,
        0,
    ),
    (
        "divergence",
        lambda: bayes_risk(
            Model(stats.cauchy(), lambda t: stats.norm(t, 1)),
            Squared(),
            lambda x: 0 * x,
        ),
        inf,
        1e-07,
        0,
    ),
    (
        "narrow posterior",
        lambda: bayes_rule(
            Model(stats.beta(2, 5), lambda t: stats.binom(100000, t)),
            Combined(Squared()),
        )(30000),
        [0.2999990000699951, 2.0998280140288597e-06],
        1e-07,
        0,
    ),
    (
        "any prior",
        lambda: regret(
            Model(stats.triang(0.3), lambda t: stats.binom(6, t)),
            Squared(),
            lambda x: x / 8,
        ),
        0.014443473662995967,
        1e-07,
        0,
    ),
    (
        "two modes",
        lambda: bayes_rule(
            Model(stats.cauchy(0, 1), lambda t: stats.cauchy(t, 0.5)), ZeroOne(0.25)
        )(8),
        7.961208442170451,
        1e-07,
        0,
    ),
    (
        "sum cut short",
        lambda: risk(BetaBinomial(100000, 1, 1), Squared(), lambda x: x / 100000, 0.5),
        2.5e-06,
        1e-09,
        0,
    ),
    (
        "0-1 boundary and tail",
        lambda: risk(BetaBinomial(2000, 1, 1), ZeroOne(0.02), lambda x: x / 2000, 0.5),
        0.07008093164808259,
        1e-09,
        0,
    ),
    (
        "0-1 boundary and tail",
        lambda: risk(BetaBinomial(1000, 1, 1), ZeroOne(0.05), lambda x: x / 1000, 0.5),
        0.0013917415944220861,
        1e-09,
        0,
    ),
    (
        "0-1 boundary and tail",
        lambda: risk(BetaBinomial(3000, 1, 1), ZeroOne(0.15), lambda x: x / 3000, 0.5),
        1.0168160146431269e-61,
        1e-09,
        0,
    ),
    (
        "narrow posterior",
        lambda: bayes_rule(
            BetaBinomial(10000, 1, 1), Combined(Squared(weight=lambda t: 1 + 0 * t))
        )(0),
        [9.998000399920016e-05, 9.994002599020341e-09],
        1e-07,
        0,
    ),
    (
        "weight with no mean",
        lambda: bayes_rule(
            BetaBinomial(10, 1, 1), Squared(weight=lambda t: 1 / (t * (1 - t)))
        )([0, 3, 10]),
        [0.0, 0.3, 1.0],
        1e-07,
        1e-09,
    ),
    (
        "weight with no mean",
        lambda: bayes_risk(
            BetaBinomial(10, 1, 1),
            Squared(weight=lambda t: 1 / (t * (1 - t))),
            lambda x: x / 10,
        ),
        0.1,
        1e-07,
        0,
    ),
    (
        "divergence",
        lambda: posterior_loss(
            BetaBinomial(10, 0.5, 0.5),
            Squared(weight=lambda t: 1 / (t * (1 - t))),
            lambda x: 0.1 + 0 * x,
            0,
        ),
        inf,
        1e-07,
        0,
    ),
    (
        "mode on the edge",
        lambda: bayes_rule(BetaBinomial(10, 0.5, 0.5), Combined(ZeroOne(0.05)))(0),
        [0.05, 0.14155309181288694],
        1e-09,
        0,
    ),
    (
        "integer overflow",
        lambda: bayes_rule(BetaBinomial(2200000, 1, 1), Combined(Squared()))(
            np.int32(1100000)
        ),
        [0.5, 1.1363620867789726e-07],
        1e-09,
        0,
    ),
    (
        "strong prior",
        lambda: BetaBinomial(10, 1e12, 1e12).predictive(5),
        0.24609374999938477,
        1e-09,
        0,
    ),
    (
        "discrete prior",
        lambda: bayes_rule(
            Model(
                stats.rv_discrete(values=([1, 2, 3], [100 / 102, 1 / 102, 1 / 102])),
                lambda t: stats.bernoulli(0.5 + 0 * t),
            ),
            Combined(Absolute()),
        )(1),
        [1.0, 0.029411764705882353],
        1e-07,
        0,
    ),
    (
        "two modes",
        lambda: bayes_rule(
            Model(
                stats.Mixture(
                    [stats.Normal(), stats.Normal(mu=5, sigma=0.05)], weights=[0.8, 0.2]
                ),
                lambda t: stats.bernoulli(0.5 + 0 * t),
            ),
            ZeroOne(0.05),
        )(1),
        5.0,
        1e-06,
        0,
    ),
    (
        "tie",
        lambda: bayes_rule(BetaBinomial(10, 0, 0), ZeroOne(0.05))([0, 10]),
        [0.0, 1.0],
        1e-09,
        1e-09,
    ),
    (
        "loss underflows",
        lambda: bayes_rule(BetaBinomial(10**6, 1, 1), ZeroOne(0.05))(300000),
        0.30159013032063664,
        1e-09,
        0,
    ),
    (
        "heavy tails",
        lambda: regret(
            Model(stats.cauchy(), lambda t: stats.norm(t, 1)), Squared(), lambda x: x
        ),
        0.2292720400845005,
        1e-07,
        0,
    ),
    (
        "posterior",
        lambda: BetaBinomial(20, 2, 3).posterior(6).cdf([0.2, 0.4]),
        [0.08917125877350798, 0.8080547563197021],
        1e-09,
        0,
    ),
    (
        "posterior",
        lambda: (
            Model(stats.beta(2, 3), lambda t: stats.binom(20, t)).posterior(6).ppf(0.9)
        ),
        0.441595560746012,
        1e-07,
        0,
    ),
]
REFUSALS = [
    ("n", lambda: BetaBinomial(-3, 1, 1)),
    ("alpha", lambda: BetaBinomial(10, -1, 1)),
    ("x", lambda: bayes_rule(BetaBinomial(10, 1, 1), Squared())(12)),
    ("theta", lambda: risk(BetaBinomial(10, 1, 1), Squared(), lambda x: x / 10, 1.2)),
    (
        "improper",
        lambda: bayes_risk(BetaBinomial(10, 0, 0), Squared(), lambda x: x / 10),
    ),
    ("eps", lambda: ZeroOne(0)),
    ("n", lambda: crossings(1)),
]


@pytest.mark.parametrize(
    ("call", "want", "rtol", "atol"),
    [pytest.param(*case, id=kind) for kind, *case in VALUES],
)
def test_value(call, want, rtol, atol):
    found = call()
    assert np.shape(found) == np.shape(want)
    assert_allclose(found, want, rtol=rtol, atol=atol)


@pytest.mark.parametrize(("word", "call"), REFUSALS)
def test_refusal(word, call):
    with pytest.raises(ValueError, match=rf"\b{word}\b"):
        call()
