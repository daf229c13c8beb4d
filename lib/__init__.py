"""Statistical decision theory: any model, any loss, a few verbs. Start at `verbs`."""

from lib.losses import Absolute, Combined, Linear, Squared, ZeroOne
from lib.models import BetaBinomial, GammaPoisson, Model, NormalNormal
from lib.table1 import crossings
from lib.verbs import (
    bayes_risk,
    bayes_rule,
    decide,
    posterior_loss,
    regret,
    risk,
    where_better,
)

__all__ = ["BetaBinomial", "GammaPoisson", "Model", "NormalNormal"]
__all__ += ["Absolute", "Combined", "Linear", "Squared", "ZeroOne"]
__all__ += ["bayes_risk", "bayes_rule", "decide", "posterior_loss", "regret", "risk"]
__all__ += ["crossings", "where_better"]
