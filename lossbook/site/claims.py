"""Collect the checks that ran, require one for each claim, and write their badges."""

import re
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.errors import ExtensionError
from sphinx.util import logging

from lossbook.site.context import book_of, page_name
from lossbook.source.labels import whose

Check = dict[str, Any]

logger = logging.getLogger(__name__)
VERDICTS_PAGE = "book/verdicts"


def setup(app: Sphinx) -> None:
    app.add_role("verdict", _verdict_role)
    app.add_role("mark", _mark_role)
    app.connect("env-before-read-docs", _start)
    app.connect("env-check-consistency", _require_every_check)


def checks(env: BuildEnvironment) -> dict[str, Check]:
    """The checks of the pages read so far, by their claims' ids."""
    done: dict[str, Check] = vars(env).setdefault("lossbook_checks", {})
    return done


def note_check(env: BuildEnvironment, record: Check, line: int | None) -> None:
    if earlier := checks(env).get(record["id"]):
        message = "%s was already checked in %s"
        location = (env.docname, line)
        logger.warning(message, record["id"], earlier["docname"], location=location)
    checks(env)[record["id"]] = {**record, "docname": env.docname}


def badge(check: Check) -> str:
    """A claim's badge, in MyST. Its first three paragraphs become the line in view."""
    lines = [
        f"(claim-{check['id']})=",
        f":::{{div}} claim claim-{check['verdict']}",
        f"{{verdict}}`{check['verdict']}`\n",
        f"{check['statement']}\n",
        f"{check['evidence']}\n",
        what_is_true(check),
        findings(check),
        f"\n{place(check)} · `{check['id']}`",
        ":::",
    ]
    return "\n".join(lines)


def place(check: Check) -> str:
    return f"{whose(check['id'])}{check['place']}"


def what_is_true(check: Check) -> str:
    return f"**What is true.** {check['instead']}\n" if "instead" in check else ""


def findings(check: Check) -> str:
    return re.sub("(?m)^- ([✓✗])", r"- {mark}`\1`", "\n".join(check["findings"]))


def _verdict_role(
    name: str, raw: str, text: str, *rest: Any, **options: Any
) -> tuple[list[nodes.Node], list[nodes.system_message]]:
    return [nodes.inline(raw, text, classes=["verdict", f"verdict-{text}"])], []


def _mark_role(
    name: str, raw: str, text: str, *rest: Any, **options: Any
) -> tuple[list[nodes.Node], list[nodes.system_message]]:
    outcome = "mark-true" if text == "✓" else "mark-false"
    return [nodes.inline(raw, text, classes=["mark", outcome])], []


def _start(app: Sphinx, env: BuildEnvironment, docnames: list[str]) -> None:
    checks(env).clear()
    docnames.sort(key=lambda docname: docname == VERDICTS_PAGE)


def _require_every_check(app: Sphinx, env: BuildEnvironment) -> None:
    done = checks(env)
    missing = [
        f"{claim['chapter']}: no cell checks the claim {claim_id}"
        for claim_id, claim in book_of(app).register().items()
        if page_name(done.get(claim_id, {}).get("docname", "")) != claim["chapter"]
    ]
    if missing:
        raise ExtensionError("\n".join(missing))
