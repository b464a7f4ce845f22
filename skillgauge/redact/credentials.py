"""Tells a working credential in a skill's text from an example of one."""

import re
from functools import lru_cache

from skillgauge.redact.secrets import find_secrets, is_opaque

_SHORTEST = 8
_EXAMPLE = re.compile(
    r"(?i)example|sample|dummy|your|changeme|x{4}|\*{3}|\.{3}|…|123456|abc123|abcdef|(\w)\1{5}"
)


@lru_cache(maxsize=256)
def credential_lines(text: str) -> tuple[int, ...]:
    """The lines, counted from 1, that hold a value which nobody would write as an example."""
    values = ((start, text[start:end]) for start, end, sure in find_secrets(text) if sure)
    real = (
        at
        for at, value in values
        if len(value) >= _SHORTEST and is_opaque(value) and not _EXAMPLE.search(value)
    )
    return tuple(sorted({text.count("\n", 0, at) + 1 for at in real}))
