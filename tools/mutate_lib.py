"""Plant faults, one at a time, in the statistical core of `lib`, and run its tests.

python -m tools.mutate_lib [--sample N] [--seed S] [--only NUMBER ...]

Cosmic Ray supplies the faults. There are thousands of places for one, so a seeded
sample is tried, on a copy. Survivors are printed, to be judged: many only
move a threshold or a starting point, and change no answer.
"""

# mypy: disable-error-code="import-untyped"
import argparse
import difflib
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from cosmic_ray.ast import ast_nodes, get_ast
from cosmic_ray.mutating import mutate_code
from cosmic_ray.plugins import get_operator, operator_names

ROOT = Path(__file__).resolve().parent.parent
CORE = (
    "adapter arguments atoms counts density distributions families general lattice "
    "logprob losses models posterior quadrature rules search table1 tails verbs"
)
# Slips that someone could make. Most other swaps, + for << say, merely crash.
PLAUSIBLE = re.compile(
    r"_(Add_Sub|Sub_Add|Mul_Div|Div_Mul|Pow_Mul|FloorDiv_Mul|Mod_Div|BitAnd_BitOr"
    r"|BitOr_BitAnd|Lt_GtE|LtE_Gt|Gt_LtE|GtE_Lt|Eq_NotEq|NotEq_Eq|Is_IsNot|IsNot_Is"
    r"|Delete_\w+)$|Replace(True|False|And|Or)With|NumberReplacer|AddNot|ZeroIteration"
)


@dataclass(frozen=True)
class Mutant:
    """One of Cosmic Ray's operators, at its nth chance in a module."""

    module: str
    line: int
    operator: str
    occurrence: int


def places(module: str, source: str) -> list[list[Mutant]]:
    """Return the mutants of a module, grouped by the spot that they change."""
    nodes, spots = list(ast_nodes(get_ast(source))), defaultdict(list)
    for name in sorted(filter(PLAUSIBLE.search, operator_names())):
        operator = get_operator(name)()
        found = [(n, p) for n in nodes for p in operator.mutation_positions(n)]
        for occurrence, (node, (start, end)) in enumerate(found):
            # A bar between types is not arithmetic.
            typed = (
                node.search_ancestor("tfpdef", "annassign")
                or (node.search_ancestor("funcdef", "suite") or node).type == "funcdef"
            )
            if not (typed and "BitOr_" in name):
                spots[start, end].append(Mutant(module, start[0], name, occurrence))
    return [spots[spot] for spot in sorted(spots)]


def pytest(copy: Path, *arguments: str, patience: float | None = None) -> str | None:
    """Run tests in the copy. Return their output, or None if they failed or hung."""
    single = {"OPENBLAS_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    try:
        return subprocess.run(
            [sys.executable, "-m", "pytest", "-x", "--tb=no", *arguments],
            cwd=copy,
            env={**os.environ, **single},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=patience,
            check=True,
        ).stdout
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired):
        return None


def prepare(copy: Path) -> float:
    """Copy `lib` and its tests, and list those quickest first. Return their time."""
    for folder in ("lib", "tests/lib"):
        skipped = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / folder, copy / folder, ignore=skipped)
    shutil.copy(ROOT / "pyproject.toml", copy)
    start = time.monotonic()
    report = pytest(copy, "tests/lib", "--durations=0", "--durations-min=0")
    if report is None:
        sys.exit("The tests fail before any fault is planted.")
    slowest_first = re.findall(r"^[\d.]+s call +(.+)$", report, re.MULTILINE)
    (copy / "order").write_text("\n".join(slowest_first[::-1]), encoding="utf-8")
    seconds = time.monotonic() - start
    if pytest(copy, "@order") is None:
        sys.exit("The tests fail when they are reordered.")
    return seconds


def survives(copy: Path, mutant: Mutant, patience: float) -> list[str]:
    """Return the changed lines if the tests pass with the fault, or else nothing."""
    path = copy / "lib" / f"{mutant.module}.py"
    source = path.read_text(encoding="utf-8")
    faulty = mutate_code(source, get_operator(mutant.operator)(), mutant.occurrence)
    path.write_text(faulty, encoding="utf-8")
    passed = pytest(copy, "@order", patience=patience) is not None
    path.write_text(source, encoding="utf-8")
    changes = difflib.unified_diff(source.splitlines(), faulty.splitlines(), n=0)
    return list(changes)[3:] if passed else []


def main() -> None:
    """Try a sample of mutants, and print the survivors and the score."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, default=200, help="how many to try")
    parser.add_argument("--seed", type=int, default=1986)
    parser.add_argument("--only", type=int, nargs="+", help="retry these survivors")
    options = parser.parse_args()
    if sys.platform == "linux":  # A fault can ask for any amount of memory.
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (4 * 2**30, 4 * 2**30))

    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        patience = 3 * prepare(copy)
        spots = [
            spot
            for name in CORE.split()
            for spot in places(name, (copy / "lib" / f"{name}.py").read_text("utf-8"))
        ]
        chance = random.Random(options.seed)
        chance.shuffle(spots)
        mutants = [chance.choice(spot) for spot in spots][: options.sample]
        numbers, caught = options.only or range(len(mutants)), 0
        for number in numbers:
            mutant = mutants[number]
            change = survives(copy, mutant, patience)
            caught += not change
            verdict = "SURVIVED" if change else "caught"
            print(
                f"{number} lib/{mutant.module}.py:{mutant.line} {verdict}",
                *change,
                sep="\n    ",
                flush=True,
            )
    print(f"Caught {caught} of {len(numbers)}, drawn from {len(spots)} places.")


if __name__ == "__main__":
    main()
