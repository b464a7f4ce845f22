"""Codex: its `config.toml`, its rules for commands, and its sandbox."""

import tomllib
from pathlib import Path

import tomlkit

from skillgauge.errors import SourceError
from skillgauge.lab.agents.carrying import (
    Launch,
    Place,
    Table,
    anchored,
    copies,
    read_settings,
    without,
)
from skillgauge.settings import Lab
from skillgauge.sources.values import listed, mapping

_UNWANTED = (
    "hooks",
    "notify",
    "plugins",
    "marketplaces",
    "memories",
    # They would put a run among the user's own conversations.
    "sqlite_home",
    "log_dir",
    "experimental_thread_store",
    "experimental_thread_store_endpoint",
)
_OFF = {"plugins": False, "hooks": False, "memories": False}
_NO_SANDBOX = "danger-full-access"


def launch(lab: Lab, own: Path, place: Place) -> Launch:
    environments = read_settings(own / "environments.toml", tomllib.loads)
    if environments and environments.get("default") != "local":
        raise SourceError(
            own / "environments.toml",
            "Codex runs its commands elsewhere. The lab can't give that sandbox a work folder, and won't run "
            "them on this machine instead; set `home` under [lab] in the settings to another Codex home",
        )
    config = _wanted(anchored(read_settings(own / "config.toml", tomllib.loads), own))
    for name, profile in (profiles := mapping(config.get("profiles"))).items():
        profiles[name] = _wanted(profile)
    if "config" in (skills := mapping(config.get("skills"))):  # The skill on trial is never switched off.
        skills["config"] = [
            s for s in listed(skills["config"]) if mapping(s).get("name", "") != place.subject
        ]
    options = ["--skip-git-repo-check", *([f"--model={place.model}"] if place.model else [])]
    # Older releases choose a profile in the file.
    if not (sandbox := _own_sandbox(config | profiles.get(str(config.get("profile")), {}))):
        options.append(f"--sandbox={_NO_SANDBOX if lab.skip_approvals else 'workspace-write'}")
        sandbox = None if lab.skip_approvals else "sandbox_mode: workspace-write"
    files = copies(own, "rules", "agents", "requirements.toml", "managed_config.toml")
    files["config.toml"] = tomlkit.dumps(config).encode()
    return Launch(["exec", *options, "-"], place.prompt, files, sandbox=sandbox)


def _wanted(config: object) -> Table:
    kept = without(config, _UNWANTED)
    return kept | {"features": mapping(kept.get("features")) | _OFF}


def _own_sandbox(config: Table) -> str | None:
    """The user's choice, which an option on the command line would override."""
    for key in ("default_permissions", "sandbox_mode"):
        if (value := config.get(key)) and str(value).lstrip(":") != _NO_SANDBOX:
            return f"{key}: {value}"
    return None
