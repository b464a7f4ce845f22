"""Every skill with its verdict."""

from daemon.health import all_skills, used_skills
from daemon.standing import open_findings, present_alerts
from skillgauge.results import Finding
from skillgauge.selection import EVERYTHING, Selection
from skillgauge.skills.catalog import SkillFile
from skillgauge.sources.listing import OUR_CHAT_SKILL
from skillgauge.trends.health import Health
from skillgauge.trends.portfolio import RECENT, Recent, Verdict, judge_skill
from store.database import Store
from store.findings import count_checked
from store.portfolio import count_skipped, recent_failures


def portfolio(
    store: Store, installed: dict[str, SkillFile], within: Selection = EVERYTHING
) -> list[tuple[Health, Verdict]]:
    """The figures are of the uses `within`. A verdict is of the whole history."""
    skills = [skill for skill in all_skills(store, installed) if skill.uses or skill.key != OUR_CHAT_SKILL]
    findings = open_findings(store)
    verdicts = {skill.key: _verdict(store, skill, findings) for skill in skills}
    if within != EVERYTHING:
        skills = [one for one in all_skills(store, installed, within) if one.uses or one.skipped]
    return [(skill, verdicts[skill.key]) for skill in skills if skill.key in verdicts]


def verdict_of(store: Store, key: str) -> Verdict:
    """One skill's, as `portfolio` gives it."""
    skill = used_skills(store, key).get(key) or Health(key, key)
    skill.skipped = count_skipped(store, key)
    return _verdict(store, skill, open_findings(store))


def _verdict(store: Store, skill: Health, findings: list[Finding]) -> Verdict:
    own = [finding for finding in findings if skill.key in finding.skills]
    if not skill.uses:
        return judge_skill(skill, own, Recent(), 0)
    recent = Recent(*recent_failures(store, skill.key, RECENT))
    _, checked = count_checked(store, skill.key)
    is_dangerous = any(one.kind == "lint" and one.state == "open" for one in present_alerts(store, skill.key))
    return judge_skill(skill, own, recent, checked, is_dangerous=is_dangerous)
