"""Whether the name of a variable, field, header or option says that its value is a secret."""

import re
from functools import lru_cache
from typing import Literal

# Any value is a `password`; a `token` is no count; a bare `key` is a secret only if it looks like one.
Label = Literal["password", "token", "key"]

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_PASSWORD = re.compile(r"\w*pass(?:word|wd|phrase|code)|(?:ssh|db|store|key|require)pass|psk")
_SHORT_FOR_PASSWORD = frozenset(("pass", "pwd", "pw"))
_TOKEN = re.compile(r"\w*(?:secret|token)|credentials?|authorization")
_KINDS_OF_KEY = "api access account private secret app master signing encryption license subscription auth"
_SECRET_KEY = re.compile(rf"(?:{_KINDS_OF_KEY.replace(' ', '|')}) ?key")
_OPEN_KEY = re.compile(r"(?:primary|foreign|sort|partition|cache|public|idempotency|issue|object|row) key")
# A word after the secret's own that makes the name one of something else: `token_file`, `password_policy`.
_ABOUT_IT = frozenset(
    """file path dir url uri endpoint name env var ref type kind format prefix header field column label hint
    prompt policy mode method provider store source helper command cmd stdin count limit length len size
    budget usage cost price rate ttl expiry expires expiration lifetime timeout required enabled error err
    status exchange scope scopes""".split()  # noqa: SIM905
)


@lru_cache(maxsize=4096)
def label_of(name: str) -> Label | None:
    """The name is read as words, so that neither a prefix nor a suffix such as `_PROD` hides its meaning."""
    words = [word.lower() for word in _WORD.findall(name)]
    if not words or words[0] in ("no", "max", "min", "is", "has") or name == "PWD":
        return None
    for position in reversed(range(len(words))):
        if words[position] in _ABOUT_IT:
            return None
        if label := _label_at(words, position, name):
            return label
    return None


def _label_at(words: list[str], position: int, name: str) -> Label | None:
    word, pair = words[position], " ".join(words[max(position - 1, 0) : position + 1])
    if _PASSWORD.fullmatch(word):
        return "password"
    if word == "pass" and position == 0:  # Tests pass, too.
        return "key"
    if word in _SHORT_FOR_PASSWORD:
        return "password"
    if _TOKEN.fullmatch(word) or _SECRET_KEY.fullmatch(word) or _SECRET_KEY.fullmatch(pair):
        return "token"
    ends_in_auth = word == "auth" and position == len(words) - 1
    is_some_key = word == "key" and len(words) > 1 and not _OPEN_KEY.fullmatch(pair)
    return "key" if ends_in_auth or is_some_key or name == "KEY" else None
