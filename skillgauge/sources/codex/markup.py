"""What Codex puts into an answer for its own interface, and the person never reads as words."""

import re

_MEMORY = re.compile(r"^<oai-mem-citation>.*?(?:</oai-mem-citation>|\Z)", re.DOTALL | re.MULTILINE)
_DIRECTIVE = re.compile(r"^::[a-z][\w-]*\{.*\}[ \t]*(?:\n|\Z)", re.MULTILINE)
_CITATION = re.compile(r"\ue200[^\ue200\ue201\n]*\ue201|【[^【】†\n]*†[^【】\n]*】")


def without_markup(answer: str) -> str:
    for markup in (_MEMORY, _DIRECTIVE, _CITATION):
        answer = markup.sub("", answer)
    return answer.strip()
