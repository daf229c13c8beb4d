"""Small parts from which many tests build a model or a rule."""

from scipy import stats


def identity(x):
    return x


def unit_normal(theta):
    return stats.norm(theta, 1)


def no_evidence(theta):
    """A coin toss, which leaves the posterior equal to the prior."""
    return stats.bernoulli(0.5 + 0 * theta)
