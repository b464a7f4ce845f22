"""Spend as a person reads it."""

from skillgauge import labels
from skillgauge.ledger import Grouping, Row, Spend
from skillgauge.wording import Lang, Note, note

_HEADS = {
    "agent": note("Agent"),
    "day": note("Day"),
    "model": note("Model"),
    "project": note("Project"),
    "job": note("Job"),
    "skill": note("Skill"),
}
_KEYLESS = {
    "project": note("(no project)"),
    "job": note("(not scheduled)"),
    "skill": note("(outside any skill)"),
}


def row_name(row: Row, by: Grouping, lang: Lang) -> str:
    return row.key or _KEYLESS.get(by, note("(not recorded)")).render(lang)


def table(spend: Spend, lang: Lang) -> list[list[str]]:
    """The head, the rows and the total. The shares are of tokens."""
    shares = (note("Share"), note("Idle"), note("Failed"), note("Unpriced"))
    head = [said.render(lang) for said in (_HEADS[spend.by], note("Tokens"), *shares)]
    named = [(row_name(row, spend.by, lang), row) for row in spend.rows]
    named.append((note("Total").render(lang), spend.total))
    return [[*head[:2], "USD", *head[2:]], *([name, *_figures(row, spend.total)] for name, row in named)]


def remarks(spend: Spend) -> list[Note]:
    total = spend.total
    said = [note("All tokens have a price.")]
    if total.unpriced_tokens:
        said[0] = note(
            "{share} of the tokens have no price and are left out of USD. Set one under [prices].",
            share=_share(total.unpriced_tokens, total.tokens),
        )
    if total.estimated:
        said.append(
            note(
                "~ {share} of the tokens are estimated from the text, as the agent recorded no usage.",
                share=_share(total.estimated_tokens, total.tokens),
            )
        )
    if any(row.estimated and not row.estimated_tokens for row in spend.rows):
        said.append(note("~ Hermes recorded only a total for some sessions, so their split is an estimate."))
    return said


def _figures(row: Row, total: Row) -> list[str]:
    about = "~" if row.estimated else ""
    parts = (row.idle_tokens, row.failed_tokens, row.unpriced_tokens)
    return [
        about + labels.tokens(row.tokens),
        ("" if row.cost_usd is None else about) + labels.usd(row.cost_usd),
        _share(row.tokens, total.tokens),
        *(_share(part, row.tokens) if part else "" for part in parts),
    ]


def _share(part: int, whole: int) -> str:
    share = part / whole
    return "<1%" if share < 0.01 else ">99%" if 0.99 < share < 1 else labels.percent(share)
