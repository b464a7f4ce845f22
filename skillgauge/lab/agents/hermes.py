"""Hermes: its active profile, its `config.yaml`, and the backend that its commands run on."""

import json
import os
import secrets
import shutil
from pathlib import Path
from string import Template
from typing import Any

import yaml

from skillgauge.errors import SourceError
from skillgauge.lab.agents.carrying import (
    Containers,
    Launch,
    Place,
    Table,
    anchored,
    copies,
    dotenv,
    read_settings,
    without,
)
from skillgauge.settings import Lab
from skillgauge.skills.catalog import read_text
from skillgauge.skills.document import read_yaml
from skillgauge.sources.values import listed, mapping
from skillgauge.wording import note

_CHANNELS = ("gateway", "platforms", "telegram", "discord", "slack", "whatsapp", "mattermost", "matrix")
_UNWANTED = ("hooks", "hooks_auto_accept", "honcho", "cron", "kanban", *_CHANNELS)
# Of these sections, the parts that bring in plugins, a memory service and other skills.
_UNWANTED_PARTS = {"plugins": ("enabled", "entries"), "memory": ("provider",), "skills": ("external_dirs",)}
_PREFIX = "TERMINAL_"
_WAY_OUT = note(
    "set `home` under [lab] in the settings to a Hermes home whose terminal.backend is docker or local"
)


def active_profile(home: Path) -> Path:
    marker = home / "active_profile"
    name = read_text(marker, 1000).strip().lower() if marker.is_file() else ""
    if name in ("", "default"):
        return home
    if not (profile := home / "profiles" / name).is_dir():
        raise SourceError(marker, "names the profile {name!r}, which is not there", name=name)
    return profile


def launch(lab: Lab, own: Path, place: Place) -> Launch:
    config = anchored(without(read_settings(own / "config.yaml", read_yaml), _UNWANTED), own)
    for section, parts in _UNWANTED_PARTS.items():
        if section in config:
            config[section] = without(config[section], parts)
    _switch_on(place.subject, config.get("skills", {}))
    variables = dict(os.environ) | dotenv(own / ".env")
    terminal = _terminal(mapping(config.get("terminal")), variables, own)
    # Hermes takes these from both its file and its variables, so they are set in both.
    pinned: Table = {
        "backend": terminal["backend"],
        "cwd": str(place.workdir),
        "sandbox_dir": str(place.home / "sandboxes"),
    }
    env, containers = {}, None
    if terminal["backend"] == "docker":
        containers = Containers(_engine(variables), f"skillgauge-run={secrets.token_hex(8)}")
        pinned |= _own_container(terminal, containers.label, own)
        env["DOCKER_CONFIG"] = variables.get("DOCKER_CONFIG") or str(Path.home() / ".docker")
    env |= {_variable(key): v if isinstance(v, str) else json.dumps(v) for key, v in pinned.items()}
    config |= {"terminal": terminal | pinned, "curator": {"enabled": False}}
    files = {
        "config.yaml": yaml.safe_dump(config, allow_unicode=True, sort_keys=False).encode(),
        ".no-bundled-skills": b"",
    }
    options = [
        *(["--model", place.model] if place.model else []),
        *(["--yolo"] if lab.skip_approvals else []),
    ]
    return Launch(
        ["chat", "-Q", f"--max-turns={lab.max_turns}", *options, f"--query={place.prompt}"],
        files=copies(own, ".op.env") | files,
        env=env,
        sandbox="terminal.backend: docker" if containers else None,
        containers=containers,
    )


def _switch_on(subject: str | None, skills: Table) -> None:
    """A skill can be tried before it is switched on. Its rivals stay as the user has them."""
    if "disabled" in skills:
        skills["disabled"] = [name for name in listed(skills["disabled"]) if name != subject]
    for platform, names in (platforms := mapping(skills.get("platform_disabled"))).items():
        platforms[platform] = [name for name in listed(names) if name != subject]


def _variable(key: str) -> str:
    return _PREFIX + ("ENV" if key == "backend" else key.upper())


def _terminal(section: Table, variables: dict[str, str], own: Path) -> Table:
    """The section and its variables as one. A sandbox that either names counts."""
    if (own / ".container-mode").exists():
        raise SourceError(
            own, "Hermes runs in a container, a sandbox that the lab can't keep; {way_out}", way_out=_WAY_OUT
        )
    given = {
        name.removeprefix(_PREFIX).lower(): value
        for name, value in variables.items()
        if name.startswith(_PREFIX) and value
    }
    named = (section.get("backend") or section.get("env_type"), given.pop("env", None))
    backends = [Template(str(name)).safe_substitute(variables).strip().lower() for name in named if name]
    backend = next((name for name in backends if name != "local"), "local")
    if backend not in ("local", "docker"):
        raise SourceError(
            own,
            "Hermes runs its commands on {backend} (terminal.backend, or TERMINAL_ENV). The lab "
            "can't give that sandbox a work folder, and won't run them on this machine instead; "
            "{way_out}",
            backend=backend,
            way_out=_WAY_OUT,
        )
    return given | without(section, ("env_type",)) | {"backend": backend}


def _engine(variables: dict[str, str]) -> str:
    """Where there is none on PATH, Hermes has more places to look in, and fails if they hold none either."""
    return (
        variables.get("HERMES_DOCKER_BINARY") or shutil.which("docker") or shutil.which("podman") or "docker"
    )


def _own_container(terminal: Table, label: str, own: Path) -> Table:
    """By default Hermes would go into the user's running container. The work folder is its /workspace."""

    def items(key: str) -> list[Any]:
        value = terminal.get(key)
        try:
            return listed(json.loads(value) if isinstance(value, str) else value)
        except ValueError:
            raise SourceError(
                own, "terminal.{key}, or {variable}, is not a list", key=key, variable=_variable(key)
            ) from None

    return {
        "docker_persist_across_processes": False,
        "docker_orphan_reaper": False,
        "docker_mount_cwd_to_workspace": True,
        "docker_volumes": [volume for volume in items("docker_volumes") if ":/workspace" not in str(volume)],
        "docker_extra_args": [*items("docker_extra_args"), f"--label={label}"],
    }
