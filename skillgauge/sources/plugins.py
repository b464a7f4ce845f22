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
    roots, cached = [home / "skills"], _cached(home, off)
    if "plugins" not in listing:
        return [*roots, *cached.values()]
    for plugin, installs in mapping(listing["plugins"]).items():
        if plugin in off:
            continue
        if folders := _installed_in(home, installs):
            roots += folders
        elif plugin in cached:
            roots.append(cached[plugin])
    return roots


def _installed_in(home: Path, installs: object) -> list[Path]:
    """Of one install or a list. A home copied from another machine names folders that are not here."""
    places = [Path(text(install.get("installPath"))) for install in mappings(installs) or [mapping(installs)]]
    return [place / "skills" for place in places if place.is_relative_to(home)]


def codex_skill_roots(home: Path, shared: Path) -> list[Path]:
    """Where single skills are switched off, each of the others is a root of its own."""
    config = _settings(home / "config.toml", tomllib.loads)
    plugins = mapping(config.get("plugins"))
    off = {plugin for plugin, table in plugins.items() if _is_off(mapping(table))}
    roots = [home / "skills", shared, *_cached(home, off).values()]
    entries = list(filter(_is_off, mappings(mapping(config.get("skills")).get("config"))))
    return _folders_without(entries, roots) if entries else roots


def _is_off(entry: Json) -> bool:
    return entry.get("enabled") is False


def _folders_without(entries: list[Json], roots: list[Path]) -> list[Path]:
    """An entry names a skill by its file or by its name."""
    files = [text(entry["path"]) for entry in entries if entry.get("path")]
    paths = {real_path(file.removesuffix("SKILL.md")) for file in files}
    names = {text(entry.get("name")) for entry in entries}
    folders = skill_folders(roots)
    return [folder for folder in folders if real_path(folder) not in paths and folder.name not in names]


def _cached(home: Path, off: Container[str]) -> dict[str, Path]:
    """The newest version of each, by `plugin@market`."""
    newest = {}
    for folder in home.glob("plugins/cache/*/*"):
        plugin = f"{folder.name}@{folder.parent.name}"
        versions = list(folder.glob("*/skills"))
        if versions and plugin not in off:
            newest[plugin] = max(versions, key=os.path.getmtime)
    return newest


def _settings(file: Path, parse: Callable[[str], object]) -> Json:
    """One that the agent can't read either switches nothing off."""
    try:
        return mapping(parse(read_text(file, _LARGEST)))
    except (SourceError, ValueError, RecursionError):
        return {}
