"""Switches the plugin on and off in Hermes's `config.yaml`, keeping the user's comments and layout."""

import io
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError
from ruamel.yaml.util import load_yaml_guess_indent

from skillgauge.errors import SkillgaugeError
from skillgauge_cli.context import App
from skillgauge_cli.setup.part import read_text, write

PLUGIN = "skillgauge"


class HermesConfig:
    def __init__(self, app: App, home: Path) -> None:
        self.path = home / "config.yaml"
        text = read_text(app, self.path)
        self._newline = "\r\n" if "\r\n" in text else "\n"
        text = text.replace("\r\n", "\n")
        self._yaml = YAML()
        self._yaml.preserve_quotes = True
        self._yaml.width = 1 << 20
        try:
            root, indent, offset = load_yaml_guess_indent(text, yaml=self._yaml)
        except YAMLError as error:
            # The error's own text quotes the file, which holds keys.
            line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
            message = app.tr("{path} is not valid YAML at line {line}", path=self.path, line=line)
            raise SkillgaugeError(message) from None
        self._yaml.indent(mapping=offset or indent, sequence=indent, offset=offset)
        self._preamble = "" if root is not None or not text else text.rstrip("\n") + "\n"
        self._root: Any = CommentedMap() if root is None else root
        if not self._is_well_formed():
            raise SkillgaugeError(app.tr("{path}: plugins.enabled must be a list of names", path=self.path))

    @property
    def enabled(self) -> bool:
        return PLUGIN in self._names("enabled") and PLUGIN not in self._names("disabled")

    def enable(self) -> bool:
        if self.enabled:
            return False
        if PLUGIN in self._names("disabled"):
            self._names("disabled").remove(PLUGIN)
        if not self._root.get("plugins"):
            self._root["plugins"] = CommentedMap()
        if self._root["plugins"].get("enabled") is None:
            names = self._root["plugins"]["enabled"] = CommentedSeq()
            names.fa.set_flow_style()
        if PLUGIN not in self._names("enabled"):
            # At the front, because the comments below a list belong to its last item and would go with it.
            self._root["plugins"]["enabled"].insert(0, PLUGIN)
        return self._save(self._dump())

    def disable(self) -> bool:
        if PLUGIN not in self._names("enabled"):
            return False
        self._names("enabled").remove(PLUGIN)
        text = self._dump()
        if self._root["plugins"] == {"enabled": []}:
            text = "\n".join(_without(text.split("\n"), ["plugins:", "enabled: []"]))
        return self._save(text)

    def _is_well_formed(self) -> bool:
        return (
            isinstance(self._root, dict)
            and isinstance(self._root.get("plugins") or {}, dict)
            and all(isinstance(self._names(key), list) for key in ("enabled", "disabled"))
        )

    def _names(self, key: str) -> Any:
        names = (self._root.get("plugins") or {}).get(key)
        return [] if names is None else names

    def _dump(self) -> str:
        text = io.StringIO()
        self._yaml.dump(self._root, text)
        return self._preamble + text.getvalue()

    def _save(self, text: str) -> bool:
        return write(self.path, text.replace("\n", self._newline).encode())


def _without(lines: list[str], pair: list[str]) -> list[str]:
    """Drop an emptied section as text: deleting its key would delete the comments that follow it."""
    for at in range(len(lines) - 1):
        if [lines[at], lines[at + 1].strip()] == pair:
            return lines[:at] + lines[at + 2 :]
    return lines
