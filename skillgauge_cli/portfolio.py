"""Every skill with its verdict."""

from daemon.health import all_skills, used_skills
from daemon.standing import Standing
from skillgauge.selection import EVERYTHING, Selection
from skillgauge.skills.catalog import SkillFile
from skillgauge.sources.listing import OUR_CHAT_SKILL
from skillgauge.trends.health import Health
from skillgauge.trends.portfolio import RECENT, Recent, Verdict, judge_skill
from store.database import Store
from store.findings import count_checked
from store.portfolio import count_skipped, recent_failures


def portfolio(
    store: Store, today: Standing, installed: dict[str, SkillFile], within: Selection = EVERYTHING
) -> list[tuple[Health, Verdict]]:
    """The figures are of the uses `within`. A verdict is of the whole history."""
    skills = [skill for skill in all_skills(store, installed) if skill.uses or skill.key != OUR_CHAT_SKILL]
    verdicts = {skill.key: _verdict(store, today, skill) for skill in skills}
    if within != EVERYTHING:
        skills = [one for one in all_skills(store, installed, within) if one.uses or one.skipped]
    return [(skill, verdicts[skill.key]) for skill in skills if skill.key in verdicts]


def verdict_of(store: Store, today: Standing, key: str) -> Verdict:
    """One skill's, as `portfolio` gives it."""
    skill = used_skills(store, key).get(key) or Health(key, key)
    skill.skipped = count_skipped(store, key)
    return _verdict(store, today, skill)


def _verdict(store: Store, today: Standing, skill: Health) -> Verdict:
    own = [finding for finding in today.open_findings if skill.key in finding.skills]
    if not skill.uses:
        return judge_skill(skill, own, Recent(), 0)
    recent = Recent(*recent_failures(store, skill.key, RECENT))
    _, checked = count_checked(store, skill.key)
    is_dangerous = any(alert.kind == "lint" and alert.skill == skill.key for alert in today.open_alerts)
    return judge_skill(skill, own, recent, checked, is_dangerous=is_dangerous)
