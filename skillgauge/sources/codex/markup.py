"""What Codex puts into an answer for its own interface, and the person never reads as words."""

import re

_MEMORY = re.compile(r"^<oai-mem-citation>.*?(?:</oai-mem-citation>|\Z)", re.DOTALL | re.MULTILINE)
_DIRECTIVE = re.compile(r"^::[a-z][\w-]*\{.*\}[ \t]*(?:\n|\Z)", re.MULTILINE)
_CITATION = re.compile(r"\ue200[^\ue200\ue201\n]*\ue201|【[^【】†\n]*†[^【】\n]*】")


def without_markup(answer: str) -> str:
    """Few answers have any, so each pattern runs only after a quick look for its sign."""
    if "<oai-mem-citation>" in answer:
        answer = _MEMORY.sub("", answer)
    if "::" in answer:
        answer = _DIRECTIVE.sub("", answer)
    return (answer if answer.isascii() else _CITATION.sub("", answer)).strip()
