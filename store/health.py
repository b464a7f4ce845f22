"""Figures for each skill over all of its uses."""

import json

from msgspec.structs import replace

from skillgauge.selection import EVERYTHING, Selection
from skillgauge.skills.catalog import SkillFile
from skillgauge.trends.health import Health
from store.database import Store

# A failure of the environment is counted, but does not weigh on the skill's score.
FIGURES = """count(*), count(*) FILTER (WHERE outcome = 'verified'),
    count(*) FILTER (WHERE outcome = 'unverified'),
    count(*) FILTER (WHERE outcome = 'failed'),
    count(*) FILTER (WHERE outcome = 'failed' AND blame = 'environment'),
    round(avg(overall_score) FILTER (WHERE outcome IS NOT 'failed' OR blame IS NOT 'environment'), 2),
    round(sum(cost_usd), 6),
    round(sum(cost_usd) / count(cost_usd) FILTER (WHERE outcome IN ('verified', 'unverified')), 6),
    round(avg(total_tokens)), round(avg(deviated), 3), max(started_at)"""


def used_skills(store: Store, only: str | None = None, within: Selection = EVERYTHING) -> dict[str, Health]:
    names = dict(store.rows("SELECT key, name FROM skills"))
    where, *values = within.condition()
    if only:
        where, values = f"{where} AND skill = ?", [*values, only]
    query = f"""SELECT skill, count(*) FILTER (WHERE outcome = 'idle'), {FIGURES}
        FROM uses WHERE skipped IS NULL AND {where} GROUP BY skill"""
    rows = store.rows(query, *values)
    return {
        key: replace(Health(key, names.get(key, key), *figures), idle=idle) for key, idle, *figures in rows
    }


def all_skills(store: Store, installed: dict[str, SkillFile], within: Selection = EVERYTHING) -> list[Health]:
    """The most used first."""
    skills = used_skills(store, within=within)
    where, *values = within.condition()
    # What was only ever asked for or taken back, or has turned out to be no skill, is not listed.
    skipped = f"""SELECT skill, count(*) FROM uses WHERE skipped != 'not_found' AND {where} GROUP BY skill
        HAVING max(skipped != 'superseded') OR skill IN (SELECT value FROM json_each(?))"""
    names = dict(store.rows("SELECT key, name FROM skills"))
    for key, count in store.rows(skipped, *values, json.dumps([*skills, *installed])):
        skills.setdefault(key, Health(key, names.get(key, key))).skipped = count
    for key, file in installed.items():
        skills.setdefault(key, Health(key, file.name)).folder = str(file.folder)
    return sorted(skills.values(), key=lambda skill: (-skill.uses, -skill.skipped, skill.key))
