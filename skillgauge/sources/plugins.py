"""The skills folders of the plugins that Claude Code and Codex have installed and switched on."""

import json
import os
import tomllib
from collections.abc import Callable, Container
from pathlib import Path

from skillgauge.errors import SourceError
from skillgauge.skills.catalog import read_text, skill_folders
from skillgauge.sources.base import real_path
from skillgauge.sources.values import Json, mapping, mappings, text

_LARGEST = 2**22


def claude_skill_roots(home: Path) -> list[Path]:
    """The cache keeps old versions and removed plugins for a while, so the list of installed ones decides."""
    switches = mapping(_settings(home / "settings.json", json.loads).get("enabledPlugins"))
    off = {plugin for plugin, on in switches.items() if on is False}
    listing = _settings(home / "plugins" / "installed_plugins.json", json.loads)
    if "plugins" not in listing:
        return [home / "skills", *_cached(home, off).values()]
    roots, cached = [home / "skills"], _cached(home, off)
    for plugin, installs in mapping(listing["plugins"]).items():
        places = [text(one.get("installPath")) for one in mappings(installs) or [mapping(installs)]]
        # A home that was copied from another machine names folders that are not here.
        here = [Path(place, "skills") for place in places if Path(place).is_relative_to(home)]
        roots += [] if plugin in off else here or filter(None, [cached.get(plugin)])
    return roots


def codex_skill_roots(home: Path, shared: Path) -> list[Path]:
    config = _settings(home / "config.toml", tomllib.loads)
    plugins = mapping(config.get("plugins"))
    off = {plugin for plugin, table in plugins.items() if mapping(table).get("enabled") is False}
    roots = [home / "skills", shared, *_cached(home, off).values()]
    skills = [
        one for one in mappings(mapping(config.get("skills")).get("config")) if one.get("enabled") is False
    ]
    if not skills:
        return roots
    paths = {real_path(text(one.get("path")).removesuffix("SKILL.md")) for one in skills if one.get("path")}
    named = {text(one.get("name")) for one in skills}
    return [
        folder
        for folder in skill_folders(roots)
        if real_path(folder) not in paths and folder.name not in named
    ]


def _cached(home: Path, off: Container[str]) -> dict[str, Path]:
    """The newest version of each, by `plugin@market`."""
    newest = {
        f"{plugin.name}@{plugin.parent.name}": max(
            plugin.glob("*/skills"), key=os.path.getmtime, default=None
        )
        for plugin in home.glob("plugins/cache/*/*")
    }
    return {plugin: folder for plugin, folder in newest.items() if folder and plugin not in off}


def _settings(file: Path, parse: Callable[[str], object]) -> Json:
    """One that the agent can't read either switches nothing off."""
    try:
        return mapping(parse(read_text(file, _LARGEST)))
    except (SourceError, ValueError, RecursionError):
        return {}
