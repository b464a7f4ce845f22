"""What PowerShell's words come to, once quotes are taken off and variables are filled in."""

import re

from skillgauge.shell.cmdlets import Arguments
from skillgauge.shell.commands import ANY, MAX_WORDS
from skillgauge.shell.powershell_tokens import STRING, Token

_MAX_VALUE_CHARS = 300
_PIECE = re.compile(rf"""{STRING}|,\s*|(?:`.|(?!@['"]\r?\n)[^'",])+""", re.DOTALL)
_EXPANDED = re.compile(r"`(.)|\$\{([\w:]*)\}|\$((?:env:)?\w+)|\$\([^)]{0,200}\)|%[A-Za-z_]\w+%", re.I)


class Scope:
    """The variables that a line has set so far. Any other is `ANY`."""

    def __init__(self) -> None:
        self._variables: dict[str, str] = {}

    def assign(self, name: str, value: str) -> None:
        self._variables[name] = value if len(value) < _MAX_VALUE_CHARS else ANY

    def arguments(self, tokens: list[Token]) -> tuple[Arguments, tuple[str, ...]]:
        """A command's words, and the files that its output is sent to."""
        arguments: Arguments = []
        writes: list[str] = []
        for before, token in zip([None, *tokens], tokens, strict=False):
            if token.kind == "redirect":
                continue
            values = self._values(token)
            if before and _wants_file(before):
                if _keeps_output(before, token):
                    writes += values
            elif before and arguments and _touches(before, token):
                *others, last = arguments[-1]
                arguments[-1] = (*others, last + values[0], *values[1:])[:MAX_WORDS]
            else:
                arguments.append(values)
        del arguments[MAX_WORDS:-1]
        return arguments, tuple(writes)

    def value(self, tokens: list[Token]) -> str:
        """Of an expression that is a string, a variable or a path put together from those."""
        if tokens and tokens[0].text.lower() in ("join-path", "resolve-path"):
            parts = [token for token in tokens[1:] if not token.text.startswith("-")]
        elif len(tokens) == 1 and tokens[0].text.startswith(("'", '"', "$")):
            parts = tokens
        else:
            return ANY
        return "/".join(",".join(self._values(part)) if part.kind == "word" else ANY for part in parts)

    def _values(self, token: Token) -> tuple[str, ...]:
        """Several where commas join them."""
        if token.kind == "open":
            return (self.value(token.inner) if token.text == "(" else ANY,)
        values = [""]
        for piece in _PIECE.findall(token.text):
            if piece.startswith(","):
                values.append("")
            else:
                values[-1] += self._unquoted(piece)
        return tuple(value.replace("\\", "/") for value in values[:MAX_WORDS])

    def _unquoted(self, piece: str) -> str:
        if piece.startswith(("@'", '@"')):
            return piece[2:-2].strip()
        if piece.startswith("'"):
            return piece[1:].removesuffix("'").replace("''", "'")
        if piece.startswith('"'):
            piece = piece[1:].removesuffix('"').replace('""', '"')
        return _EXPANDED.sub(self._expanded, piece)

    def _expanded(self, found: re.Match[str]) -> str:
        escaped, braced, bare = found.groups(default="")
        return escaped or self._variables.get((braced or bare).lower(), ANY)


def _wants_file(token: Token) -> bool:
    """A redirection that is not complete in itself, as `2>&1` is."""
    return token.kind == "redirect" and "&" not in token.text


def _keeps_output(redirect: Token, file: Token) -> bool:
    """It is standard output that goes there, and it is not thrown away."""
    return redirect.text[0] in ">1*" and file.text.lower() not in ("$null", "nul", "/dev/null")


def _touches(before: Token, token: Token) -> bool:
    """With no space between them they are one word, as in `(Get-Location).Path`."""
    return before.end == token.start and before.kind != "redirect"
