"""From what a user types to the skill that is meant."""

from difflib import get_close_matches
from pathlib import Path

from skillgauge.errors import SkillgaugeError
from skillgauge.skills.catalog import SkillFile, installed_skills, read_skill
from skillgauge.skills.document import split_name
from skillgauge.sources import find_homes, open_home
from skillgauge.wording import note
from skillgauge_cli.context import App
from store.database import Store
from store.health import installed_keys, known_keys
from store.registry import known_sources


def installed(app: App, store: Store) -> dict[str, SkillFile]:
    """The skills in the usual homes, and in any home that has been scanned."""
    scanned = [open_home(Path(home)) for home in known_sources(store) if Path(home).is_dir()]
    roots = dict.fromkeys(
        root for home in [*find_homes(app.settings), *scanned] for root in home.skill_roots()
    )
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
