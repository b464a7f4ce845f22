"""Quotes from a conversation. A value that is a secret anywhere in it is masked everywhere in it."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import pairwise
from urllib.parse import quote, unquote

from skillgauge.redact import MASK, excerpt, printable, redact
from skillgauge.redact.clues import Finder
from skillgauge.redact.commands import LEFT_OUT, is_plain_path, without_literals, words_of
from skillgauge.redact.prose import passwords_in
from skillgauge.redact.secrets import find_labelled, find_printed, is_opaque, looks_random
from skillgauge.session import Call, Session, Turn

_SHORTEST = 4
_MOST_READ = 20_000  # Characters of one message or call. Nothing past them is ever quoted.
_MOST_PROSE = 1000
_LONGEST_KEPT = 700
_MARGIN = 400  # Read past the end of a quote, so that no secret is cut before it is recognised.
_ASKS_FOR_ONE = re.compile(r"(?i)pass(?:word|phrase|code)|api.?key|token|密码|口令|密钥|令牌")
_WORD = re.compile(r"[A-Za-z0-9][A-Za-z0-9_+-]{9,}")
_LITERAL = re.compile(r"""[^\s"'`=,;|<>()]{6,}""")


@lru_cache(maxsize=2048)  # A command is quoted in several places, and in every use of its skill.
def _redacted(text: str) -> str:
    return redact(printable(text))


class Secrets:
    """Values to mask wherever they stand."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        forms = {
            form for value in values for form in (value, unquote(value), quote(value, "", errors="replace"))
        }
        fit = (form for form in forms if len(form) >= _SHORTEST and form not in MASK and MASK not in form)
        self._values = sorted(fit, key=lambda value: (-len(value), value))

    def mask(self, text: str) -> str:
        """A short one is masked only as a whole word, and a template's `{field}` never."""
        text = _redacted(text) if len(text) <= _LONGEST_KEPT else redact(printable(text))
        for value in filter(text.__contains__, self._values):
            if len(value) > 7 and not value.isalpha():
                text = text.replace(value, MASK)
            else:
                text = re.sub(rf"(?<![A-Za-z0-9{{]){re.escape(value)}(?![A-Za-z0-9])", MASK, text)
        return text


@lru_cache(maxsize=512)  # A skill's text comes up in every use.
def secret_values(text: str) -> tuple[str, ...]:
    return _sure_values(text, find_labelled)


def _sure_values(text: str, find: Finder) -> tuple[str, ...]:
    return tuple(text[start:end] for start, end, sure in find(text) if sure)


def masked_skill(text: str) -> str:
    """Its text, with each secret masked wherever it stands. Most have none, which one search shows."""
    return text if redact(printable(text)) == text else Secrets(secret_values(text)).mask(text)


def secrets_of(session: Session) -> Secrets:
    turns = [turn for member in session.family() for turn in member.turns]
    found = [*_in_outputs(turns), *_given_on_request(session), *_in_prose(session)]
    for turn in turns:
        found += _in_skills(turn)
        found += _in_messages(turn)
    return Secrets(found)


def _in_skills(turn: Turn) -> Iterator[str]:
    for load in turn.all_loads():
        if load.text:
            yield from secret_values(printable(load.text[:_MOST_READ]))


def _in_messages(turn: Turn) -> tuple[str, ...]:
    """All that the person and the model wrote. The search goes by lines, so one serves for all."""
    texts = turn.said()
    for reply in turn.replies:
        texts.append(reply.text)
        texts += [call.target for call in reply.calls]
    written = "\n".join(printable(text[:_MOST_READ]) for text in dict.fromkeys(texts))
    return _sure_values(written, find_labelled)


def _in_outputs(turns: list[Turn]) -> Iterator[str]:
    printed = "\n".join(dict.fromkeys(call.output for turn in turns for call in turn.calls()))
    return map(printable, _sure_values(printed, find_printed))


def _in_prose(session: Session) -> Iterator[str]:
    """Only what is said to or by a person, and only its start, which is all that is quoted."""
    for turn in session.turns:
        for text in (*turn.said(), turn.answer):
            yield from passwords_in(text[:_MOST_PROSE])


def _given_on_request(session: Session) -> Iterator[str]:
    """The agent spoke of a password, and the person answered with something that is no sentence."""
    for before, turn in pairwise(session.turns):
        words = _unlike_a_sentence(turn.prompt) if turn.human else []
        if words and _ASKS_FOR_ONE.search(before.answer[-300:]):
            yield from (word.strip("\"'`.,") for word in words if not is_plain_path(word))


def _unlike_a_sentence(message: str) -> list[str]:
    """One long word that stands alone, or the numbers and opaque words among a few."""
    words = re.findall(r"[!-~]+", message[:200])
    if len(words) == 1 and len(words[0]) > len("continue"):
        return words
    return [word for word in words if is_opaque(word) or word.isdigit()] if len(words) <= 6 else []


def mask_random(text: str, known: frozenset[str] = frozenset()) -> str:
    """Mask what has the look of a generated key, whoever issued it."""
    return _WORD.sub(lambda word: MASK if word[0] not in known and looks_random(word[0]) else word[0], text)


@lru_cache(maxsize=4096)  # A skill's commands come up in every use.
def _quoted_command(masked: str, known: frozenset[str], limit: int) -> str:
    return excerpt(mask_random(without_literals(masked, known), known), limit)


_words_of = lru_cache(maxsize=64)(words_of)


class Quoter:
    """Each method gives one line of at most `limit` characters. `skill` is the text of the skill in use."""

    def __init__(self, secrets: Secrets, skill: str = "") -> None:
        self.secrets, self._skill = secrets, skill

    @cached_property
    def _known(self) -> frozenset[str]:
        return _words_of(self._skill)

    def words(self, text: str, limit: int = 160) -> str:
        """What a person, the model or a program said."""
        masked = self.secrets.mask(text[: limit + _MARGIN])
        if len(text) > limit + _MARGIN:  # The last word is cut, and may no longer look like the secret it is.
            masked = re.sub(r"(?<![!-~])[!-~]*\Z", LEFT_OUT, masked)
        return excerpt(mask_random(masked, self._known), limit)

    def command(self, text: str, limit: int = 160) -> str:
        return _quoted_command(self.secrets.mask(text[: limit + _MARGIN]), self._known, limit)

    def target(self, call: Call, limit: int = 160) -> str:
        """What a call was given. Only a command has a program, and only a goal or a question is prose."""
        if call.kind == "shell":
            return self.command(call.target, limit)
        if call.kind in ("read", "write", "skill", "skill_edit", "delegate", "ask"):
            return self.words(call.target, limit)
        if call.kind == "code":
            return LEFT_OUT
        given = call.target[: limit + _MARGIN].replace("'", "")
        return self.command(f"'{given}'", limit + 2).strip("'") if given else ""

    def output(self, line: str, call: Call, limit: int = 160) -> str:
        """A line of a call's output, without the literals of the call that could be a password."""
        if not line:
            return ""
        for literal in set(_LITERAL.findall(call.target[:_MOST_READ])):
            # The password may be only the end of it, as in `-pVALUE` and `user:VALUE`.
            value = literal[2:] if literal[0] == "-" else literal.rpartition(":")[2]
            for part in (literal, value):
                if len(part) >= 6 and part in line and self._may_be_secret(part):
                    line = line.replace(part, LEFT_OUT)
        return self.words(line, limit)

    def _may_be_secret(self, literal: str) -> bool:
        is_named = literal in self._known or literal.startswith("--") or is_plain_path(literal)
        return not is_named and (is_opaque(literal) or literal.isdigit())
