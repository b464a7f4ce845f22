"""Passwords as people and models write them in a conversation, with no syntax to go by.

These signs are too loose for a skill's text or a program's output, which are judged by `secrets` alone.
"""

import re
from collections.abc import Iterator

from skillgauge.redact.commands import is_plain_path
from skillgauge.redact.secrets import is_opaque

_PASSWORD = r"(?:\b(?:pass(?:word|phrase|code)|passwd|pwd?)|[密压取权证]码|口令)"
_ABOUT_LOGGING_IN = re.compile(rf"(?i){_PASSWORD}|\b(?:log ?in|sign ?in|cred(?:ential)?s)\b|账[号户]|帐号|登")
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
    for found in _NAMED.finditer(message):
        if not _ORDINARY.fullmatch(value := found["value"] or found["chinese"]):
            yield value
    for cue in _ABOUT_LOGGING_IN.finditer(message):
        around = re.sub(r"https?://\S+", " ", message[max(cue.start() - _NEAR, 0) : cue.end() + _NEAR])
        words = (word.rstrip(".*?!") for word in _WORD.findall(around))
        yield from (w for w in words if is_opaque(w) and not (_NO_PASSWORD.fullmatch(w) or is_plain_path(w)))
