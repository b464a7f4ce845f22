"""How each agent is set up in a throw-away home and given one prompt.

Only the user's choice of model and provider is carried over: no hooks, plugins, memory or other skills.
"""

import json
import os
import re
import shutil
import tomllib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from skillgauge.errors import SkillgaugeError, SourceError
from skillgauge.settings import Lab
from skillgauge.skills.catalog import read_text
from skillgauge.skills.document import MAX_YAML_CHARS, read_yaml
from skillgauge.sources.values import mapping

_HERMES_KEYS = (
    "model",
    "providers",
    "custom_providers",
    "fallback_model",
    "agent",
    "approvals",
    "security",
    "model_catalog",
    "lsp",
    "toolsets",
)
_CLAUDE_KEYS = ("model", "env", "apiKeyHelper", "permissions")
_CODEX_KEYS = ("model", "model_provider", "model_providers", "model_reasoning_effort", "analytics")
_CODEX_FEATURES = ("omit_skill_descriptions",)
HOME_VARIABLES = {"hermes": "HERMES_HOME", "claude-code": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME"}
_FOLDERS = {"hermes": ".hermes", "claude-code": ".claude", "codex": ".codex", "command": ".agent"}
_PROGRAMS = {"hermes": "hermes", "claude-code": "claude", "codex": "codex"}
_LOGINS = ("auth.json", ".credentials.json")


class Place(NamedTuple):
    """`home` is the agent's own folder inside the throw-away user folder."""

    home: Path
    workdir: Path
    prompt: str
    model: str | None


class Launch(NamedTuple):
    arguments: list[str]
    stdin: str = ""


def executable(lab: Lab) -> str:
    if lab.agent == "command" and not lab.command:
        raise SkillgaugeError("the agent `command` needs `command = [...]` under [lab] in the settings")
    name = lab.command[0] if lab.agent == "command" else lab.executable or _PROGRAMS[lab.agent]
    if not (found := shutil.which(os.path.expanduser(name))):
        raise SkillgaugeError(
            f"{name} was not found; install it, or set `executable` under [lab] in the settings"
        )
    return os.path.abspath(found)


def home_in(user_folder: Path, lab: Lab) -> Path:
    return user_folder / _FOLDERS[lab.agent]


def prepare(lab: Lab, place: Place) -> Launch:
    """Write the agent's settings, and say how to start it."""
    own = own_home(lab)
    place.home.mkdir(parents=True, exist_ok=True)
    for name in (".env", *(_LOGINS if lab.copy_login else ())):
        if (own / name).is_file():
            shutil.copyfile(own / name, place.home / name)
    launch = _AGENTS[lab.agent](lab, own, place)
    return launch._replace(arguments=[executable(lab), *launch.arguments])


def own_home(lab: Lab) -> Path:
    if chosen := lab.home or os.environ.get(HOME_VARIABLES.get(lab.agent, "")):
        return Path(chosen).expanduser()
    windows = Path(os.environ.get("LOCALAPPDATA", "/nonexistent"), "hermes")
    return windows if lab.agent == "hermes" and windows.is_dir() else Path.home() / _FOLDERS[lab.agent]


def _carried(file: Path, parse: Callable[[str], object], keys: Iterable[str]) -> dict[str, Any]:
    try:
        settings = mapping(parse(read_text(file, MAX_YAML_CHARS))) if file.exists() else {}
    except ValueError as error:
        raise SourceError(file, str(error)) from None
    return {key: settings[key] for key in keys if key in settings}


def _hermes(lab: Lab, own: Path, place: Place) -> Launch:
    config = _carried(own / "config.yaml", read_yaml, _HERMES_KEYS)
    config |= {"terminal": {"backend": "local", "cwd": str(place.workdir)}, "curator": {"enabled": False}}
    (place.home / "config.yaml").write_text(
        json.dumps(config, default=str), encoding="utf-8"
    )  # JSON is YAML.
    (place.home / ".no-bundled-skills").touch()
    options = [
        *(["--model", place.model] if place.model else []),
        *(["--yolo"] if lab.skip_approvals else []),
    ]
    return Launch(["chat", "-Q", f"--max-turns={lab.max_turns}", *options, f"--query={place.prompt}"])


def _claude_code(lab: Lab, own: Path, place: Place) -> Launch:
    settings = _carried(own / "settings.json", json.loads, _CLAUDE_KEYS)
    (place.home / "settings.json").write_text(json.dumps(settings), encoding="utf-8")
    tools = "Skill,Read,Glob,Grep" + (",Bash" if lab.skip_approvals else "")
    options = ["--permission-mode=acceptEdits", f"--allowedTools={tools}", f"--max-turns={lab.max_turns}"]
    return Launch(["-p", *options, *([f"--model={place.model}"] if place.model else [])], place.prompt)


def _codex(lab: Lab, own: Path, place: Place) -> Launch:
    import tomlkit

    config = _carried(own / "config.toml", tomllib.loads, (*_CODEX_KEYS, "features"))
    # Whether the model sees descriptions decides what triggers, so it must be as it is for the user.
    features = mapping(config.get("features"))
    config["features"] = {"plugins": False} | {
        key: features[key] for key in _CODEX_FEATURES if key in features
    }
    (place.home / "config.toml").write_text(tomlkit.dumps(config), encoding="utf-8")
    sandbox = "danger-full-access" if lab.skip_approvals else "workspace-write"
    options = [
        "--skip-git-repo-check",
        f"--sandbox={sandbox}",
        *([f"--model={place.model}"] if place.model else []),
    ]
    return Launch(["exec", *options, "-"], place.prompt)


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


_AGENTS = {"hermes": _hermes, "claude-code": _claude_code, "codex": _codex, "command": _command}
