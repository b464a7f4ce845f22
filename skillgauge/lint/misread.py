r"""The rule about front matter that is valid YAML and doesn't say what its author meant.

What agents make of each fault, as tried with Hermes 0.19, Claude Code 2.1.358 and Codex 0.177.3:

| Written | Hermes | Claude Code | Codex |
| --- | --- | --- | --- |
| `description: Fix issue #12` | `Fix issue` | `Fix issue` | Loads |
| `description: Use when: asked` | As written | As written | Loads |
| A colon on the description's second line | First line only | No description | Skips the skill |
| `description: [beta]` | `['beta']` | No description | Skips the skill |
| `description: *Fast* rows` | As written | As written | Skips the skill |
| `description: &more rows` | `rows` | `rows` | Loads |
| `description: "C:\new"` | Breaks the line | Breaks the line | Loads |
| `description` twice | The last | The last | Skips the skill |
| `name: no` | `False` | `no` | `no` |
| `name: 2048` | Not found by that name | Loads | Loads |
| A name over 64 characters; `metadata: [a]` | Loads | Loads | Skips the skill |
| A blank line before `---` | No description | No description | Skips the skill |
| A name with capitals or Chinese, or unlike its folder's | Loads | Loads | Loads |

Earlier versions of Codex skip a skill whose description is over 1,024 characters.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import yaml

from skillgauge.lint.finding import Problem
from skillgauge.lint.front_yaml import holds_secret, quoting
from skillgauge.lint.subject import Subject
from skillgauge.skills.document import read_yaml
from skillgauge.wording import Note, note

_CHOOSING = frozenset(("name", "description", "when_to_use"))  # An agent picks a skill by these.
_WORD_KEY = re.compile(
    r"(?i)(?:name|title|author|version|license|category|lang|language|locale|country|region)$"
)
_COMMENT = re.compile(r"(?: +|[ ]*\n +(?=#\S))#(?! ?skillgauge-).*")
_UNMEANT_ESCAPE = re.compile(r"\b[A-Za-z]:\\n[a-z]|\\[abtvfe0NLP_]|\\r(?!\\n)")


class _Value(NamedTuple):
    """`key` is the nearest one above the value."""

    key: str
    node: yaml.Node
    top: bool
    listed: bool = False

    @property
    def chooses(self) -> bool:
        return self.top and self.key in _CHOOSING


def yaml_misread(skill: Subject) -> Iterator[Problem]:
    """YAML must read the front matter as its author meant it."""
    if not skill.front or not skill.front.tree:
        return
    text, lines = skill.front.text, skill.front.text.split("\n")
    for value in _values(_Value("", skill.front.tree, top=False), set()):
        if isinstance(value.node, yaml.MappingNode):
            yield from _repeated_keys(value.node, text)
        for check in (_not_text, _cut_short, _start_lost, _escaped, _retyped):
            if found := check(value, text):
                yield _problem(value, *found, lines, text.count("\n", 0, value.node.start_mark.index))
                break


def _problem(value: _Value, summary: Note, meant: str, lines: list[str], line: int) -> Problem:
    fix = quoting(value.key, meant)
    if holds_secret(f"{value.key}: {meant}"):
        summary = note("YAML doesn't read {key} as it is written", key=value.key)
    elif value.listed:
        fix = note("Put quotes around {value}.", value=meant)
    return Problem(summary, lines[line], fix, line + 1, severity=None if value.chooses else "low")


def _values(value: _Value, seen: set[int]) -> Iterator[_Value]:
    """Each node once, though aliases repeat it."""
    if id(value.node) in seen:
        return
    is_root = not seen
    seen.add(id(value.node))
    yield value
    if isinstance(value.node, yaml.MappingNode):
        for key, node in value.node.value:
            yield from _values(_Value(str(key.value), node, top=is_root), seen)
    elif isinstance(value.node, yaml.SequenceNode):
        for node in value.node.value:
            yield from _values(_Value(value.key, node, top=False, listed=True), seen)


def _repeated_keys(mapping: yaml.MappingNode, text: str) -> Iterator[Problem]:
    seen = set()
    for key, _ in mapping.value:
        if key.value in seen and key.value != "<<":
            line = text.count("\n", 0, key.start_mark.index)
            yield Problem(
                note("{key} is given twice: YAML keeps only the last, or refuses both", key=key.value),
                text[key.start_mark.index :].partition("\n")[0],
                note("Keep one of them."),
                line + 1,
            )
        seen.add(key.value)


def _written(value: _Value, text: str) -> str:
    return text[value.node.start_mark.index : value.node.end_mark.index].strip()


def _is_plain(value: _Value) -> bool:
    return isinstance(value.node, yaml.ScalarNode) and not value.node.style


# Each check gives what YAML reads, and the text that was meant.


def _not_text(value: _Value, text: str) -> tuple[Note, str] | None:
    if not value.chooses or isinstance(value.node, yaml.ScalarNode):
        return None
    if isinstance(value.node, yaml.MappingNode):
        return note("YAML reads {key} as a map, not as text", key=value.key), _written(value, text)
    if value.key == "when_to_use":
        return None  # A list of occasions is meant as one.
    return note("YAML reads {key} as a list, not as text", key=value.key), _written(value, text)


def _cut_short(value: _Value, text: str) -> tuple[Note, str] | None:
    comment = _COMMENT.match(text, value.node.end_mark.index) if _is_plain(value) else None
    if not comment or not _goes_on(value, comment[0]):
        return None
    summary = note(
        'YAML takes the # in {key} for a comment, and reads only "{read}"', key=value.key, read=_end(value)
    )
    return summary, _written(value, text) + comment[0]


def _end(value: _Value) -> str:
    read: str = value.node.value
    return read if len(read) <= 80 else "…" + read[-80:]


def _goes_on(value: _Value, comment: str) -> bool:
    """Whether a comment looks like more of the value: `#12`, `#general`, or `the # of rows`."""
    kept: str = value.node.value
    is_attached = bool(re.match(r"\s+#[^\s#]", comment))
    is_prose = value.key != "name" and (value.chooses or "description" in value.key)
    if not is_prose:
        return is_attached and (not kept or (" " in kept and comment[1] == "#") or value.chooses)
    return is_attached or (comment[1] == "#" and bool(kept) and kept[-1] not in ".!?。！？")


def _start_lost(value: _Value, text: str) -> tuple[Note, str] | None:
    written = _written(value, text) if _is_plain(value) else ""
    word = written.split()[0] if written else ""
    is_unused_anchor = word.startswith("&") and f"*{word[1:]}" not in text
    if not is_unused_anchor and not re.match(r"!(?!!\w)", word):
        return None
    summary = note(
        'YAML takes the {word} that starts {key} for an anchor or a tag, and reads only "{read}"',
        word=word,
        key=value.key,
        read=_end(value),
    )
    return summary, written


def _escaped(value: _Value, text: str) -> tuple[Note, str] | None:
    written = _written(value, text) if isinstance(value.node, yaml.ScalarNode) else ""
    found = _UNMEANT_ESCAPE.search(written.replace("\\\\", "")) if written.startswith('"') else None
    if not found:
        return None
    escape = "\\" + found[0].partition("\\")[2][0]
    summary = note(
        "Between double quotes, YAML reads the {escape} in {key} as an invisible character",
        escape=escape,
        key=value.key,
    )
    return summary, written[1:-1]


def _retyped(value: _Value, text: str) -> tuple[Note, str] | None:
    written, kind = _written(value, text) if _is_plain(value) else "", value.node.tag.rpartition(":")[2]
    if (
        not written
        or written != value.node.value
        or kind not in ("bool", "null", "int", "float", "timestamp")
    ):
        return None
    try:
        read = {"null": "null"}.get(kind) or str(read_yaml(written)).lower()
    except ValueError:
        read = written
    if not value.chooses and not _loses_spelling(value, kind, written, read):
        return None
    if kind == "timestamp":
        return note("YAML reads {key} as a date, not as text", key=value.key), written
    if kind in ("int", "float"):
        summary = note(
            "YAML reads {written} in {key} as the number {read}", written=written, key=value.key, read=read
        )
    else:
        summary = note(
            "YAML reads {written} in {key} as {read}, not as text", written=written, key=value.key, read=read
        )
    return summary, written


def _loses_spelling(value: _Value, kind: str, written: str, read: str) -> bool:
    """A switch is meant as one and so is a fraction, but `no` may be a word and 3.10 a version."""
    if read == written.lower() or kind in ("null", "timestamp"):
        return False
    is_word = value.listed or bool(_WORD_KEY.search(value.key))
    return is_word or (kind != "bool" and not re.fullmatch(r"0\.\d+|\d+\.00+|[+\d_]*[+_][\d_]+", written))
