"""Passwords as people and models write them in a conversation, with no syntax to go by.

These signs are too loose for a skill's text or a program's output, which are judged by `secrets` alone.
"""

import re
from collections.abc import Iterator

from skillgauge.redact.commands import is_plain_path
from skillgauge.redact.secrets import is_opaque

_PASSWORD = r"(?:\b(?:pass(?:word|phrase|code)|passwd|pwd?)|[密压取权证]码|口令)"
_ABOUT_LOGGING_IN = re.compile(rf"(?i){_PASSWORD}|\b(?:log ?in|sign ?in|cred(?:ential)?s)\b|账[号户]|帐号|登")
# Whatever the pattern above matches holds one of these, which are far quicker to look for.
_CLUES = (
    *("passw", "passp", "passc", "pw", "login", "log in", "signin", "sign in", "cred"),
    *("码", "口令", "账", "帐", "登"),
)
_NEAR = 200  # Characters.
_WORD = re.compile(r"[A-Za-z0-9!@#$%^&+~?-][A-Za-z0-9!@#$%^&*+~?._-]{5,}")
_NO_PASSWORD = re.compile(r"[A-Z]+-\d+|#\d+|[0-9a-f]{7,40}|v?\d[\d.-]*\w{0,3}|.*[_.].*|--?\w.*|\$[A-Z].*")
_NAMED = re.compile(
    rf"(?i){_PASSWORD}(?:['’]s| is| was|[是为]|[:：])?[ *`'\"]*+"
    r"(?<![a-z])(?P<value>[a-z]{6,})[*`'\"]*(?:[,.;!，。]| (?:btw|and|for|on|if)\b|\s*$|\s*[一-鿿])"
    rf"|{_PASSWORD}[:：]\s*(?P<chinese>[一-鿿]{{4,12}})\s*(?:[，。]|$)",
    re.MULTILINE,
)
# What is said of a password, or follows the word in a compound.
_ORDINARY = re.compile(
    r"(?i).*(?:ed|ing|tion|ment|ble|ly|ity|less)|(?:in)?correct|invalid|secure|reset|manager|prompt|policy|field"
    r"|change|length|instead|please|before|optional|unknown|strength|recovery|itself"
)


def passwords_in(message: str) -> Iterator[str]:
    lowered = message.casefold()
    if any(clue in lowered for clue in _CLUES):
        yield from _named(message)
        yield from _near_a_login(message)


def _named(message: str) -> Iterator[str]:
    """Plain words straight after "password"."""
    for found in _NAMED.finditer(message):
        value = found["value"] or found["chinese"]
        if not _ORDINARY.fullmatch(value):
            yield value


def _near_a_login(message: str) -> Iterator[str]:
    """What is neither a word nor a number, path or id, anywhere near talk of logging in."""
    for cue in _ABOUT_LOGGING_IN.finditer(message):
        around = re.sub(r"https?://\S+", " ", message[max(cue.start() - _NEAR, 0) : cue.end() + _NEAR])
        for found in _WORD.findall(around):
            word = found.rstrip(".*?!")
            if is_opaque(word) and not (_NO_PASSWORD.fullmatch(word) or is_plain_path(word)):
                yield word
