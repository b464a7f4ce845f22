"""Switches skills off in each agent's own settings. No skill is moved or deleted."""

import json
import re
import tomllib
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

import tomlkit
import yaml

from skillgauge.fixes.jobs import needing
from skillgauge.fixes.plan import Content, FileEdit, Plan, RefusedError, text_of
from skillgauge.fixes.yaml_text import with_names
from skillgauge.redact import excerpt
from skillgauge.skills.catalog import SkillFile, installed_skills
from skillgauge.skills.document import read_yaml
from skillgauge.sources import Source
from skillgauge.sources.listing import home_of
from skillgauge.wording import note

_BOM = "\ufeff"


def plan_retire(keys: Sequence[str], homes: Sequence[Source], is_meant: Callable[[SkillFile], bool]) -> Plan:
    """In each of the homes that has one of them."""
    title = note("Switch off {skills}", skills=excerpt(", ".join(keys), 200))
    plan = Plan(action="retire", title=title, skills=list(keys))
    for source in {home_of(source): source for source in homes}.values():
        skills = list(filter(is_meant, installed_skills(source.skill_roots())))
        if skills and (edit := _switched_off(source, skills)):
            plan.edits.append(edit)
        for skill in skills if source.agent == "hermes" else ():
            for job in needing(home_of(source) / "cron" / "jobs.json", skill.name):
                plan.refusal = note(
                    "The job “{job}” needs {skill}. Take it off that job first.",
                    job=excerpt(str(job.get("name") or job.get("id"))),
                    skill=skill.name,
                )
    if not plan.edits:
        raise RefusedError(note("Nothing to switch off: it is off already, or in no agent's home."))
    return plan


def _switched_off(source: Source, skills: Sequence[SkillFile]) -> FileEdit | None:
    name, switch = _SWITCHES[source.agent]
    path = home_of(source) / name
    before = Content.of(path)
    saved = text_of(before, path)
    old = saved.removeprefix(_BOM)
    try:
        new = switch(old, skills, home_of(source))
    except (ValueError, TypeError, AttributeError, LookupError, RecursionError, yaml.YAMLError):
        # The error's own text may quote the file, which holds keys.
        reason = note(
            "{path} is not valid, or is laid out so that it can't be edited safely.", path=str(path)
        )
        raise RefusedError(reason) from None
    after = Content((_BOM * saved.startswith(_BOM) + new).encode(), before.mode if before else 0o600)
    return None if new == old else FileEdit(str(path), before, after, is_settings=True)


def _for_hermes(text: str, skills: Sequence[SkillFile], _: Path) -> str:
    settings = read_yaml(text) or {}
    section = settings.get("skills") or {}
    off = section.get("disabled") or []
    off = [off] if isinstance(off, str) else off
    if not (names := sorted({skill.name for skill in skills} - set(off))):
        return text
    new = with_names(text, "skills", "disabled", names, _newline(text))
    _must_mean(read_yaml(new), settings | {"skills": section | {"disabled": [*names, *off]}})
    return new


def _for_claude_code(text: str, skills: Sequence[SkillFile], home: Path) -> str:
    settings = json.loads(text.strip() or "{}")
    for skill in skills:
        if skill.folder.is_relative_to(cache := home / "plugins" / "cache"):
            market, plugin, *_ = skill.folder.relative_to(cache).parts
            _must_be_all_of(plugin, skill.folder.parent, {one.folder for one in skills})
            settings.setdefault("enabledPlugins", {})[f"{plugin}@{market}"] = False
        else:
            settings.setdefault("skillOverrides", {})[skill.folder.name] = "off"
    if settings == json.loads(text.strip() or "{}"):
        return text
    indent = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
    new = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    return new.replace("\n", _newline(text))


def _must_be_all_of(plugin: str, root: Path, going: Collection[Path]) -> None:
    if staying := [skill.name for skill in installed_skills([root]) if skill.folder not in going]:
        raise RefusedError(
            note(
                "Claude Code switches the plugin {plugin} off only whole, and it also has {skills}.",
                plugin=plugin,
                skills=excerpt(", ".join(staying)),
            )
        )


def _for_codex(text: str, skills: Sequence[SkillFile], _: Path) -> str:
    """Of two entries for one skill, Codex follows the later."""
    settings = tomllib.loads(text)
    section = settings.get("skills", {})
    entries = [{"path": str(skill.folder / "SKILL.md"), "enabled": False} for skill in skills]
    tables = "".join(f"\n[[skills.config]]\n{tomlkit.dumps(entry)}" for entry in entries)
    new = text + tables.replace("\n", _newline(text))
    meant = settings | {"skills": section | {"config": [*section.get("config", []), *entries]}}
    _must_mean(tomllib.loads(new), meant)
    return new


def _must_mean(found: Any, meant: Any) -> None:
    if found != meant:
        raise ValueError("the edit would change another setting")


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


_SWITCHES: dict[str, tuple[str, Callable[[str, Sequence[SkillFile], Path], str]]] = {
    "hermes": ("config.yaml", _for_hermes),
    "claude-code": ("settings.json", _for_claude_code),
    "codex": ("config.toml", _for_codex),
}
