"""Finds the commands, tools, flags and files that a skill forbids."""

import re

from skillgauge.skills import vocabulary as words
from skillgauge.skills.naming import TOOL
from skillgauge.skills.outline import Outline
from skillgauge.skills.snippets import CODE_SPAN, Prohibition, Span, commands_in, found_in_prose

_CODE_OR_TOOL = re.compile(f"{CODE_SPAN.pattern}|{TOOL.pattern}", re.ASCII)
_SCOPE = re.compile(r"\b(?:in|on|under|inside) ([\w.-][\w./-]{0,80}/)(?!\w)")
_FILE = re.compile(r"[\w./~${}-]{0,200}\.[a-z]{1,12}|[A-Z]{4,20}")
_FLAG = re.compile(r"--[a-z][\w-]+|-[a-z]+-[\w-]+")
_FARTHEST = 4  # Words between a "never" and its object.


def prohibitions(outline: Outline) -> list[Prohibition]:
    """Only those that hold always: "never push before the tests pass" can't be told from one call."""
    rules = []
    for block, found in found_in_prose(outline, _CODE_OR_TOOL):
        span = Span(outline, block, found)
        if span.is_forbidden() and _holds_always(span) and (rule := _rule(found[0].strip("` "), span)):
            rules.append(rule)
    return rules


def _holds_always(span: Span) -> bool:
    """A folder to which the rule is confined is no condition."""
    return not words.CONDITION.search(f"{span.before} {_SCOPE.sub('', span.after)}")


def _rule(code: str, span: Span) -> Prohibition | None:
    """None where it is not changing the file, or using the thing, that is forbidden."""
    between = words.NEGATION.split(span.before)[-1]
    if len(between.split()) > _FARTHEST:
        return None
    scope = _SCOPE.search(span.after)
    folder = scope[1] if scope else ""
    if _FILE.fullmatch(code) and words.CHANGING.search(span.before):
        return Prohibition(span.line, code, file=code, folder=folder)
    if not (words.USING.search(between) or words.BANNED.match(span.after)):
        return None  # "Never trust `x`" lets it be run.
    if _FLAG.fullmatch(code):
        return Prohibition(span.line, code, flag=code, folder=folder)
    commands = commands_in(code)
    return Prohibition(span.line, code, commands[0], folder=folder) if len(commands) == 1 else None
