"""The top findings, laid out to fit one screen."""

import re
from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size

from skillgauge import labels
from skillgauge.reports import findings as wording
from skillgauge.results import Finding
from skillgauge.wording import Lang, tr

LINES, COLUMNS = 40, 100
_TOP = 5
_INDENT = "   "
_ROOM = COLUMNS - len(_INDENT)
_LARGE_OUTAGE = 10  # Runs.
_LATELY = 30 * 86_400


def top_findings(
    findings: Sequence[Finding], coverage: wording.Coverage, end: float, lang: Lang, *, ids: bool
) -> list[str]:
    """`findings` are ranked, and `end` is the history's own. `ids` adds the command that shows each."""
    listed = [finding for finding in findings if finding.state == "open"]
    lines = []
    for number, finding in enumerate(listed[:_TOP], start=1):
        first, *rest = _lines(finding, lang, ids)
        lines += [f"{number}. {first}", *(_INDENT + line for line in rest)]
    if more := len(listed[_TOP:]):
        lines.append(tr(lang, "…and {count} more: skillgauge {command}", count=more, command="findings"))
    lines += _wrapped(wording.caveats(coverage, lang) if listed else wording.all_clear(coverage, lang))
    if over := [finding for finding in findings if _is_worth_recalling(finding, end)]:
        lines.append(_outage(max(over, key=lambda finding: finding.uses), lang, ids))
    return lines


def _lines(finding: Finding, lang: Lang, ids: bool) -> list[str]:
    """Six at most. Where they would be more, the headline gives way to its figures."""
    claim = _wrapped(wording.claim(finding, lang))
    if len(claim) > 2:
        claim = [
            cut(wording.headline(finding, lang), _ROOM),
            cut(f"({wording.figures(finding, lang)})", _ROOM),
        ]
    changed = wording.changed_lines(finding)
    patch = [line for sign in "-+" for line in [one for one in changed if one[0] == sign][:1]]
    proof = [*wording.quotes(finding)[: 1 if patch else 2], *patch]
    action, command = f"→ {finding.action.render(lang)}", f"({wording.command(finding)})" if ids else ""
    if patch or cell_len(f"{action} {command}") <= _ROOM:
        ending = [f"{cut(action, _ROOM - len(command) - 1)} {command}".rstrip()]
    else:
        first, *rest = _wrapped(action)
        ending = [first, f"  {cut(' '.join(rest), _ROOM - len(command) - 3)} {command}".rstrip()]
    return [*claim, *(cut(line, _ROOM) for line in proof), *filter(None, ending)]


def _is_worth_recalling(finding: Finding, end: float) -> bool:
    is_over = finding.kind == "outage" and finding.state == "fixed"
    return is_over and finding.uses >= _LARGE_OUTAGE and end - (finding.last_at or 0) < _LATELY


def _outage(finding: Finding, lang: Lang, ids: bool) -> str:
    said = tr(
        lang,
        "Over since {date}: {count} runs died of {error}",
        date=labels.local_time(finding.last_at).split()[0],
        count=finding.uses,
        error=finding.evidence[0].text,
    )
    command = f" (skillgauge findings {finding.id})" if ids else ""
    return cut(said, COLUMNS - len(command)) + command


def cut(text: str, columns: int) -> str:
    return text if cell_len(text) <= columns else set_cell_size(text, columns - 1).rstrip() + "…"


def _wrapped(text: str) -> list[str]:
    """Breaks after a word, or after any character of a script that has no spaces."""
    lines = [""]
    for piece in re.findall(rf"[!-~]{{1,{_ROOM}}} *|. *", text):
        if cell_len(lines[-1] + piece.rstrip()) > _ROOM:
            lines.append("")
        lines[-1] += piece
    return [line.rstrip() for line in lines if line]
