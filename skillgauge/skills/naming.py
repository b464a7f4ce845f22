"""The tools and files that a stretch of a skill names."""

import re

from skillgauge.shell.commands import ANY, base_name, mask_placeholders
from skillgauge.skills.snippets import CODE_SPAN, FILE_NAME

# snake_case, CamelCase, or a tool of an MCP server.
TOOL = re.compile(
    r"\b(?:[a-z]{1,20}+(?:_[a-z]{1,20}+){1,4}\b|(?:[A-Z][a-z]{1,20}+){2,4}\b|mcp__\w{1,80})", re.ASCII
)
_MEANS = re.compile(r"(?:\b(?:[Uu]s(?:e|ing)|with|via)(?: the)? |用 ?)([A-Z][A-Za-z]{1,30})")
_FILE_IN_TEXT = re.compile(r"(?<![\w⁇.-])[\w⁇.-]{0,100}[\w⁇]\.(?:[a-z]{2,5}|properties|gradle)\b", re.ASCII)


def tools_in(text: str) -> frozenset[str]:
    """Words that may name one of the agent's tools."""
    quoted = filter(str.isalpha, CODE_SPAN.findall(text))
    return frozenset((*TOOL.findall(text), *_MEANS.findall(text), *quoted))


def files_in(text: str) -> frozenset[str]:
    """The names of files, without their folders and with `ANY` for what is left to fill in."""
    text = mask_placeholders(text).replace("YYYY-MM-DD", ANY)
    quoted = [base_name(code) for code in CODE_SPAN.findall(text) if FILE_NAME.fullmatch(code)]
    usual = [name + ANY for name in ("README", "CHANGELOG") if name in text.upper()]
    without_folders = CODE_SPAN.sub(lambda code: base_name(code[1]), text)
    return frozenset((*quoted, *usual, *_FILE_IN_TEXT.findall(without_folders)))
