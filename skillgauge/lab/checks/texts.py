"""Checks in one line that need no judge: `contains:`, `not_contains:`, `regex:` and `file:`."""

import re
from fnmatch import fnmatchcase

from skillgauge.lab.checks.base import Check, Seen, Work
from skillgauge.lab.checks.matching import PATIENCE, first_match
from skillgauge.redact import MASK, excerpt, redact
from skillgauge.wording import note
from skillgauge.written import Fault

_KINDS = r"(contains|not[_ -]contains|regex)\s?[:：]"
_ON_TEXT = re.compile(rf"{_KINDS}(.*)", re.IGNORECASE | re.DOTALL)
_ON_FILE = re.compile(rf"file\s?[:：](.*?)(?:\s{_KINDS}(.*))?", re.IGNORECASE | re.DOTALL)


class Match(Check):
    """Without `file`, it looks in the answer and in every text file that the run made."""

    file: str | None = None
    pattern: re.Pattern[str] | None = None
    wanted: bool = True
    answer_only: bool = False

    def look(self, work: Work) -> Seen:
        names = [] if self.answer_only else [name for name in work.made if self._covers(name)]
        if self.file and not names:
            made = excerpt(", ".join(work.made)) or "–"
            is_as_wanted = self.pattern is None and not self.wanted
            return is_as_wanted, note("no such file was made; the run made: {files}", files=made)
        if self.pattern is None:
            size = len(work.made[names[0]])
            return self.wanted, note("{file} was made, {size:,} bytes", file=names[0], size=size)
        if self.answer_only and not work.run:
            return None, note("with no run there is no answer to score")
        return self._search(self.pattern, self._texts(work, names))

    def _texts(self, work: Work, names: list[str]) -> list[tuple[str, str]]:
        """Each with its place. Binary files are left out."""
        texts = [] if self.file else [("answer", work.answer)]
        for name in names:
            if (text := as_text(work.made[name])) is not None:
                texts.append((name, text))
        return texts

    def _covers(self, name: str) -> bool:
        """`**/` also stands for no folder at all."""
        return self.file is None or any(
            fnmatchcase(name, p) for p in (self.file, self.file.replace("**/", ""))
        )

    def _search(self, pattern: re.Pattern[str], texts: list[tuple[str, str]]) -> Seen:
        try:
            found = first_match(pattern, [text for _, text in texts])
        except TimeoutError:
            return None, note(
                "the pattern was stopped after {seconds} s; write it without a repeat inside a repeat",
                seconds=PATIENCE,
            )
        if found:
            place, text = texts[found[0]]
            return self.wanted, note("found in {place}: {text}", place=place, text=_quote(text, found[1]))
        masked = [place for place, text in texts if MASK in text]
        if masked and not self.wanted:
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


def parse_match(expectation: str) -> Match | None:
    """None for prose."""
    file = None
    if found := _ON_FILE.fullmatch(expectation):
        file, kind, value = found[1].strip().replace("\\", "/").removeprefix("./"), found[2], found[3]
    elif found := _ON_TEXT.fullmatch(expectation):
        kind, value = found[1], found[2]
    else:
        return None
    if file == "" or (kind and not value.strip()):
        raise Fault("{expectation!r} has nothing after its colon", expectation=expectation)
    if not kind:
        return Match(id=expectation, file=file)
    if kind.lower() == "regex":
        return Match(id=expectation, file=file, pattern=compiled(value.strip(), re.MULTILINE))
    literal = compiled(re.escape(value.strip()), re.IGNORECASE)
    return Match(id=expectation, file=file, pattern=literal, wanted=kind.lower() == "contains")


def compiled(pattern: str, flags: int = 0) -> re.Pattern[str]:
    try:
        return re.compile(pattern, flags)
    except (re.error, OverflowError, RecursionError) as error:
        raise Fault("{pattern!r} is no regular expression: {error}", pattern=pattern, error=error) from None
