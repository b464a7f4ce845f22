"""The shape of a part, and the file handling that parts share."""

import codecs
import os
import shlex
import subprocess
from collections.abc import Iterator, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Literal, Protocol

from msgspec import Struct

from skillgauge.errors import SkillgaugeError
from skillgauge.files import holds, save
from skillgauge_cli.context import App

Files = Mapping[Path, bytes]


class Check(Struct, frozen=True):
    name: str
    status: Literal["ok", "warning", "failed"]
    detail: str
    fix: str | None = None


class Part(Protocol):
    """`install` and `remove` yield a sentence for each change as they make it, and can be run twice."""

    @property
    def name(self) -> str: ...
    def install(self) -> Iterator[str]: ...
    def remove(self) -> Iterator[str]: ...
    def check(self) -> Iterator[Check]: ...


def bundled(package: str, name: str) -> bytes:
    return files(package).joinpath(name).read_bytes()


def read_text(app: App, path: Path) -> str:
    """The text of a user's file with its line endings, or nothing if there is no such file."""
    try:
        return path.read_bytes().decode("utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise SkillgaugeError(app.tr("{path} is not UTF-8 text; save it again as UTF-8", path=path)) from None


def save_text(app: App, path: Path, text: str) -> list[str]:
    """Write a user's settings, keeping a byte order mark. Returns what to tell them of the backup."""
    marked = path.is_file() and path.read_bytes().startswith(codecs.BOM_UTF8)
    content = text.encode("utf-8-sig" if marked else "utf-8", "backslashreplace")
    return backup_notice(app, path, save(path, content).backup)


def backup_notice(app: App, path: Path, backup: Path | None) -> list[str]:
    return [app.tr("  {name} as it was: {backup}", name=path.name, backup=backup)] if backup else []


def check_files(app: App, name: str, wanted: Files, fix: str) -> Check | None:
    """What is wrong with installed files, if anything."""
    for path, content in wanted.items():
        if not path.is_file():
            return Check(name, "failed", app.tr("{path} is missing", path=path), fix)
        if not holds(path, content):
            detail = app.tr("{path} was edited, or is from another version or installation", path=path)
            return Check(name, "failed", detail, fix)
    return None


def run_install(app: App, home: Path | None = None, agent: str = "hermes") -> str:
    """The usual fix."""
    words = ["skillgauge", "install", *(["--agent", agent] if agent != "hermes" else [])]
    words += ["--home", str(home)] if home else []
    return app.tr(
        "Run: {command}", command=(subprocess.list2cmdline if os.name == "nt" else shlex.join)(words)
    )
