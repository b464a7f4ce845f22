"""A proposal as JSON, and as blocks to read."""

from collections.abc import Iterator
from typing import Any

from skillgauge.lab.improve.body import Revision
from skillgauge.lab.improve.description import Score, Search
from skillgauge.lab.improve.proposal import Proposal
from skillgauge.lab.results import plain
from skillgauge.labels import UNKNOWN, percent, shell_word
from skillgauge.redact import excerpt
from skillgauge.reports.blocks import Block, Table, Text
from skillgauge.wording import Lang, tr


def record(proposal: Proposal, lang: Lang) -> dict[str, Any]:
    return {name: plain(getattr(proposal, name), lang) for name in ("description", "body", "diff")}


def blocks(proposal: Proposal, lang: Lang) -> Iterator[Block]:
    if proposal.description:
        yield from _search(proposal.description, lang)
        yield Text("")
    if proposal.body:
        yield from map(Text, _revision(proposal.body, lang))
        yield Text("")
    yield Text(proposal.diff or tr(lang, "No change was shown to do better."))


def _search(search: Search, lang: Lang) -> Iterator[Block]:
    yield Text(tr(lang, "Description: {reason}", reason=search.reason.render(lang)))
    rows = [
        [
            str(number or tr(lang, "present")),
            _score(c.train),
            _score(c.held_out),
            UNKNOWN if c.p is None else f"+{c.gained} −{c.lost}, p={c.p:.2f}",
            excerpt(c.description, 100),
        ]
        for number, c in enumerate(search.candidates)
    ]
    yield Table(
        ["", tr(lang, "Training"), tr(lang, "Held out"), tr(lang, "Gained, lost"), ""], rows, {1, 2, 3}
    )
    for refusal in search.refused:
        yield Text(tr(lang, "Not tried: {why}", why=refusal))


def _score(score: Score | None) -> str:
    return f"{score.right}/{score.cases}" if score and score.score is not None else UNKNOWN


def _revision(body: Revision, lang: Lang) -> Iterator[str]:
    yield tr(lang, "Body: {reason}", reason=body.reason.render(lang))
    yield from (f"  {cause}" for cause in body.causes)
    yield from (f"  {excerpt(edit.new, 100)} ({excerpt(edit.why)})" for edit in body.edits)
    if paired := body.paired:
        new, old = map(percent, body.pass_rates.values())
        yield tr(
            lang,
            "Pass rate {old} → {new}. Paired difference {mean:+.2f} "
            "(95% interval {low:+.2f} to {high:+.2f}, {pairs} pair(s)).",
            old=old,
            new=new,
            mean=paired.mean,
            low=paired.low,
            high=paired.high,
            pairs=paired.pairs,
        )
    if body.workspace:
        yield tr(
            lang, "To see the runs: skillgauge benchmark {folder} --view", folder=shell_word(body.workspace)
        )
