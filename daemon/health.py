"""The figures of stored uses: every skill's for the table, and one skill's over time."""

from collections.abc import Iterable

from skillgauge.selection import EVERYTHING, Selection
from skillgauge.skills.catalog import SkillFile
from skillgauge.trends.figures import DIMENSIONS, Summary
from skillgauge.trends.health import Health, health_of
from store.database import Store
from store.health import INDEXED, groups_by_skill, unscored_loads
from store.skills import names_by_key


def used_skills(store: Store, only: str | None = None, within: Selection = EVERYTHING) -> dict[str, Health]:
    names = names_by_key(store)
    return {
        key: health_of(key, names.get(key, key), Summary(groups))
        for key, groups in groups_by_skill(store, within, only).items()
    }


def all_skills(store: Store, installed: dict[str, SkillFile], within: Selection = EVERYTHING) -> list[Health]:
    """The most used first. What was only ever asked for or taken back is not listed."""
    skills, names = used_skills(store, within=within), names_by_key(store)
    for key, count, is_taken_back in unscored_loads(store, within):
        if not is_taken_back or key in skills or key in installed:
            skills.setdefault(key, Health(key, names.get(key, key))).skipped = count
    for key, file in installed.items():
        skills.setdefault(key, Health(key, file.name)).folder = str(file.folder)
    return sorted(skills.values(), key=lambda skill: (-skill.uses, -skill.skipped, skill.key))


def summaries(store: Store, key: str, spans: Iterable[Selection]) -> list[Summary]:
    """One skill's in each span, with the three scores as well."""
    columns = (*INDEXED, *DIMENSIONS)
    return [Summary(groups_by_skill(store, span, key, columns).get(key, ())) for span in spans]
