"""Changes one part of a SKILL.md, and leaves the rest as its author saved it."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from difflib import SequenceMatcher

from msgspec import Struct

from skillgauge.redact import MASK, excerpt
from skillgauge.skills.document import field, front_matter, split_front

_DESCRIPTION = re.compile(r"""^["']?description["']?[ \t]*:.*\n(?:\n*[ \t]+.*\n|- .*\n)*""", re.MULTILINE)
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


class Edit(Struct):
    """`old` is a passage that the body has once, or is empty to add `new` at the end."""

    old: str
    new: str
    why: str


def body_of(text: str) -> str:
    return split_front(text)[1].lstrip("\n")


def with_description(text: str, description: str) -> str:
    """Raises ValueError where no other field would be sure to keep its meaning."""
    front, _ = split_front(text)
    if front is None:
        raise ValueError("it has no front matter")
    line = f"description: {json.dumps(description, ensure_ascii=False)}\n"
    changed, found = _DESCRIPTION.subn(lambda _: line, front, count=1)
    start = text.index("\n", text.index("---")) + 1
    new = text[:start] + (changed if found else front + line) + text[start + len(front) :]
    kept = (
        front_matter(new).get(key) == value
        for key, value in front_matter(text).items()
        if key != "description"
    )
    if field(new, "description") != description or not all(kept):
        raise ValueError("its description can't be replaced without touching the rest of the front matter")
    return new


def with_edits(text: str, edits: Iterable[Edit]) -> str:
    """Raises ValueError for an edit that doesn't fit. The front matter is out of their reach."""
    body = body_of(text)
    head = text[: len(text) - len(body)]
    for edit in edits:
        if MASK in edit.new:
            raise ValueError(f"an edit would write {MASK}")
        if not edit.old:
            body = body.rstrip("\n") + "\n\n" + edit.new.strip("\n") + "\n"
        elif (count := body.count(edit.old)) == 1:
            body = body.replace(edit.old, edit.new)
        else:
            raise ValueError(f"the body has {excerpt(edit.old, 60)!r} {count} times, not once")
    return head + body


def saved_like(original: bytes, text: str) -> bytes:
    """`text` with the original's BOM. Unchanged lines keep their endings; new ones take the commonest."""
    source = original.decode("utf-8")
    lines, wanted = _LINE.findall(source.removeprefix("\ufeff")), _LINE.findall(text)
    endings = Counter(re.findall(r"\r\n|\r|\n", source)) or Counter("\n")
    ending = endings.most_common(1)[0][0]
    plain = [re.sub(r"\r\n?", "\n", line) for line in lines]
    parts = ["\ufeff"] if source.startswith("\ufeff") else []
    for kind, start, end, since, until in SequenceMatcher(None, plain, wanted).get_opcodes():
        parts += (
            lines[start:end] if kind == "equal" else [n.replace("\n", ending) for n in wanted[since:until]]
        )
    return "".join(parts).encode()
