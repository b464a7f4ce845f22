"""Tells PowerShell and cmd lines from bash. A transcript seldom says which shell ran a line."""

import re

from skillgauge.shell.cmdlets import is_cmdlet

_OPENINGS = (
    r"([A-Za-z]++-[A-Za-z][A-Za-z0-9]*+)(?![-./=:])",  # A sign only if it is a cmdlet.
    r"\$(?:env:|[\w:.]++ *+\+?=(?!=))",
    r"\[[\w.]++\](?:::|\$)",
    r"(?<![|&;])&[ '\"$.]",
    r"@(?:['\"]\r?\n|echo )",
    r"(?:if|foreach) ?\([^(\n][^\n]{0,300}?\)\s*+\{",
    r"if (?:not )?(?:exist|errorlevel) ",
    r"(?:try|where|foreach|[%?]) ?\{",
    r"select (?:-[A-Z]|[A-Z][a-z]++,)",
    r"(?:exit |\"[^\"$\n]{0,80}+)?\$LASTEXITCODE",
    r"[\w.:]++\\[\w.]",
    r"(?:gci|sls) (?:-[A-Z][a-z]|['\"$.*])",
    r"(?:chcp|iwr|irm|findstr|xcopy|robocopy|taskkill|where\.exe) ",
    r"(?:gc|del|copy|move|ren|md|rd|call) (?:-[A-Z][a-z]|['\"$]|[\w:-]*+[\\./])",
    r"(?:cd|dir|rmdir) /[A-Za-z] ",
    r"(?:rm|cp|mv|ls|dir|cat|type|mkdir|curl) [^\n;|&]{0,200}?(?<= )"
    r"-(?:Recurse|Force|Raw|Path|LiteralPath|Encoding|Tail|Uri)\b",
)
_SIGN = re.compile(
    r"[;|&\n({>`](?:(?<=>) ?(?:\$null|nul|NUL)(?![\w.])|(?<= `)\r?\n"
    rf"|(?<![>`])(?<!\$\{{)[ \t]*+(?:{'|'.join(_OPENINGS)}))"
)
_INERT = re.compile(
    r"""(@['"]\r?\n)(?:.*?\n['"]@|.*)|'[^']*+'|"(?:\$\([^()]*+\)|[^"\\]|\\.)*+"|(?<!\S)#[^\n]*""", re.DOTALL
)
_BASH_ONLY = re.compile(r"<<|\[\[ |[;\n] *+(?:then|fi|done|esac)(?![\w-])")


def is_windows(source: str) -> bool:
    """Most bash lines cost one search. Signs in strings, comments and here-documents don't count."""
    if not _has_sign(source.partition("<<")[0]):
        return False
    code = _INERT.sub(r"\1''", source)
    return (_has_sign(code) or "$LASTEXITCODE" in source) and not _BASH_ONLY.search(code)


def _has_sign(source: str) -> bool:
    """A hyphenated name is a sign only if it is a cmdlet's. Every other sign is found with an empty name."""
    return any(not name or is_cmdlet(name) for name in _SIGN.findall(f"\n{source}"))
