"""What the lab, which has no database, takes from the store and leaves in it."""

from pathlib import Path

from daemon.health import used_skills
from daemon.homes import known_homes
from skillgauge.lab.cases import Suite
from skillgauge.lab.checkup.changes import worsened
from skillgauge.lab.checkup.results import Checkup
from skillgauge.lab.drafts import Draft, History, drafts_from
from skillgauge.lab.homes import own_agent
from skillgauge.lab.triggers.harvest import Harvest, harvest, requests_without
from skillgauge.results import Finding, Use
from skillgauge.settings import Settings
from skillgauge.skills.catalog import SkillFile
from skillgauge.sources import conversations
from store.checkups import past_checkups, save_checkup
from store.database import Store
from store.requests import off_limits, own_history, uses_behind
from store.uses import evidence_of, latest_uses

_MOST_USES_READ = 200


def cost_of_a_use(folder: Path, key: str) -> float | None:
    """In USD: the mean over the skill's history."""
    with Store(folder) as store:
        health = used_skills(store, key).get(key)
    return health.cost_usd / health.uses if health and health.cost_usd else None


def history_of(store: Store, settings: Settings, key: str, skill: SkillFile) -> History:
    return own_history(store, key, own_agent(settings, skill))


def scored_uses(store: Store, key: str) -> History:
    uses = latest_uses(store, _MOST_USES_READ, skill=key, scored=True)
    return [(use, evidence_of(store, use.id)) for use in uses if use.skill == key]


def drafted_from(
    store: Store, settings: Settings, key: str, skill: SkillFile, origin: Use | Finding
) -> list[Draft]:
    agent, finding = own_agent(settings, skill), origin if isinstance(origin, Finding) else None
    return drafts_from(uses_behind(store, origin, key, agent), own_history(store, key, agent), finding)


def harvest_cases(
    store: Store, settings: Settings, key: str, skill: SkillFile, suite: Suite | None
) -> Harvest:
    """From the history of the agent that has the skill, or else of every agent."""
    agent = own_agent(settings, skill)
    homes = {home.path: home for home in known_homes(store, settings) if agent in (None, home.agent)}
    sessions = (session for home in homes.values() for session in conversations(home, whole=True))
    others = requests_without(skill.name, sessions, *off_limits(store))
    own = [(use, evidence.request) for use, evidence in own_history(store, key, agent) if evidence.request]
    return harvest(skill, suite, own, others, settings.lang)


def keep_checkup(folder: Path, report: Checkup) -> None:
    """Notes in it what got worse, and stores it."""
    with Store(folder) as store:
        report.worse = list(worsened(report, past_checkups(store, Checkup, report.skill)))
        save_checkup(store, report)
