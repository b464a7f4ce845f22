"""The table of skills, as `scan` and `skills` print it."""

from collections.abc import Callable, Sequence

from skillgauge import labels
from skillgauge.reports.screen import cut
from skillgauge.trends.health import Health
from skillgauge.trends.portfolio import Verdict
from skillgauge_cli.context import App
from skillgauge_cli.output import print_table, say

_LONGEST_NAME = 24
_MOSTLY = 0.75


def by_use(verdicts: Sequence[tuple[Health, Verdict]]) -> list[tuple[Health, Verdict]]:
    """Those that have a use, the most used first."""
    used = [(skill, verdict) for skill, verdict in verdicts if skill.uses]
    return sorted(used, key=lambda row: _real_uses(row[0]), reverse=True)


def _real_uses(skill: Health) -> int:
    """Runs that were idle, or that the environment ended, don't make a skill much used."""
    return skill.uses - skill.idle - skill.failed_environment


def print_skills(app: App, rows: Sequence[tuple[Health, Verdict]], *, brief: bool = False) -> None:
    """A table and its legend. `brief` leaves columns out and shortens names, to fit a narrow screen."""
    tr = app.tr
    columns: dict[str, Callable[[Health], str]] = {
        tr("Uses"): lambda s: str(s.uses),
        tr("OK (verified)"): lambda s: f"{s.succeeded} ({s.verified})",
        tr("Failed"): lambda s: (
            f"{s.failed} ({s.failed_environment}*)" if s.failed_environment else str(s.failed)
        ),
        tr("Idle"): lambda s: str(s.idle),
        tr("Other"): lambda s: str(s.uses - s.decided - s.idle),
        tr("Score"): lambda s: labels.score(s.overall_score),
        "CPSR": lambda s: labels.usd(s.cpsr if _is_mostly_decided(s) else None),
    }
    if not any(skill.idle for skill, _ in rows):
        del columns[tr("Idle")]
    if not brief:
        columns[tr("Tokens")] = lambda s: labels.tokens(s.mean_tokens if _is_mostly_decided(s) else None)
        columns[tr("Off path")] = lambda s: labels.percent(s.deviation_rate)
    cells = (
        [
            cut(skill.key, _LONGEST_NAME) if brief else skill.key,
            *(cell(skill) for cell in columns.values()),
            labels.term(verdict.verdict, app.lang),
        ]
        for skill, verdict in rows
    )
    print_table((tr("Skill"), *columns, ""), cells, right=range(1, len(columns) + 1))
    say(tr("Score: 1 to 5. CPSR: cost of a success. *: environment's fault. Other: interrupted or unknown."))


def _is_mostly_decided(skill: Health) -> bool:
    """Otherwise a cost or a mean over all uses says little of one that did the job."""
    return skill.decided >= _MOSTLY * skill.uses
