"""Vet what a reader hands to a verb, and what the verb hands back."""

from collections.abc import Callable
from contextvars import copy_context
from functools import wraps
from inspect import signature
from typing import Any

import numpy as np

from lib.beliefs import as_belief
from lib.losses import Combined, as_loss
from lib.models import BaseModel
from lib.numerics import floats, interpolation
from lib.numerics.checks import data, reals, refuse
from lib.numerics.distributions import Batches
from lib.rules import Rule, for_reader


def checked(verb: Callable[..., Any]) -> Callable[..., Any]:
    """Give a verb its arguments in the forms that its annotations name."""
    names = signature(verb)

    @wraps(verb)
    def call(*args: Any, **named: Any) -> Any:
        if any(isinstance(argument, Rule | Batches) for argument in args):
            return verb(*args)  # Another verb is calling, and has done the rest.
        given = dict.fromkeys(names.parameters) | names.bind(*args, **named).arguments
        return copy_context().run(_answer, verb, given)

    return call


def _vetted(name: str, value: Any, given: dict[str, Any]) -> Any:
    model: Any = given.get("model")
    match name:
        case "model" if not isinstance(value, BaseModel):
            refuse(name, value, "a BetaBinomial, GammaPoisson, NormalNormal or Model")
        case "belief":
            return Batches.of(as_belief(value))
        case "loss":
            return as_loss(value)
        case "rule" | "rival":
            return Rule(name, value, model, given["loss"])
        case "actions" if value is not None:
            return data(name, value).ravel()
        case "x" | "theta":
            return model.check_x(value) if name == "x" else model.check_theta(value)
        case "within":
            ends = reals(name, model.theta_range if value is None else value)
            if ends.shape != (2,) or not -np.inf < ends[0] < ends[1] < np.inf:
                refuse(name, value, "a finite range (low, high) of theta")
            return model.check_theta(ends, name)
    return value


@floats.quiet
def _answer(verb: Callable[..., Any], given: dict[str, Any]) -> Any:
    """Call a verb on flat arrays, and give its result the shape of x or θ."""
    interpolation.fits.set({})
    for key, value in given.items():
        given[key] = _vetted(key, value, given)
    *others, last = given.values()
    name = list(given)[-1]  # Where a verb takes x or theta, that comes last.
    if name == "x":
        values = floats.without_overflow(lambda x: verb(*others, x), last.ravel())
    else:
        values = verb(*others, last.ravel() if name == "theta" else last)
    if name in ("x", "theta", "rule") and isinstance(given["loss"], Combined):
        # So small a result may be made of the square roots of underflowed gammas.
        tiny = np.logical_and(values > 0, values < 1e-145)
        floats.require(~tiny, floats.FloatLimitError())
    shape = last.shape if name in ("x", "theta") else ()
    return for_reader(values, shape) if isinstance(values, np.ndarray) else values
