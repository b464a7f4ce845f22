"""Our entry in the settings of Claude Code and Codex. All else in those files stays as the user has it."""

import json
import re
from pathlib import Path
from typing import Any

import tomlkit
from msgspec import Struct
from tomlkit.exceptions import TOMLKitError

from skillgauge.errors import SkillgaugeError
from skillgauge_cli.context import App
from skillgauge_cli.setup.owned import Ledger
from skillgauge_cli.setup.part import read_text, save_text

OURS = re.compile(r"hooks[/\\]skillgauge[/\\]turn_end\.py")
TIMEOUT_SECONDS = 5


class StopHooks(Struct, frozen=True):
    """`hooks.Stop` in Claude Code's `settings.json` or Codex's `hooks.json`."""

    app: App
    path: Path

    def load(self) -> dict[str, Any]:
        tr = self.app.tr
        try:
            settings = json.loads(read_text(self.app, self.path).strip() or "{}")
        except (ValueError, RecursionError) as error:
            message = tr("{path} is not valid JSON: {cause}", path=self.path, cause=error)
            raise SkillgaugeError(message) from None
        hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
        groups: Any = hooks.get("Stop", []) if isinstance(hooks, dict) else None
        if not _is_objects(groups) or not all(_is_objects(group.get("hooks", [])) for group in groups):
            raise SkillgaugeError(
                tr("{path} must be an object, with a list of hook groups at hooks.Stop", path=self.path)
            )
        return dict(settings)

    def ours(self) -> list[str]:
        groups = self.load().get("hooks", {}).get("Stop", [])
        return [hook["command"] for group in groups for hook in group.get("hooks", []) if _is_ours(hook)]

    def set(self, command: str | None) -> list[str]:
        """None takes our hook out. Returns a sentence for each change."""
        if self.ours() == ([command] if command else []):
            return []
        settings = self.load()
        hooks, groups = settings.setdefault("hooks", {}), []
        for group in hooks.get("Stop", []):
            if not any(map(_is_ours, group.get("hooks", []))):
                groups.append(group)
            elif theirs := [hook for hook in group["hooks"] if not _is_ours(hook)]:
                groups.append(group | {"hooks": theirs})
        if command:
            groups.append({"hooks": [{"type": "command", "command": command, "timeout": TIMEOUT_SECONDS}]})
        hooks["Stop"] = groups
        if not groups:
            del hooks["Stop"]
        if not hooks:
            del settings["hooks"]
        before = read_text(self.app, self.path)
        indent = re.search(r'^[ \t]+(?=")', before, re.MULTILINE)
        text = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
        text = text.replace("\n", _newline(before))
        return _save(self.app, self.path, text, added=bool(command), empty=not settings)


class Notify(Struct, frozen=True):
    """`notify` in Codex's `config.toml`, which takes one program only."""

    app: App
    path: Path

    def load(self) -> tomlkit.TOMLDocument:
        try:
            return tomlkit.parse(read_text(self.app, self.path))
        except TOMLKitError as error:
            message = self.app.tr("{path} is not valid TOML: {cause}", path=self.path, cause=error)
            raise SkillgaugeError(message) from None

    def ours(self) -> list[str] | None:
        """A program of the user's that passes the event on to ours is still theirs."""
        match self.load().unwrap().get("notify"):
            case [str(python), "-I", "-S", str(script)] if OURS.search(script):
                return [python, "-I", "-S", script]
        return None

    def is_taken(self) -> bool:
        return "notify" in self.load() and not self.ours()

    def set(self, words: list[str] | None) -> list[str]:
        """None takes our program out. Returns a sentence for each change."""
        if self.is_taken() or self.ours() == words:
            return []
        settings = self.load()
        settings.pop("notify", None)
        text = tomlkit.dumps(settings)
        if words:  # On the first line it is in no table, and parts no comment from its setting.
            text = f"notify = {tomlkit.item(words).as_string()}{_newline(text)}{text}"
        return _save(self.app, self.path, text, added=bool(words), empty=not text)


def _is_objects(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _is_ours(hook: dict[str, Any]) -> bool:
    return isinstance(command := hook.get("command"), str) and bool(OURS.search(command))


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _save(app: App, path: Path, text: str, *, added: bool, empty: bool) -> list[str]:
    """A file that is left empty goes, if it was we who made it."""
    ledger, notices = Ledger(app), []
    if empty and str(path) in ledger.read() and not path.is_symlink():
        path.unlink()
        ledger.record(path, None)
    else:
        is_new = not path.exists()
        notices = save_text(app, path, text)
        if is_new:
            ledger.record(path, path.read_bytes())
    if added:
        return [app.tr("Added the hook to {path}", path=path), *notices]
    return [app.tr("Took the hook out of {path}", path=path), *notices]
