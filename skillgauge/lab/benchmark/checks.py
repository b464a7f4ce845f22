"""Expectations that need no judge: `contains:`, `not_contains:`, `regex:` and `file:`."""

import re
from fnmatch import fnmatchcase

from msgspec import Struct

from skillgauge.lab.benchmark.matching import PATIENCE, first_match
from skillgauge.lab.trial import Run
from skillgauge.redact import MASK, excerpt, redact
from skillgauge.wording import Note, note

_KINDS = r"(contains|not[_ -]contains|regex)\s?[:：]"
_ON_TEXT = re.compile(rf"{_KINDS}(.*)", re.IGNORECASE | re.DOTALL)
_ON_FILE = re.compile(rf"file\s?[:：](.*?)(?:\s{_KINDS}(.*))?", re.IGNORECASE | re.DOTALL)


class Check(Struct, frozen=True):
    """Without `file`, it looks in the answer and in every text file that the run made."""

    file: str | None = None
    pattern: re.Pattern[str] | None = None
    wanted: bool = True

    def apply(self, run: Run) -> tuple[bool | None, Note]:
        """None where it can't be told."""
        names = [name for name in run.outputs if self.file is None or fnmatchcase(name, self.file)]
        if self.file and not names:
            made = excerpt(", ".join(run.outputs)) or "–"
            return False, note("no such file was made; the run made: {files}", files=made)
        if self.pattern is None:
            return True, note(
                "{file} was made, {size:,} bytes", file=names[0], size=len(run.outputs[names[0]])
            )
        texts = [] if self.file else [("answer", run.answer)]
        texts += [(name, text) for name in names if (text := as_text(run.outputs[name])) is not None]
        try:
            found = first_match(self.pattern, [text for _, text in texts])
        except TimeoutError:
            return None, note(
                "the pattern was stopped after {seconds} s; write it without a repeat inside a repeat",
                seconds=PATIENCE,
            )
        if found:
            place, text = texts[found[0]]
            return self.wanted, note("found in {place}: {text}", place=place, text=_quote(text, found[1]))
        if not self.wanted and (masked := [place for place, text in texts if MASK in text]):
            return None, note("a secret was masked in {place}, and the text may be in it", place=masked[0])
        places = excerpt(", ".join(place for place, _ in texts)) or "–"
        return not self.wanted, note("not found in: {places}", places=places)


def _quote(text: str, start: int) -> str:
    """The line of the match, unless that would show a part of a secret that spans lines."""
    line = text[text.rfind("\n", 0, start) + 1 :].partition("\n")[0]
    return excerpt(line) if redact(line) in redact(text) else "…"


def as_text(content: bytes) -> str | None:
    """None for a binary file."""
    return None if b"\0" in content else content.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def parse_check(expectation: str) -> Check | None:
    """None for prose. Raises ValueError for a check that can't be applied."""
    file = None
    if found := _ON_FILE.fullmatch(expectation):
        file, kind, value = found[1].strip().replace("\\", "/").removeprefix("./"), found[2], found[3]
    elif found := _ON_TEXT.fullmatch(expectation):
        kind, value = found[1], found[2]
    else:
        return None
    if file == "" or (kind and not value.strip()):
        raise ValueError(f"{expectation!r} has nothing after its colon")
    if not kind:
        return Check(file)
    if kind.lower() != "regex":
        return Check(file, re.compile(re.escape(value.strip()), re.IGNORECASE), kind.lower() == "contains")
    try:
        return Check(file, re.compile(value.strip(), re.MULTILINE))
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"{expectation!r} is no regular expression: {error}") from None
