"""What `evaluate` gives for several skills, for two side by side, and for none: blocks, and their JSON."""

from collections.abc import Sequence
from typing import Any

from skillgauge.evaluation.comparison import lay_out_comparison, lay_out_overview
from skillgauge.evaluation.layout import lay_out
from skillgauge.evaluation.report import Evaluation
from skillgauge.reports import findings as wording
from skillgauge.reports.blocks import Block, Bullets, Diff, Heading, Text
from skillgauge.results import Finding
from skillgauge.trends.versions import diff
from skillgauge.wording import Lang, tr

Json = dict[str, Any]
Document = tuple[list[Block], Json]


def of_all(done: Sequence[Evaluation], fields: list[Json], lang: Lang) -> Document:
    each = (block for evaluation in done for block in lay_out(evaluation, lang))
    return [*lay_out_overview(done, lang), *each], {"skills": fields}


def of_pair(pair: dict[str, Evaluation], fields: list[Json], lang: Lang) -> Document:
    """Two versions of one skill come with their diff."""
    first, second = (evaluation.subject for evaluation in pair.values())
    change = diff(second.text, first.text) if first.key == second.key else ""
    blocks = [*lay_out_comparison(pair, lang), *([Diff(change)] if change else [])]
    return blocks, {"compare": fields, "diff": change or None}


def of_findings(
    found: Sequence[Finding], covered: wording.Coverage, recent: list[str], lang: Lang
) -> Document:
    items = [
        "\n".join(wording.brief(one, lang)) + f" ({wording.command(one)})"
        for one in found
        if one.state == "open"
    ]
    blocks: list[Block] = [
        Heading(tr(lang, "What to change"), 1),
        Bullets(items) if items else Text(wording.all_clear(covered, lang)),
        *map(Text, offer(recent, lang)),
    ]
    return blocks, {"findings": [wording.as_json(one, lang) for one in found], "recent": recent}


def offer(recent: list[str], lang: Lang) -> list[str]:
    if not recent:
        return []
    lately = tr(lang, "Used lately: {skills}", skills=", ".join(recent))
    return [lately, tr(lang, "Name one: skillgauge evaluate SKILL")]
