"""The list of skills that an agent puts in every prompt, and what else in its home calls for a skill."""

import json
import os
import sys
import tomllib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skillgauge.errors import SourceError
from skillgauge.skills.catalog import SkillFile, installed_skills, read_text
from skillgauge.skills.document import digest, field, read_yaml
from skillgauge.sources.base import MAX_RECORD_BYTES, Source, file_stamp
from skillgauge.sources.hermes.curator import vouched_for
from skillgauge.sources.values import Json, count, mapping

OUR_CHAT_SKILL = "skillgauge"  # `install` put it there, so its owner need not hear that it is unused.
_HERMES_LIMIT, _HERMES_KEEPS = 60, 57
_PLATFORMS = {"macos": "darwin", "windows": "win32"}
_CONDITIONS = ("requires_tools", "requires_toolsets", "fallback_for_tools", "fallback_for_toolsets")
_CODEX_POLICY = "agents/openai.yaml"
# Jobs, bundles, hooks and standing instructions.
_CALLERS = {
    "hermes": ("cron/jobs.json", "skill-bundles/*", "scripts/*", "SOUL.md", "config.yaml"),
    "claude-code": ("CLAUDE.md", "rules/**/*.md", "agents/**/*.md", "commands/**/*.md", "settings.json"),
    "codex": ("AGENTS.md", "prompts/*.md", "agents/*.toml", "automations/*/*.toml"),
}


class Entry(NamedTuple):
    """`line` is what the prompt holds of the skill, and `plugin` the folder of the one that brought it."""

    skill: SkillFile
    line: str
    plugin: Path | None


class Listing(NamedTuple):
    """`entries` leave out a skill that is listed only under some condition; `installed` has them all.

    `vouched` are pinned, or used by the agent's own counters. `callers` is text that may name a skill.
    """

    agent: str
    entries: list[Entry]
    installed: list[SkillFile]
    vouched: set[str]
    callers: str


def home_of(source: Source) -> Path:
    """A source may be only the `sessions` of a Hermes home."""
    return source.skill_roots()[0].parent if source.agent == "hermes" else source.path


def read_listing(source: Source) -> Listing:
    skills, plugins = installed_skills(source.skill_roots()), home_of(source) / "plugins"
    entries: dict[str, Entry] = {}
    for skill, line in _lines(source, skills):
        plugin = skill.folder.parent if skill.folder.is_relative_to(plugins) else None
        entries.setdefault(skill.name, Entry(skill, line, plugin))
    return Listing(source.agent, list(entries.values()), skills, _vouched(source), _callers(source))


def surroundings_stamp(source: Source, folders: Iterable[Path]) -> str:
    """Changes with all that a listing holds beside the SKILL.md files of these folders, and reads none."""
    policies = (file_stamp(folder / _CODEX_POLICY) for folder in folders) if source.agent == "codex" else ()
    return digest(sorted(_vouched(source)), _callers(source), *policies)


def _lines(source: Source, skills: list[SkillFile]) -> Iterator[tuple[SkillFile, str]]:
    readable = [skill for skill in skills if skill.text and skill.name != OUR_CHAT_SKILL]
    if source.agent == "hermes":
        return _hermes_lines(home_of(source), readable)
    if source.agent == "claude-code":
        roots = source.skill_roots()
        return _claude_lines(source.path, [skill for skill in readable if skill.folder.parent in roots])
    return _codex_lines(readable)


def _vouched(source: Source) -> set[str]:
    if source.agent == "hermes":
        return vouched_for(home_of(source))
    return _counted(source.path) if source.agent == "claude-code" else set()


def _callers(source: Source) -> str:
    home = home_of(source)
    files = (file for pattern in _CALLERS[source.agent] for file in home.glob(pattern))
    return "\n".join(map(_words_of, files))


def _hermes_lines(home: Path, skills: Iterable[SkillFile]) -> Iterator[tuple[SkillFile, str]]:
    settings = mapping(_parsed(home / "config.yaml", read_yaml).get("skills"))
    lists = [settings.get("disabled"), *mapping(settings.get("platform_disabled")).values()]
    off = {str(name) for names in lists for name in (names if isinstance(names, list) else [names])}
    for skill in skills:
        if off.isdisjoint((skill.name, skill.folder.name)) and _is_always_offered(skill.text):
            said = skill.description
            cut = said[:_HERMES_KEEPS] + "..." if len(said) > _HERMES_LIMIT else said
            yield skill, f"    - {skill.name}: {cut}"


def _is_always_offered(text: str) -> bool:
    if field(text, "environments") or any(field(text, "metadata", "hermes", key) for key in _CONDITIONS):
        return False
    return any(
        sys.platform.startswith(_PLATFORMS.get(name, name))
        for name in field(text, "platforms").lower().split(", ")
    )


def _claude_lines(home: Path, skills: Iterable[SkillFile]) -> Iterator[tuple[SkillFile, str]]:
    overrides = mapping(_parsed(home / "settings.json", json.loads).get("skillOverrides"))
    for skill in skills:
        is_manual = field(skill.text, "disable-model-invocation").lower() == "true"
        if not (is_manual or field(skill.text, "paths")) and overrides.get(skill.folder.name, "on") == "on":
            said = " - ".join(filter(None, (skill.description, field(skill.text, "when_to_use"))))
            yield skill, f"- {skill.name}: {said}"


def _counted(home: Path) -> set[str]:
    """Claude Code's counters outlive the transcripts that it clears away."""
    files = (home / ".claude.json", home.parent / ".claude.json")
    usage = (mapping(_parsed(file, json.loads).get("skillUsage")) for file in files)
    return {
        name.rpartition(":")[2]
        for counters in usage
        for name, entry in counters.items()
        if count(mapping(entry).get("usageCount"))
    }


def _codex_lines(skills: Iterable[SkillFile]) -> Iterator[tuple[SkillFile, str]]:
    """Those in `.system` are Codex's own, and come back when they are removed."""
    for skill in skills:
        policy = mapping(_parsed(skill.folder / _CODEX_POLICY, read_yaml).get("policy"))
        is_offered = skill.description and policy.get("allow_implicit_invocation") is not False
        if is_offered and skill.folder.parent.name != ".system":
            yield (
                skill,
                f"- {skill.name}: {skill.description} (file: {os.path.join(skill.folder, 'SKILL.md')})",
            )


def _parsed(file: Path, parse: Callable[[str], object]) -> Json:
    try:
        return mapping(parse(read_text(file, MAX_RECORD_BYTES)))
    except (SourceError, ValueError, RecursionError):
        return {}


def _words_of(file: Path) -> str:
    """JSON is decoded, since it may spell a name, or the line end before one, in escapes."""
    if parse := {".json": json.loads, ".toml": tomllib.loads}.get(file.suffix):
        return json.dumps(_parsed(file, parse), ensure_ascii=False, default=str).replace("\\n", " ")
    with suppress(SourceError):
        return read_text(file, MAX_RECORD_BYTES)
    return ""
