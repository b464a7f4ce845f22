"""Front matter as YAML reads it: the entries that it refuses, and a tree of the others."""

import re
from collections.abc import Iterator
from itertools import islice

import yaml

from skillgauge.lint.finding import Problem
from skillgauge.redact import redact
from skillgauge.skills.document import MAX_FRONT_CHARS, read_yaml
from skillgauge.wording import Note, note

_MOST_ENTRIES = 200
_ENTRY = re.compile(r"(?m)^[^\s#].*(?:\n(?:[ \t#\]}].*|-(?: .*)?|$))*+")
_PAIR = re.compile(r"[ -]*([^\s:'\"\[{]+):(?:\s+|$)(.*)", re.DOTALL | re.ASCII)
# Claude Code's own examples of this key are not valid YAML, and every agent copes.
_HINT = re.compile(r"(?m)^argument-hint:.*")


class Front:
    """`text` is the source with the refused entries blanked, and each line at its place in SKILL.md."""

    def __init__(self, source: str, first_line: int) -> None:
        self.source = source
        self.text = "\n" * first_line + _HINT.sub("", source)
        self.faults: list[Problem] = []
        if _error(self.text) and len(source) <= MAX_FRONT_CHARS:
            self._set_faults_aside()
        if error := _error(self.text):
            if not self.faults:
                fix = note("Correct the YAML; put quotes around a value that holds a colon.")
                self.faults.append(Problem(note("Front matter is not valid YAML"), error, fix, _line(error)))
            self.text = ""
        small = len(source) <= MAX_FRONT_CHARS
        self.tree: yaml.Node | None = yaml.compose(self.text, yaml.SafeLoader) if small else None

    def is_written(self, key: str) -> bool:
        """Whether the author put anything after the key, whatever YAML makes of it."""
        return bool(re.search(rf"(?m)^{key}:(?: +(?:#\S|[\[{{&!])|\s*\n +\w.*:)", self.text))

    def _set_faults_aside(self) -> None:
        whole = self.text
        for entry in islice(_ENTRY.finditer(whole), _MOST_ENTRIES):
            error = _error(entry[0])
            alias = re.search(r"undefined alias '(.+)'", error)
            if error and not (alias and f"&{alias[1]}" in whole):
                self.faults.append(_fault(entry[0], error, whole.count("\n", 0, entry.start())))
                self.text = self.text[: entry.start()] + re.sub(".", " ", entry[0]) + self.text[entry.end() :]


def holds_secret(text: str) -> bool:
    """Such text is not cut or respelled for a message: the secret in it would no longer be recognised."""
    return redact(text) != text


def quoting(key: str, value: str) -> Note:
    """The fix for any value that is meant as the text that it shows."""
    if holds_secret(f"{key}: {value}"):
        return note("Put the value in single quotes.")
    quoted = " ".join(value.split()).replace("'", "''")
    return note("Put the value in single quotes: {entry}", entry=f"{key}: '{quoted}'")


def _error(source: str) -> str:
    try:
        fields = read_yaml(source, as_text=True)
    except ValueError as error:
        return str(error)
    return "" if fields is None or isinstance(fields, dict) else "not a map of keys"


def _line(error: str) -> int:
    found = re.match(r"line (\d+)", error)
    return int(found[1]) if found else 1


def _fault(entry: str, error: str, offset: int) -> Problem:
    lines = entry.rstrip().split("\n")
    at = min(_line(error), len(lines)) - 1
    cause = None if "unacceptable character" in error else _cause(lines, at)
    summary, fix = cause or (
        note("Front matter is not valid YAML: {reason}", reason=re.sub(r"^line \d+: ", "", error)),
        note("Correct the YAML; put quotes around a value that holds a colon."),
    )
    return Problem(summary, lines[at], fix, offset + at + 1)


def _cause(lines: list[str], at: int) -> tuple[Note, Note] | None:
    if re.match(r" *\t", lines[at]):
        summary = note("Front matter is not valid YAML: a line is indented with a tab")
        return summary, note("Indent with spaces.")
    if not _PAIR.match(lines[0]):
        return (
            note("Front matter is not valid YAML: a line has no key"),
            note("Write `key: value` with an ASCII colon and a space; indent a line that continues a value."),
        )
    if not (pair := next(_values(lines, at), None)):
        return None
    key, value = pair
    if value[0] in "\"'":
        return _fault_in_quotes(key, value)
    misread = _read_as_syntax(key, value)
    return (misread, quoting(key, value)) if misread else None


def _fault_in_quotes(key: str, value: str) -> tuple[Note, Note]:
    """What is wrong with a value that starts with a quote, and the fix."""
    is_closed = len(value) > 1 and value[0] == value[-1]
    inner = value[1:-1] if is_closed else value
    if is_closed and value[0] == '"' and "\\" in inner and '"' not in inner:
        summary = note(
            "Front matter is not valid YAML: between double quotes, \\ in {key} starts an escape", key=key
        )
    else:
        summary = note(
            "Front matter is not valid YAML: the quotes in {key} don't enclose the whole value", key=key
        )
    return summary, quoting(key, inner)


def _read_as_syntax(key: str, value: str) -> Note | None:
    """Which sign of an unquoted value YAML takes for its own."""
    if value[0] in "[]{}*&!|>@`%," or value[:2] in ("- ", "? "):
        return note(
            "Front matter is not valid YAML: the {sign} that starts {key} is read as syntax",
            sign=value[0],
            key=key,
        )
    if re.search(r":(?:\s|$)", value):
        return note("Front matter is not valid YAML: a colon in {key} is read as the end of a key", key=key)
    if re.search(r"\s#", value):
        return note("Front matter is not valid YAML: a # in {key} is read as a comment", key=key)
    return None


def _values(lines: list[str], at: int) -> Iterator[tuple[str, str]]:
    """The keys, outermost first, whose value starts on their own line and takes in this line."""
    for start, line in enumerate(lines[: at + 1]):
        if (pair := _PAIR.match(line)) and pair[2].strip() and not re.fullmatch(r"[|>][+\d-]* *", pair[2]):
            end = start + 1
            while end < len(lines) and not lines[end][: pair.start(1) + 1].strip():
                end += 1
            if at < end:
                yield pair[1], " ".join([pair[2], *lines[start + 1 : end]]).strip()
