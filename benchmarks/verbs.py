"""Time `lib` against what a reader would write: ``python -m benchmarks.verbs``.

Prints four Markdown tables. Times are processor time, the best of several runs,
and include building the model. Name sections to run only those: targets, waits,
growth, grid.
"""

import argparse
import time
import tracemalloc
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import special, stats

from benchmarks.peers import races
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

WRONG = 1e-6  # a peer with a larger relative error does not count


def timed(work: Callable[[], Any], budget: float = 0.3) -> tuple[float, Any]:
    """Return the least processor time of as many runs as fit, and the result."""
    best, start = np.inf, time.process_time()
    while True:
        before = time.process_time()
        result = work()
        now = time.process_time()
        best = min(best, now - before)
        if now - start > budget:
            return best, result


def seconds(value: float) -> str:
    """Format a time with three digits and a unit."""
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if value >= 0.9995 * size:
            return f"{value / size:.3g} {unit}"
    return f"{value * 1e6:.3g} µs"


def print_table(title: str, header: list[str], rows: Iterable[list[str]]) -> None:
    """Print a Markdown table, each row as soon as it is measured."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{' --- |' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def target_rows() -> Iterator[list[str]]:
    """Run each race, and say whether `lib` met its target."""
    for race in races():
        ours, our_result = timed(race.ours)
        theirs, their_result = timed(race.peer)
        errors = race.error(our_result), race.error(their_result)
        ratio = theirs / ours
        verdict = "met" if ratio >= race.target else "**missed**"
        yield [
            race.work,
            race.peer_name,
            seconds(ours),
            seconds(theirs),
            f"{ratio:,.0f}×" if ratio >= 10 else f"{ratio:.2g}×",
            f"{race.target:,g}×",
            *(f"{error:.0e}" for error in errors),
            "peer is wrong" if errors[1] > WRONG else verdict,
        ]


def wait_rows() -> Iterator[list[str]]:
    """Time the calls that need a search or an integral at every x."""
    counts, gauge = GammaPoisson(10, 2, 0.1), NormalNormal(10, 1, 0, 1)
    cauchy = Model(stats.cauchy(), lambda t: stats.norm(t, 1))

    def huber(t: Any, d: Any) -> Any:
        return special.huber(1, t - d)

    def stein(t: Any, d: Any) -> Any:
        return d / t - np.log(d / t) - 1

    def curve(model: Model) -> Any:
        median = bayes_rule(model, Absolute())
        return risk(model, Absolute(), median, np.linspace(-10, 10, 101))

    jobs: dict[str, Callable[[], Any]] = {
        "`regret`, Huber's loss, `GammaPoisson(10, 2, 0.1)`": lambda: regret(
            counts, huber, lambda x: x / 10
        ),
        "`regret`, Stein's loss, the same model": lambda: regret(
            counts, stein, lambda x: (x + 1) / 10
        ),
        "`regret`, a one-sided test, the same model": lambda: regret(
            counts, lambda t, d: (t > 20) != (d == 1), lambda x: x > 210
        ),
        "`regret`, Huber's loss, `NormalNormal(10, 1, 0, 1)`": lambda: regret(
            gauge, huber, lambda x: x
        ),
        "`regret`, Huber's loss, a Cauchy prior": lambda: regret(
            cauchy, huber, lambda x: x
        ),
        "`risk` of the median under a Cauchy prior, at 101 θ": partial(curve, cauchy),
        "The same under Cauchy sampling": partial(
            curve, Model(stats.norm(), stats.cauchy)
        ),
    }
    for name, job in jobs.items():
        yield [name, seconds(timed(job)[0])]


def growth_rows() -> Iterator[list[str]]:
    """Measure time and peak memory at n = 10⁶ and 10⁷."""

    def combined_risk(n: int) -> Any:
        model, loss = BetaBinomial(n, 2, 3), Combined(Squared())
        return risk(model, loss, bayes_rule(model, loss), np.linspace(0, 1, 501))

    def plain(verb: Callable[..., Any], loss: Any, *rest: Any) -> Callable[[int], Any]:
        return lambda n: verb(BetaBinomial(n, 2, 3), loss, lambda x: x / n, *rest)

    jobs = {
        "`risk`, squared, 501 θ": plain(risk, Squared(), np.linspace(0, 1, 501)),
        "`risk`, combined, 501 θ": combined_risk,
        "`bayes_risk`, squared": plain(bayes_risk, Squared()),
        "`bayes_risk`, absolute": plain(bayes_risk, Absolute()),
        "`regret`, squared": plain(regret, Squared()),
        "`crossings`": crossings,
    }
    for name, job in jobs.items():
        times, peaks = [], []
        for n in (10**6, 10**7):
            times.append(timed(partial(job, n), budget=1.0)[0])
            tracemalloc.start()
            job(n)
            peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
            tracemalloc.stop()
        yield [
            name,
            *map(seconds, times),
            f"{times[1] / times[0]:.1f}×",
            *(f"{peak:.1f} MB" for peak in peaks),
            f"{peaks[1] / peaks[0]:.1f}×",
        ]


def grid_rows() -> Iterator[list[str]]:
    """Time every verb with every model and loss, on a small and a large problem."""
    # Each model comes with the x that estimates θ = 1.
    models: dict[str, Callable[[int], tuple[Any, float]]] = {
        "`BetaBinomial`": lambda n: (BetaBinomial(n, 1.5, 2.5), n),
        "`GammaPoisson`": lambda n: (GammaPoisson(n, 6, 15), n),
        "`NormalNormal`": lambda n: (NormalNormal(n, 0.5, 0.4, 0.2), 1),
        "`Model`, binomial": lambda n: (
            Model(stats.triang(0.3), lambda t: stats.binom(n, t)),
            n,
        ),
        "`Model`, normal": lambda n: (
            Model(stats.logistic(0.4, 0.1), lambda t: stats.norm(t, 0.5 / n**0.5)),
            1,
        ),
    }
    losses: dict[str, Any] = {
        "squared": Squared(),
        "absolute": Absolute(),
        "linear": Linear(3, 1),
        "0-1": ZeroOne(0.03),
        "combined": Combined(Squared()),
        "weight and target": Absolute(weight=lambda t: 1 + t * t, target=np.tanh),
        "own": lambda t, d: np.log1p(25 * (d - t) ** 2),
    }
    for model_name, build in models.items():
        for loss_name, loss in losses.items():
            small = verb_times(*build(13), loss, np.array([0.31]))
            large = verb_times(*build(700), loss, np.linspace(0.02, 0.98, 101))
            cells = (f"{a} / {b}" for a, b in zip(small, large, strict=True))
            yield [model_name, loss_name, *cells]


def verb_times(model: Any, unit: float, loss: Any, theta: Any) -> list[str]:
    """Time the five verbs, with the usual estimate as the rule."""
    x = np.round(theta * unit) if unit > 1 else theta

    def rule(x: Any) -> Any:
        return (x / unit, 0.01) if isinstance(loss, Combined) else x / unit

    jobs: list[Callable[[], Any]] = [
        lambda: bayes_rule(model, loss)(x),
        lambda: posterior_loss(model, loss, rule, x),
        lambda: risk(model, loss, rule, theta),
        lambda: bayes_risk(model, loss, rule),
        lambda: regret(model, loss, rule),
    ]
    return [seconds(timed(job, budget=0.03)[0]) for job in jobs]


SECTIONS = {
    "targets": (
        "Against a peer",
        "Work|Peer|`lib`|Peer's time|Speed-up|Target|`lib`'s error|Peer's error|Result",
        target_rows,
    ),
    "waits": ("The longest waits", "Work|Time", wait_rows),
    "growth": (
        "From n = 10⁶ to 10⁷",
        "Work|Time, 10⁶|Time, 10⁷|Growth|Memory, 10⁶|Memory, 10⁷|Growth",
        growth_rows,
    ),
    "grid": (
        "Every verb: n = 13 at one point / n = 700 at 101 points",
        "Model|Loss|`bayes_rule`|`posterior_loss`|`risk`|`bayes_risk`|`regret`",
        grid_rows,
    ),
}


def main() -> None:
    """Print the tables that were asked for."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="section")
    for name in parser.parse_args().sections or SECTIONS:
        if name not in SECTIONS:
            parser.error(f"choose sections from {', '.join(SECTIONS)}, not {name!r}")
        title, header, rows = SECTIONS[name]
        print_table(title, header.split("|"), rows())


if __name__ == "__main__":
    main()
