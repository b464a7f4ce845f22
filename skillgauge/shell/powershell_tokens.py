"""PowerShell text as tokens, nested by brackets. It takes cmd's few differences too, and any broken text.

tree-sitter's PowerShell grammar (0.26) takes neither, and also rejects valid lines such as `rm a, b -Force`.
"""

import re
from collections.abc import Iterator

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
    unclosed = [Token("open", "", 0, 0)]
    position = 0
    while position < len(source):
        siblings = unclosed[-1].inner
        token = _token_at(source, position, siblings)
        position = token.end
        if token.kind == "close" and len(unclosed) > 1:
            unclosed.pop().end = position
        elif token.kind not in ("blank", "close"):
            siblings.append(token)
            if token.kind == "open":
                unclosed.append(token)
    for bracket in unclosed:
        bracket.end = position
    return unclosed[0].inner


def _token_at(source: str, position: int, before: list[Token]) -> Token:
    """`$x =` is an assignment only where a statement starts."""
    starts_statement = not before or before[-1].kind in ("joint", "assignment")
    assignment = _ASSIGNMENT.match(source, position) if starts_statement else None
    found = assignment or _TOKEN.match(source, position)
    assert found and found.lastgroup
    return Token(found.lastgroup, found[0], *found.span())


def statements(tokens: list[Token]) -> Iterator[tuple[str, list[Token]]]:
    """Each with the operator before it."""
    joint = ""
    statement: list[Token] = []
    for token in tokens:
        if not _ends_statement(token, statement):
            statement.append(token)
            continue
        if statement:
            yield joint, statement
            joint, statement = "", []
        if token.text in ("&&", "||", "|"):
            joint = token.text
    if statement:
        yield joint, statement


def _ends_statement(token: Token, statement: list[Token]) -> bool:
    """An `&` that opens neither a statement nor an assigned value is cmd's `;`."""
    if token.kind == "call":
        return bool(statement) and statement[-1].kind != "assignment"
    return token.kind == "joint"
