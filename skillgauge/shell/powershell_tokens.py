"""PowerShell text as tokens, nested by brackets. It takes cmd's few differences too, and any broken text.

tree-sitter's PowerShell grammar (0.26) takes neither, and also rejects valid lines such as `rm a, b -Force`.
"""

import re

from msgspec import Struct

STRING = r"""@'\r?\n(?:.*?\n'@|.*)|@"\r?\n(?:.*?\n"@|.*)|'(?:[^']|'')*+'?|"(?:[^"`]|`.|"")*+"?"""
_TOKEN = re.compile(
    r"(?P<blank>[^\S\n]+|[`^]\r?\n|(?<= )\\\r?\n|<\#(?:.*?\#>|.*)|\#[^\n]*)"
    r"|(?P<redirect>[\d*]?>>?(?:&\d)?|<)"
    r"|(?P<joint>&&|\|\||[|;\n])"
    r"|(?P<call>&)"
    r"|(?P<open>[$@]?\(|@?\{)"
    r"|(?P<close>[)}])"
    rf"|(?P<word>(?:{STRING}|\$\{{[\w:]*\}}|`[^\r\n]|,\s*|(?![$@]\(|@\{{|`\r?\n)[^\s;|&(){{}}<>])+|.)",
    re.DOTALL,
)
_ASSIGNMENT = re.compile(
    r"(?P<assignment>(?:\[[\w.\[\]]{1,80}\](?:::)?)?(?:(?<=:)|\$)[\w:.]++"
    r"(?:\[[^\]\n]{0,80}\])?[ \t]*+[-+]?=\s*)"
)


class Token(Struct):
    kind: str  # The name of a group in the patterns above.
    text: str  # Of brackets, only the opening one.
    start: int
    end: int
    inner: list["Token"] = []


def tokenize(source: str) -> list[Token]:
    stack = [Token("open", "", 0, 0)]
    at = 0
    while at < len(source):
        siblings = stack[-1].inner
        may_assign = not siblings or siblings[-1].kind in ("joint", "assignment")
        found = (may_assign and _ASSIGNMENT.match(source, at)) or _TOKEN.match(source, at)
        assert found and found.lastgroup
        token, at = Token(found.lastgroup, found[0], *found.span()), found.end()
        if token.kind == "close" and len(stack) > 1:
            stack.pop().end = at
        elif token.kind not in ("blank", "close"):
            siblings.append(token)
            stack += [token] if token.kind == "open" else []
    for unclosed in stack:
        unclosed.end = at
    return stack[0].inner
