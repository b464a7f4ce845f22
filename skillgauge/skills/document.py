"""A SKILL.md as text: its front matter, and the digest that names a version."""

import hashlib
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

MAX_SKILL_CHARS = 500_000
MAX_FRONT_CHARS = 50_000
MAX_YAML_CHARS = 1_000_000
MAX_YAML_DEPTH = 50
MAX_YAML_ALIASES = 50
SKILL_DIR = "${HERMES_SKILL_DIR}"

_FRONT = re.compile(r"\A\ufeff?\s*---[ \t]*\r?\n(.*?)^---[ \t]*\r?$\n?", re.DOTALL | re.MULTILINE)
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_FIELD = re.compile(r"^(name|description|version):[ \t]*(\S.*)$", re.MULTILINE)


def read_yaml(source: str, *, as_text: bool = False) -> Any:
    """Raises ValueError. `as_text` keeps every scalar a string, so that version 1.10 is not 1.1."""
    import yaml

    return _load(source, yaml.BaseLoader if as_text else yaml.SafeLoader)


def _load(source: str, loader: Any) -> Any:
    import yaml

    if len(source) > MAX_YAML_CHARS:
        raise ValueError(f"over the limit of {MAX_YAML_CHARS:,} characters")
    try:
        if _may_pass_limits(source):
            _hold_to_limits(source, loader)
        return yaml.load(source, loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ValueError(f"line {line}: {error.problem}") from None
    except (LookupError, AttributeError, TypeError):
        raise ValueError("a value does not fit its !! tag") from None
    except (yaml.YAMLError, OverflowError, ValueError) as error:
        raise ValueError(" ".join(str(error).split())) from None


def _may_pass_limits(source: str) -> bool:
    """An alias needs a star, an escape a backslash, and each level a sign that opens it."""
    return "*" in source or "\\" in source or sum(map(source.count, "[{-:?")) > MAX_YAML_DEPTH


def _hold_to_limits(source: str, loader: Any) -> None:
    import yaml

    depth, sizes = 0, [0]
    anchored: dict[str, int] = {}
    opened: list[str] = []
    for event in yaml.parse(source, loader):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
            sizes.append(0)
            opened.append(event.anchor or "")
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
            anchored[opened.pop()] = inner = sizes.pop()
            sizes[-1] += inner
        elif isinstance(event, yaml.AliasEvent):  # Counted as expanded, since aliases multiply.
            loops = event.anchor in opened
            sizes[-1] += MAX_YAML_ALIASES + 1 if loops else 1 + anchored.get(event.anchor or "", 0)
        elif isinstance(event, yaml.ScalarEvent) and _NOT_TEXT.search(event.value):
            raise ValueError("an escape stands for NUL or for half of a character")
        if depth > MAX_YAML_DEPTH or sizes[-1] > MAX_YAML_ALIASES:
            raise ValueError(f"over the limit of {MAX_YAML_DEPTH} levels or {MAX_YAML_ALIASES} aliases")


def split_front(text: str) -> tuple[str | None, str]:
    """The front matter's source, and the body with blank lines in its place so that line numbers hold."""
    found = _FRONT.match(text)
    return (found[1], "\n" * found[0].count("\n") + text[found.end() :]) if found else (None, text)


@lru_cache(maxsize=256)
def front_matter(text: str) -> dict[str, Any]:
    found = _FRONT.match(text)
    return _fields(found[1][:MAX_FRONT_CHARS] if found else "")


@lru_cache(maxsize=4096)  # Every installed skill is read for its name, and again for its description.
def _fields(source: str) -> dict[str, Any]:
    import yaml

    try:  # libyaml is ten times as quick, and its plainer messages are not shown.
        fields = _load(source, yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader)
    except ValueError:  # Agents, too, read on past an unquoted colon.
        return {key: value.strip().strip("\"'") for key, value in _FIELD.findall(source)}
    return fields if isinstance(fields, dict) else {}


def field(text: str, *path: str) -> str:
    """One value of the front matter as text, or "" where there is none."""
    value: Any = front_matter(text)
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    items = value if isinstance(value, list) else [value]
    return ", ".join(item.strip() for item in items if isinstance(item, str))


def split_name(qualified: str) -> tuple[str, str]:
    """`category/name` or `plugin:name` as (group, name)."""
    cleaned = qualified.strip().replace("\\", "/").removesuffix("/SKILL.md").strip("/")
    cut = max(cleaned.rfind("/"), cleaned.rfind(":"))
    return cleaned[: max(cut, 0)], cleaned[cut + 1 :][:200]


def canonical(
    text: str, name: str, *, folder: str | None = None, roots: Iterable[str] = (), ids: Iterable[str] = ()
) -> str:
    """Undo what differs between two loads of an unedited skill: its folder, the session, line ends."""
    text = _placeless(text[:MAX_SKILL_CHARS], name, folder, tuple(roots))
    for session_id in ids:
        if len(session_id) >= 12:
            text = text.replace(session_id, "${HERMES_SESSION_ID}")
    return text


@lru_cache(maxsize=64)  # A skill is loaded far more often than it changes.
def _placeless(text: str, name: str, folder: str | None, roots: tuple[str, ...]) -> str:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").strip()
    if folder and len(folder) > 3:
        text = text.replace(folder, SKILL_DIR).replace(folder.replace("\\", "/"), SKILL_DIR)
    if "skills" in text and (f"/{name}" in text or f"\\{name}" in text):
        text = _any_folder_of(name, roots).sub(SKILL_DIR, text)
    text = text.replace("${CLAUDE_SKILL_DIR}", SKILL_DIR)
    return text.replace("${CLAUDE_SESSION_ID}", "${HERMES_SESSION_ID}")


def _any_folder_of(name: str, roots: tuple[str, ...]) -> re.Pattern[str]:
    """Under one of the roots or any `skills`, since a cron job's prompt doesn't say where the skill was."""
    any_root = r"(?<![\w~}./\\])(?:[A-Za-z]:)?(?:[/\\][\w.@-]+){0,12}?[/\\]skills"
    root = "|".join([*map(re.escape, roots), any_root])
    return re.compile(rf"(?:{root})[/\\](?:[\w.-]+[/\\]){{0,4}}?{re.escape(name)}(?![\w-])")


def digest(*parts: object, size: int = 16) -> str:
    joined = "\0".join(map(str, parts))
    return hashlib.sha256(joined.encode(errors="replace")).hexdigest()[:size]
