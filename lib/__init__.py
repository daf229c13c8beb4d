"""Statistical decision theory: any model, any loss, five verbs."""

from lib.general import Model
from lib.losses import Absolute, Combined, Linear, Squared, ZeroOne
from lib.models import BetaBinomial, GammaPoisson, NormalNormal
from lib.table1 import crossings
from lib.verbs import bayes_risk, bayes_rule, posterior_loss, regret, risk

__all__ = [
    "Absolute",
    "BetaBinomial",
    "Combined",
    "GammaPoisson",
    "Linear",
    "Model",
    "NormalNormal",
    "Squared",
    "ZeroOne",
    "bayes_risk",
    "bayes_rule",
    "crossings",
    "posterior_loss",
    "regret",
    "risk",
]
