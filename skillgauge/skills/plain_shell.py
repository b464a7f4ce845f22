"""Splits bash that is only words, quotes and operators, as most of an agent's is.

The grammar gives the same answer in twice the time, and is asked about everything else.
"""

import re

_BARE = r"[\w./~*-][\w./~*@%+=:,^?-]*+"
_STRING = r"""'[^']*+'|"(?:[^"`\\]++|\\.)*+\""""
_WORD = rf"(?:{_BARE}|{_STRING})++"
_KEYWORD = (
    r"(?:if|then|elif|else|fi|for|select|while|until|do|done|case|in|esac|function"
    r"|declare|typeset|export|readonly|local|unset|unsetenv)(?![\w./-])"
)
_COMMAND = re.compile(
    r"(?P<text>(?:[A-Z_]++=[\w./-]++ )*+"
    rf"(?P<words>(?!{_KEYWORD})[A-Za-z_./~][\w./-]*+(?: ++(?!\d++>){_WORD})*+)"
    r"(?: 2>&1| 2>/dev/null)?+) *+(?:(?P<joint>&&|\|\|?) *+(?!\Z)|[;\n][ \n]*+|\Z)"
)
_WORDS, _ONE_STRING = re.compile(_WORD), re.compile(_STRING)


def split_plain(source: str) -> list[tuple[list[str], str, str]] | None:
    """Each command's words, its text and the operator before it. None where the text needs the grammar."""
    if "$" in source:
        return None
    commands, at, joint = [], 0, ""
    while at < len(source):
        if not (found := _COMMAND.match(source, at)):
            return None
        text, typed, following = found.groups("")
        if "'" in typed or '"' in typed:
            words = [
                _unquoted(word) if "'" in word or '"' in word else word for word in _WORDS.findall(typed)
            ]
        else:
            words = typed.split()
        commands.append((words, text, joint))
        at, joint = found.end(), following
    return commands


def _unquoted(word: str) -> str:
    return word[1:-1] if _ONE_STRING.fullmatch(word) else word.replace('"', "").replace("'", "")
