"""From what a user types to the skill, finding or use that is meant."""

from difflib import get_close_matches
from pathlib import Path

from daemon.homes import known_homes
from daemon.identity import installed_keys
from daemon.standing import list_findings
from skillgauge.errors import SkillgaugeError
from skillgauge.results import Finding, Use
from skillgauge.skills.catalog import SkillFile, installed_skills, read_skill
from skillgauge.skills.document import split_name
from skillgauge.wording import note
from skillgauge_cli.context import App
from store.database import Store
from store.requests import uses_starting_with
from store.skills import known_keys


def installed(app: App, store: Store) -> dict[str, SkillFile]:
    """The skills in the usual homes, and in any home that has been scanned."""
    roots = dict.fromkeys(root for home in known_homes(store, app.settings) for root in home.skill_roots())
    return installed_keys(store, installed_skills(roots))


def find_skill(app: App, store: Store, typed: str) -> tuple[str, SkillFile | None]:
    """A name or a folder, as the skill's key and its file where it is installed."""
    files = installed(app, store)
    keys = [*dict.fromkeys([*known_keys(store), *files])]
    path = Path(typed).expanduser()
    folder = path.parent if path.name == "SKILL.md" else path
    if typed not in keys and (folder / "SKILL.md").is_file():
        return next(iter(installed_keys(store, [read_skill(folder.resolve())]).items()))
    group, name = split_name(typed.lower())
    for wanted in (typed, typed.lower(), f"{name}@{group}", name):
        if key := next((key for key in keys if wanted in (key, key.lower())), None):
            return key, files.get(key)
    close = get_close_matches(name, keys, 3)
    hint = (
        note("did you mean {names}?", names=", ".join(close))
        if close
        else note("`skillgauge skills` lists them")
    )
    raise SkillgaugeError("no skill is called {typed!r}; {hint}", typed=typed, hint=hint)


def skill_on_disk(app: App, store: Store, typed: str) -> tuple[str, SkillFile]:
    key, file = find_skill(app, store, typed)
    if not file or not file.text:
        raise SkillgaugeError(
            "{key} is not installed, or its SKILL.md can't be read; give its folder", key=key
        )
    return key, file


def named_or_all(app: App, store: Store, typed: str | None) -> dict[str, SkillFile]:
    """Installed skills, by key."""
    return dict([skill_on_disk(app, store, typed)]) if typed else installed(app, store)


def get_finding(store: Store, prefix: str) -> Finding:
    wanted = prefix.strip().lower()
    found = [finding for finding in list_findings(store) if wanted and finding.id.startswith(wanted)]
    if len(found) > 1:
        raise SkillgaugeError(
            "several findings have an id that starts with {prefix!r}; give more of it", prefix=prefix
        )
    if not found:
        raise SkillgaugeError(
            "no finding has the id {prefix!r}; `skillgauge findings --all` lists them", prefix=prefix
        )
    return found[0]


def use_or_finding(store: Store, prefix: str) -> Use | Finding:
    wanted = prefix.strip().lower()
    found: list[Use | Finding] = [
        finding for finding in list_findings(store) if finding.id.startswith(wanted)
    ]
    if not any(one.id == wanted for one in found):
        found += uses_starting_with(store, wanted)
    if len(found) > 1:
        raise SkillgaugeError(
            "several uses or findings have an id that starts with {prefix!r}; give more of it", prefix=prefix
        )
    if not (found and wanted):
        raise SkillgaugeError(
            "no use or finding has the id {prefix!r}; `skillgauge uses` and `skillgauge findings` list them",
            prefix=prefix,
        )
    return found[0]
