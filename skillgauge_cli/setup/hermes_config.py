"""Switches the plugin on and off in Hermes's `config.yaml`, and changes no other character of it.

The parser says where things stand, and the text is cut there. A result that doesn't mean just what was
intended is never written.
"""

import re
from pathlib import Path
from typing import Any

import yaml
from yaml import MappingNode, SequenceNode

from skillgauge.errors import SkillgaugeError
from skillgauge.fixes.yaml_text import child, with_first
from skillgauge_cli.context import App
from skillgauge_cli.setup.part import read_text, save_text

PLUGIN = "skillgauge"
_LISTS = ("enabled", "disabled")


class HermesConfig:
    def __init__(self, app: App, home: Path) -> None:
        self._app, self.path = app, home / "config.yaml"
        self._text = read_text(app, self.path)
        self._newline = "\r\n" if "\r\n" in self._text else "\n"
        try:
            root = yaml.safe_load(self._text)
        except (yaml.YAMLError, ValueError) as error:
            # The error's own text quotes the file, which holds keys.
            line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
            message = app.tr("{path} is not valid YAML at line {line}", path=self.path, line=line)
            raise SkillgaugeError(message) from None
        if (meaning := _meaning(root)) is None:
            raise SkillgaugeError(app.tr("{path}: plugins.enabled must be a list of names", path=self.path))
        self._root, self._plugins = meaning, meaning["plugins"]

    @property
    def enabled(self) -> bool:
        return PLUGIN in self._plugins["enabled"] and PLUGIN not in self._plugins["disabled"]

    def enable(self) -> list[str]:
        """Returns a sentence for each change."""
        if self.enabled:
            return []
        text, names = _dropped(self._text, "disabled"), self._plugins["enabled"]
        if PLUGIN not in names:
            text, names = _added(text, self._newline), [PLUGIN, *names]
        notices = self._save(text, enabled=names, disabled=self._others("disabled"))
        return [self._app.tr("Added skillgauge to plugins.enabled in {path}", path=self.path), *notices]

    def disable(self) -> list[str]:
        if PLUGIN not in self._plugins["enabled"]:
            return []
        text = self._text.replace(_section(self._newline), "") if self._is_only_ours() else self._text
        notices = self._save(_dropped(text, "enabled"), enabled=self._others("enabled"))
        return [self._app.tr("Took skillgauge out of plugins.enabled in {path}", path=self.path), *notices]

    def _is_only_ours(self) -> bool:
        return bool(self._plugins == {"enabled": [PLUGIN], "disabled": []})

    def _others(self, key: str) -> list[Any]:
        return [name for name in self._plugins[key] if name != PLUGIN]

    def _save(self, text: str, **lists: list[Any]) -> list[str]:
        try:
            is_right = _meaning(yaml.safe_load(text)) == self._root | {"plugins": self._plugins | lists}
        except yaml.YAMLError:
            is_right = False
        if not is_right:
            message = self._app.tr(
                "{path} was left as it is: edit plugins.enabled there by hand, adding skillgauge to install "
                "or taking it out to uninstall",
                path=self.path,
            )
            raise SkillgaugeError(message)
        return save_text(self._app, self.path, text)


def _meaning(root: Any) -> dict[str, Any] | None:
    """The settings, with both lists of plugins present. None if they have another shape."""
    root = {} if root is None else root
    if not isinstance(root, dict) or not isinstance(plugins := root.get("plugins") or {}, dict):
        return None
    lists: dict[str, Any] = {key: [] if plugins.get(key) is None else plugins[key] for key in _LISTS}
    return root | {"plugins": plugins | lists} if all(isinstance(v, list) for v in lists.values()) else None


def _section(newline: str) -> str:
    return f"plugins:{newline}  enabled: [{PLUGIN}]{newline}"


def _added(text: str, newline: str) -> str:
    """With the plugin at the front of `plugins.enabled`, which is made if need be."""
    root = yaml.compose(text, yaml.SafeLoader)
    plugins = child(root, "plugins")
    if names := child(plugins, "enabled"):
        return with_first(text, names, [PLUGIN], "[]", newline)
    if plugins:
        return with_first(text, plugins, [f"enabled: [{PLUGIN}]"], "{}", newline)
    if isinstance(root, MappingNode) and root.flow_style:
        return with_first(text, root, [f"plugins: {{enabled: [{PLUGIN}]}}"], "{}", newline)
    return text + (newline if text and not text.endswith("\n") else "") + _section(newline)


def _dropped(text: str, key: str) -> str:
    """Without the plugin in one of the lists."""
    names = child(child(yaml.compose(text, yaml.SafeLoader), "plugins"), key)
    if not isinstance(names, SequenceNode):
        return text
    for item in reversed([item for item in names.value if item.value == PLUGIN]):
        before, after = text[: item.start_mark.index], text[item.end_mark.index :]
        if not names.flow_style:  # A comment on its line stays.
            before = re.sub(r"-[ \t]+\Z", "", before)
            if blank := re.match(r"[ \t]*(\r?\n|\Z)", after):
                before, after = before.rstrip(" "), after[blank.end() :]
        elif comma := re.match(r"\s*, ?", after):
            after = after[comma.end() :]
        else:
            before = re.sub(r", *\Z", "", before)
        text = before + after
    return text
