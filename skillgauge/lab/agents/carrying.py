"""Reads the user's settings so that they mean the same in another home."""

import os
import re
from collections.abc import Callable, Collection
from io import StringIO
from pathlib import Path
from typing import Any, NamedTuple

from dotenv import dotenv_values
from dotenv.parser import parse_stream
from msgspec import Struct

from skillgauge.errors import SourceError
from skillgauge.lab.trial import Files, read_files
from skillgauge.skills.catalog import read_text

Table = dict[str, Any]

_MAX_BYTES = 20 * 2**20
_USER_FOLDER = re.compile(r"(?:~|\$HOME|\$\{HOME\})(?=[/\\]|\Z)")
_NAMES_A_FILE = ("_file", "_files", "_path", "_json")


class Place(NamedTuple):
    """`home` is the agent's own folder inside the throw-away user folder. `subject` is the skill on trial."""

    home: Path
    workdir: Path
    prompt: str
    model: str | None
    subject: str | None = None


class Containers(NamedTuple):
    """Those with this label are a run's."""

    engine: str
    label: str


class Launch(Struct, frozen=True):
    """`files` go in the agent's home. `sandbox` is the setting that confines its commands, if one does."""

    arguments: list[str]
    stdin: str = ""
    files: Files = {}
    env: dict[str, str] = {}
    sandbox: str | None = None
    containers: Containers | None = None


def read_settings(file: Path, parse: Callable[[str], object]) -> Table:
    """Only a file that is absent or empty counts as no settings: any other might hold a sandbox."""
    if not (file.exists() or file.is_symlink()) or not (text := read_text(file, _MAX_BYTES)).strip():
        return {}
    try:
        settings = parse(text)
    except (ValueError, RecursionError) as error:
        raise SourceError(file, str(error)) from None
    if not isinstance(settings, dict | None):
        raise SourceError(file, "holds no table of settings")
    return settings or {}


def without(table: object, unwanted: Collection[str]) -> Table:
    return {k: v for k, v in table.items() if k not in unwanted} if isinstance(table, dict) else {}


def anchored(value: Any, own: Path, key: str = "") -> Any:
    """With paths spelt out, since `~` and the agent's own folder are elsewhere in a run.

    A rule that guards `~/.ssh` would otherwise guard an empty folder, and leave the real one open.
    """
    if isinstance(value, dict):
        return {anchored(name, own): anchored(inner, own, str(name)) for name, inner in value.items()}
    if isinstance(value, list):
        return [anchored(item, own, key) for item in value]
    if not isinstance(value, str):
        return value
    if found := _USER_FOLDER.match(value):
        return Path.home().as_posix() + value[found.end() :]
    return str(own / value) if key.endswith(_NAMES_A_FILE) and os.path.isfile(own / value) else value


def copies(own: Path, *names: str) -> Files:
    """Those of these files and folders that the user has."""
    files: Files = {}
    for name in names:
        if (own / name).is_dir():
            files |= {f"{name}/{inner}": content for inner, content in read_files(own / name).items()}
        elif (own / name).is_file():
            files[name] = (own / name).read_bytes()
    return files


def dotenv(file: Path) -> dict[str, str]:
    values = dotenv_values(stream=StringIO(read_text(file, _MAX_BYTES))) if file.is_file() else {}
    return {name: value for name, value in values.items() if value}


def dotenv_without(file: Path, is_unwanted: Callable[[str], bool]) -> bytes:
    """Every other line stays as it was written."""
    lines = parse_stream(StringIO(read_text(file, _MAX_BYTES)))
    return "".join(line.original.string for line in lines if not is_unwanted(line.key or "")).encode()
