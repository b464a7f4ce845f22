"""Every skill with its verdict."""

from pathlib import Path

from skillgauge.reports.health import Health
from skillgauge.results import DECIDED
from skillgauge.skills.catalog import SkillFile
from skillgauge.sources.hermes.curator import vouched_for
from skillgauge.trends.portfolio import RECENT, Verdict, judge_portfolio
from skillgauge.wording import note
from store.database import Store
from store.health import all_skills
from store.registry import known_sources

_OUR_CHAT_SKILL = "skillgauge"  # `install` put it there, so its owner need not hear that it is unused.
_RECENT = f"""SELECT coalesce(sum(outcome = 'failed'), 0), count(*) FROM (
    SELECT outcome FROM uses WHERE skill = ? AND skipped IS NULL AND outcome IN {DECIDED}
    AND (outcome != 'failed' OR blame IS NOT 'environment') ORDER BY started_at DESC LIMIT {RECENT})"""


def portfolio(store: Store, installed: dict[str, SkillFile]) -> list[tuple[Health, Verdict]]:
    skills = [skill for skill in all_skills(store, installed) if skill.uses or skill.key != _OUR_CHAT_SKILL]
    recent = {skill.key: store.rows(_RECENT, skill.key)[0] for skill in skills if skill.uses}
    descriptions = {key: file.description for key, file in installed.items()}
    vouched = {name for home in known_sources(store) for name in vouched_for(Path(home))}
    verdicts = zip(skills, judge_portfolio(skills, recent, descriptions), strict=True)
    kept = Verdict(None, note("Hermes counts uses of it that no transcript shows, or has it pinned"))
    return [(s, kept if v.verdict == "retire" and s.name in vouched else v) for s, v in verdicts]
