"""Where the skill under test is installed, and what is installed beside it."""

from itertools import chain

from skillgauge.lab import agents
from skillgauge.lab.trial import Bundle
from skillgauge.settings import Settings
from skillgauge.skills.catalog import SkillFile, installed_skills
from skillgauge.sources import Source, find_homes, open_home


def own_agent(settings: Settings, skill: SkillFile) -> str | None:
    """The one agent that has the skill installed in this folder, if there is just one."""
    found = {
        home.agent
        for home in find_homes(settings)
        if any(skill.folder.resolve().is_relative_to(root.resolve()) for root in home.skill_roots())
    }
    return found.pop() if len(found) == 1 else None


def rivals(settings: Settings, skill: SkillFile) -> tuple[Bundle, ...]:
    """The other skills of the home that has this one, or else of all the homes of the agent under test."""
    found = [installed_skills(home.skill_roots()) for home in _homes_under_test(settings)]
    own = [skills for skills in found if any(s.folder.resolve() == skill.folder.resolve() for s in skills)]
    beside = own[0] if own else chain.from_iterable(found)
    others = {other.name.casefold(): other for other in beside if other.text}
    others.pop(skill.name.casefold(), None)  # A namesake would take the place of the one under test.
    return tuple(Bundle.of(others[name], alone=True) for name in sorted(others))


def _homes_under_test(settings: Settings) -> list[Source]:
    if settings.lab.home:
        return [open_home(agents.own_home(settings.lab))]
    return [home for home in find_homes(settings) if settings.lab.agent in (home.agent, "command")]
