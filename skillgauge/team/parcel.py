"""A use, and the totals of a session, as they leave the machine."""

from msgspec import Struct, structs

from skillgauge.ledger import Line, merged
from skillgauge.results import Evidence, Fact, Run, Use
from skillgauge.scoring.errors import signature
from skillgauge.skills.document import digest
from skillgauge.wording import Note

_WITHHELD = "…"
# Values of a note that come from the skill or are counts. Any other may quote the conversation.
_FROM_THE_SKILL = frozenset(("step", "line", "title", "times", "script", "module", "program"))
_LETTERS = str.maketrans("0123456789abcdef", "ghjkmnpqrstuvwxz")  # A signature would ignore digits.


class Parcel(Struct):
    """`place` is where the skill lies under its skills folder, which tells namesakes apart."""

    use: Use
    evidence: Evidence
    place: str | None


class Totals(Struct):
    """What a conversation spent, and how it ended."""

    lines: list[Line]
    run: Run | None


def pack_totals(lines: list[Line], run: Run | None, salt: str, *, share_text: bool) -> Totals:
    """Names that stay at home give way to labels, under which like things are still counted together."""

    def label(kind: str, name: str) -> str:
        return name and f"{kind}-{digest(salt, name, size=6).translate(_LETTERS)}"

    lines = merged(line._replace(bill="") for line in lines)
    run = run and structs.replace(run, home=label("home", run.home))
    if share_text:
        return Totals(lines, run)
    if run:
        run.job = run.job and label("job", run.job)
        if run.outcome == "died":
            run.said = label("error", signature(run.said))
        elif run.said:
            run.said = _WITHHELD
    return Totals(
        [line._replace(project=label("project", line.project), job=label("job", line.job)) for line in lines],
        run,
    )


def pack(use: Use, evidence: Evidence, folder: str | None, *, share_text: bool) -> Parcel:
    """Secrets were removed before the evidence was stored. No path of this machine goes."""
    return Parcel(
        structs.replace(use, home="", inlet=None, job=use.job if share_text else None),
        structs.replace(evidence, transcript="") if share_text else _without_text(evidence),
        _place(folder) if folder else None,
    )


def _place(folder: str) -> str:
    """Its path under the skills folder, or only its name where it lies in none."""
    _, skills, under = folder.replace("\\", "/").rpartition("/skills/")
    return under if skills else under.rpartition("/")[2]


def _without_text(evidence: Evidence) -> Evidence:
    """Built up from what may go, so that a field added later stays at home until it is listed."""
    rows = [
        structs.replace(
            row,
            step=row.step if row.number else _WITHHELD,
            detail=_blank(row.detail),
            call=row.call and _WITHHELD,
        )
        for row in evidence.alignment
    ]
    return Evidence(
        outcome=evidence.outcome and _blank(evidence.outcome),
        procedure=evidence.procedure,
        alignment=rows,
        attribution=[
            structs.replace(c, issue=_blank(c.issue), fix=_blank(c.fix)) for c in evidence.attribution
        ],
        facts=[_without_quote(fact) for fact in evidence.facts],
        pruned=evidence.pruned,
    )


def _without_quote(fact: Fact) -> Fact:
    """Its key is a digest, so like facts of several machines are still counted together."""
    kept = ("order", "line", "given", "rule", "is_own", "is_altered", "is_fatal", "lost", "tokens")
    return Fact(fact.kind, fact.key, _WITHHELD, **{name: getattr(fact, name) for name in kept})


def _blank(said: Note) -> Note:
    return Note(
        said.template,
        {name: value if name in _FROM_THE_SKILL else _WITHHELD for name, value in said.values.items()},
    )
