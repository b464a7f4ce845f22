"""How each agent is set up in a throw-away home and given one prompt.

The user's settings are carried over whole, less their hooks, plugins, memory, chat channels and other skills.
A sandbox is kept, or else nothing runs.
"""

import os
import re
import shutil
from pathlib import Path

from msgspec import structs

from skillgauge.errors import SkillgaugeError
from skillgauge.lab.agents import claude_code, codex, hermes
from skillgauge.lab.agents.carrying import Launch, Place, copies, dotenv_without
from skillgauge.settings import Lab

__all__ = ["Launch", "Place", "check", "home_in", "own_home", "plan", "uses_containers"]

_HOME_VARIABLES = {"hermes": "HERMES_HOME", "claude-code": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME"}
_FOLDERS = {"hermes": ".hermes", "claude-code": ".claude", "codex": ".codex", "command": ".agent"}
_PROGRAMS = {"hermes": "hermes", "claude-code": "claude", "codex": "codex"}
_LOGINS = ("auth.json", ".credentials.json")
# They lead to the user's own state, or tie the agent to the conversation that this command was run from.
_NOT_INHERITED = ("XDG_", "SKILLGAUGE_", "HERMES_SESSION", "HERMES_KANBAN", "_HERMES_", "CODEX_SQLITE_HOME")


def check(lab: Lab) -> Launch:
    """Raises what any run would: no such agent, unreadable settings, a sandbox that can't be kept."""
    return plan(lab, _nowhere(lab))


def plan(lab: Lab, place: Place) -> Launch:
    """All that a run needs. Nothing is written."""
    program, own = _executable(lab), own_home(lab)
    launch = _AGENTS[lab.agent](lab, own, place)
    pinned = _folders(place.home.parent) | launch.env
    inherited = {name: value for name, value in os.environ.items() if _is_inherited(name)}
    files = copies(own, *_LOGINS) if lab.copy_login else {}
    if (own / ".env").is_file():  # An agent lets it override the environment.
        files[".env"] = dotenv_without(own / ".env", lambda name: name in pinned or not _is_inherited(name))
    return structs.replace(
        launch, arguments=[program, *launch.arguments], files=files | launch.files, env=inherited | pinned
    )


def uses_containers(lab: Lab) -> bool:
    return lab.agent == "hermes" and hermes.launch(lab, own_home(lab), _nowhere(lab)).containers is not None


def _nowhere(lab: Lab) -> Place:
    return Place(home_in(Path("user"), lab), Path("work"), "", lab.model)


def home_in(user_folder: Path, lab: Lab) -> Path:
    return user_folder / _FOLDERS[lab.agent]


def own_home(lab: Lab) -> Path:
    """The folder that the user's own agent takes its settings from."""
    windows = Path(os.environ.get("LOCALAPPDATA", "/nonexistent"), "hermes")
    home = windows if lab.agent == "hermes" and windows.is_dir() else Path.home() / _FOLDERS[lab.agent]
    if chosen := lab.home or os.environ.get(_HOME_VARIABLES.get(lab.agent, "")):
        home = Path(chosen).expanduser().absolute()
    if lab.home and not home.is_dir():
        raise SkillgaugeError("{home}: no such folder; check `home` under [lab] in the settings", home=home)
    return hermes.active_profile(home) if lab.agent == "hermes" else home


def _executable(lab: Lab) -> str:
    if lab.agent == "command" and not lab.command:
        raise SkillgaugeError("the agent `command` needs `command = [...]` under [lab] in the settings")
    name = lab.command[0] if lab.agent == "command" else lab.executable or _PROGRAMS[lab.agent]
    if not (found := shutil.which(os.path.expanduser(name))):
        raise SkillgaugeError(
            "{name} was not found; install it, or set `executable` under [lab] in the settings", name=name
        )
    return os.path.abspath(found)


def _is_inherited(name: str) -> bool:
    """The runtime folder holds no state, and is where a rootless container engine listens."""
    return name == "XDG_RUNTIME_DIR" or not name.startswith(_NOT_INHERITED)


def _folders(user: Path) -> dict[str, str]:
    """Whatever points at the user's folders is pointed at the throw-away one."""
    folders = {variable: user / _FOLDERS[agent] for agent, variable in _HOME_VARIABLES.items()} | {
        "HOME": user,
        "USERPROFILE": user,
        "HERMES_BUNDLED_SKILLS": user / "none",
        "SKILLGAUGE_HOME": user / "data",
    }
    return {name: str(path) for name, path in folders.items()} | {"PYTHONUTF8": "1"}


def _command(lab: Lab, own: Path, place: Place) -> Launch:
    """Each word is filled in by itself and no shell is involved, so a prompt stays one argument."""
    values = {
        "prompt": place.prompt,
        "workdir": place.workdir,
        "home": place.home,
        "skills": place.home / "skills",
        "model": place.model or "",
    }
    field = re.compile(rf"\{{({'|'.join(values)})\}}")
    return Launch(
        [field.sub(lambda found: str(values[found[1]]), word) for word in lab.command[1:]], place.prompt
    )


_AGENTS = {
    "hermes": hermes.launch,
    "claude-code": claude_code.launch,
    "codex": codex.launch,
    "command": _command,
}
