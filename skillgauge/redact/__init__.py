"""Makes any text fit to keep and to show. Secrets go before anything is cut or stored.

What comes from a conversation needs more, and goes through `quoting.Quoter`.
"""

import re
from functools import lru_cache

from skillgauge.redact.secrets import find_secrets

MASK = "[redacted]"
_LONGEST_SECRET = 200  # Of its start, this much is enough to recognise any.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOURS = re.compile(r"\x1b\[[0-9;?]{0,30}[A-Za-z]")


def redact(text: str) -> str:
    """Mask each secret where it stands."""
    pieces, done = [], 0
    for start, end, _ in sorted(find_secrets(text)):
        if start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def printable(text: str) -> str:
    """Drop terminal escapes, control characters and direction overrides."""
    is_plain = text.isprintable() or text.replace("\n", "").isprintable()
    return text if is_plain else _CONTROLS.sub("", _COLOURS.sub("", text))


def excerpt(text: str, limit: int = 160) -> str:
    """One safe line of at most `limit` characters."""
    return _excerpt(text[: limit + _LONGEST_SECRET], limit)


@lru_cache(maxsize=4096)  # A skill's steps and commands come up in every use.
def _excerpt(start: str, limit: int) -> str:
    words = redact(printable(start)).split()
    # A last word that was cut may be a secret that no longer looks like one.
    line = " ".join(words[:-1] if len(start) == limit + _LONGEST_SECRET and len(words) > 1 else words)
    return line if len(line) <= limit else line[: limit - 1] + "…"
