"""The claim check: a verdict computed from evidence, held against the register."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from lib.evidence import ClaimError, Comparison, certified, numeric, symbolic
from lib.report import publish

__all__ = ["ClaimError", "certified", "check", "numeric", "register", "symbolic"]

Evidence = Comparison | Sequence[Comparison]

_REGISTER = Path(__file__).with_name("register")
_WEAKEST_FIRST = ("numeric", "certified", "symbolic")
_REMEDIES = {
    "conditional": "Under the condition",
    "slip": "Repaired",
    "false": "Corrected",
}


def register() -> dict[str, dict[str, str]]:
    """Every claim by its id, with its place, statement and reported verdict."""
    texts = (path.read_text("utf-8") for path in sorted(_REGISTER.glob("*.toml")))
    return {
        claim_id: {field: " ".join(text.split()) for field, text in claim.items()}
        for claim_id, claim in tomllib.loads("\n".join(texts)).items()
    }


def check(
    claim_id: str,
    *,
    stated: Evidence,
    under_condition: Evidence = (),
    repaired: Evidence = (),
    corrected: Evidence = (),
    also: Evidence = (),
) -> None:
    """Compute a claim's verdict and show its badge, or raise :class:`ClaimError`.

    The claim *holds* if ``stated`` is true. Otherwise ``stated`` must be false
    throughout, and one remedy true: ``under_condition`` makes the claim *conditional*,
    ``repaired`` makes it a *slip*, and ``corrected`` makes it *false*. Whatever the
    verdict, the supporting comparisons in ``also`` must be true.

    The badge is headed by the weakest kind of evidence on the true side, whose
    comparisons must between them cover the whole statement. ``also`` does not count.
    """
    if (claim := register().get(claim_id)) is None:
        raise ClaimError(f"{claim_id} is not in the register of claims")
    offered = zip(_REMEDIES, (under_condition, repaired, corrected), strict=True)
    remedies = {name: side for name, given in offered if (side := _listed(given))}
    if not (as_stated := _listed(stated)) or len(remedies) > 1:
        raise ClaimError(f"{claim_id} needs the stated form and at most one remedy")

    verdict, carrying = next(iter(remedies.items()), ("holds", as_stated))
    opening = {"holds": "", "slip": "In our copy"}.get(verdict, "As stated")
    # Each comparison, with the words that lead into it and how it must come out.
    sides = [(opening, found, verdict == "holds") for found in as_stated]
    sides += [(_REMEDIES[verdict], found, True) for found in remedies.get(verdict, [])]
    sides += [("Also", found, True) for found in _listed(also)]
    reported = f"{claim_id} is reported as '{claim['verdict']}', but"
    for _, found, should_be in sides:
        if found.true != should_be:
            outcome = f"came out {str(found.true).lower()} ({found.detail})"
            raise ClaimError(f'{reported} "{found.what}" {outcome}')
    if verdict != claim["verdict"]:
        raise ClaimError(f"{reported} is '{verdict}'")

    evidence = min((found.kind for found in carrying), key=_WEAKEST_FIRST.index)
    findings = [_finding(words, found) for words, found, _ in sides]
    heading = f"**{verdict.title()}** · `{claim_id}` · {claim['place']} · {evidence}"
    instead = [f"**What is true.** {claim['instead']}"] if remedies else []
    badge = "\n\n".join([heading, claim["statement"], *instead, "\n".join(findings)])
    shown = {"text/markdown": "\n".join(f"> {line}" for line in badge.splitlines())}
    record = {"id": claim_id, "evidence": evidence, "findings": findings}
    comparisons = [asdict(found) for _, found, _ in sides]
    publish(shown, "claim", **record, comparisons=comparisons, **claim)


def _listed(evidence: Evidence) -> list[Comparison]:
    found = list(evidence) if isinstance(evidence, Sequence) else [evidence]
    if not all(isinstance(comparison, Comparison) for comparison in found):
        raise TypeError("a check takes symbolic, certified or numeric comparisons")
    return found


def _finding(opening: str, found: Comparison) -> str:
    """One comparison as an item of a Markdown list. Only its ``what`` is Markdown."""
    detail = re.sub(r"([\\`*_$<\[\]])", r"\\\1", found.detail)
    text = f"{' '.join(found.what.split())} ({found.kind}; {detail})"
    mark = "✓" if found.true else "✗"
    return f"- {mark} *{opening}:* {text}" if opening else f"- {mark} {text}"
