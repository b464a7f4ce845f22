"""From what is typed after `evaluate` to the skills and versions that are meant."""

from contextlib import suppress

from daemon.evaluating import Target
from daemon.health import all_skills
from daemon.history import points_of
from skillgauge.errors import SkillgaugeError
from skillgauge.trends.versions import last_to_run, pick_version, versions
from skillgauge_cli.context import App
from skillgauge_cli.lookup import find_skill, installed
from store.database import Store


def every_target(app: App, store: Store) -> dict[str, Target]:
    files = installed(app, store)
    return {skill.key: Target(skill.key, files.get(skill.key)) for skill in all_skills(store, files)}


def named_targets(app: App, store: Store, typed: str, compare: str | None) -> dict[str, Target]:
    """By the name to show. A skill that is set beside a version of itself stands for its latest one."""
    first = _target(app, store, typed)
    if not compare:
        return {typed: first}
    other = _target(app, store, compare, beside=first.key)
    if other.key == first.key and other.version and not first.version:
        first = Target(first.key, None, last_to_run(points_of(store, first.key)))
        typed = f"{first.key}@{first.version}"
    return {typed: first, compare if compare != typed else f"{compare} ": other}


def _target(app: App, store: Store, typed: str, beside: str | None = None) -> Target:
    """NAME, NAME@VERSION, or a bare version of the skill that it is `beside`."""
    try:
        return Target(*find_skill(app, store, typed))
    except SkillgaugeError:
        name, _, version = typed.rpartition("@")
        if name:
            return Target(find_skill(app, store, name)[0], None, version)
        if beside:
            with suppress(SkillgaugeError):
                return Target(beside, None, pick_version(versions(points_of(store, beside)), version).id)
        raise
