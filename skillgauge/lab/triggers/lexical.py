"""The smoke test: guesses from wording alone whether a request is meant for a skill."""

import re
import unicodedata
from functools import lru_cache

from msgspec import Struct

from skillgauge.lab.cases import Rules
from skillgauge.shell.programs import names
from skillgauge.skills.catalog import SkillFile
from skillgauge.wording import Note, note

ENOUGH_COVERAGE = 1 / 3

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = rf"[^\W_{_UNSPACED}]"
_PIECES = re.compile(rf"([{_UNSPACED}]+)|({_LETTER}+)")
_FILLER = names(
    "a about all also am an and any are as at be but by can could did do does for from had has have help "
    "here hi how i if in into is it its just let like ll m me my need no not now of on or our out please re "
    "s "
    "should so some t than thanks that the their them then there these they this to up us use used user "
    "using ve want was we were what when where which who will with would you your"
)
_CHINESE_FILLER = re.compile(
    "帮我|帮忙|给我|麻烦|一下|一个|一份|这个|那个|这份|可以|能不能|我们|我想|我要|谢谢|[请的了吗呢吧啊把我你这那和]"
)


class Guess(Struct):
    """`coverage` is the share of the request's wording that the description has, if it has words."""

    triggered: bool
    families_hit: list[str]
    coverage: float | None
    reason: Note


def guess(text: str, skill: SkillFile, rules: Rules) -> Guess:
    text = _plain(text)
    hit = [name for name, phrases in rules.positive_concepts.items() if any(_says(text, p) for p in phrases)]
    share = _coverage(text, f"{skill.name} {skill.description}")
    triggered, reason = _decide(text, skill.name, rules, hit, share or 0)
    return Guess(triggered, hit, None if share is None else round(share, 3), reason)


def _decide(text: str, name: str, rules: Rules, hit: list[str], share: float) -> tuple[bool, Note]:
    for pattern in rules.negative_patterns:
        if _says(text, pattern):
            return False, note("it has the negative pattern “{pattern}”", pattern=pattern)
    if rules.positive_concepts:
        if lacking := [family for family in rules.required_families if family not in hit]:
            return False, note("it lacks the required family {family}", family=", ".join(lacking))
        needed = rules.families_required
        needed = min(2, len(rules.positive_concepts)) if needed is None else needed
        return len(hit) >= needed, note(
            "families matched: {count}, needed: {needed}", count=len(hit), needed=needed
        )
    if re.search(r"[-_]", name) and _says(text, name):  # A name of one word may be just a word.
        return True, note("it names the skill")
    return share >= ENOUGH_COVERAGE, note("the description covers {share:.0%} of its wording", share=share)


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split())


def _says(text: str, phrase: str) -> bool:
    return bool(_pattern(phrase).search(text))


@lru_cache(maxsize=4096)
def _pattern(phrase: str) -> re.Pattern[str]:
    """Whole words, in any regular inflection, where the script has spaces."""
    phrase = _plain(phrase)
    pattern = re.escape(phrase)
    if re.match(_LETTER, phrase[-1:]):
        pattern = f"{pattern[:-1]}(?:e[sdr]?|ing)" if phrase.endswith("e") else f"{pattern}(?:e?s|ed|ing)?"
        pattern += f"(?!{_LETTER})"
    return re.compile(f"(?<!{_LETTER}){pattern}" if re.match(_LETTER, phrase) else pattern)


def _stem(word: str) -> str:
    word = re.sub(r"(?<=\w{3})(?:ies|ied|ing|ed|es|(?<!s)s|e|y)$", "", word)
    return re.sub(r"(?<=\w\w)([^\W\d])\1$", r"\1", word)


@lru_cache(maxsize=8)
def _stems(description: str) -> tuple[str, frozenset[str]]:
    plain = _plain(description)
    return plain, frozenset(_stem(word) for _, word in _PIECES.findall(plain) if word)


def _coverage(text: str, description: str) -> float | None:
    """Chinese goes by pairs of characters, and two characters weigh as much as a word."""
    plain, stems = _stems(description)
    covered = total = 0.0
    for run, word in _PIECES.findall(_CHINESE_FILLER.sub(" ", text)):
        if run:
            pairs = [at for at in range(len(run) - 1) if run[at : at + 2] in plain]
            covered += len({*pairs, *(at + 1 for at in pairs)}) / 2
            total += len(run) / 2
        elif word not in _FILLER and not word.isdigit():
            covered += _stem(word) in stems
            total += 1
    return covered / total if total else None
