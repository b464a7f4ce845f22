"""A PowerShell or cmd line as the commands that the same line in bash would run.

A command whose program is a variable is not read, nor are `-EncodedCommand` and splatted parameters.
"""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from skillgauge.redact import redact
from skillgauge.shell.cmdlets import WRITES, Arguments, posix_form
from skillgauge.shell.commands import ANY, MAX_COMMANDS, MAX_NESTING, MAX_WORDS, Command, commands_of
from skillgauge.shell.powershell_tokens import STRING, Token, tokenize
from skillgauge.shell.programs import PLUMBING, names

_MAX_VALUE_CHARS = 300
_KEYWORDS = names("if elseif else foreach for while do switch try catch finally function")
_LEAVING = names("exit throw return break continue goto")
_PIECE = re.compile(rf"""{STRING}|,\s*|(?:`.|(?!@['"]\r?\n)[^'",])+""", re.DOTALL)
_EXPANDED = re.compile(r"`(.)|\$\{([\w:]*)\}|\$((?:env:)?\w+)|\$\([^)]{0,200}\)|%[A-Za-z_]\w+%", re.I)
_NAME = re.compile(rf"[^\W\d]|[.\\/~?%]|\d+[A-Za-z]|{ANY}[\\/]")
_FAILED = re.compile(r"\$lastexitcode(?:-ne0|-gt0)?|(?:!|-not)\(?\$\?\)?|\$\?-eq\$false")
_WORKED = re.compile(r"\$lastexitcode-eq0|(?:!|-not)\$lastexitcode|\$\?(?:-eq\$true)?")
_FILE_METHOD = re.compile(r"(?i)\[(?:system\.)?io\.file\]::(read|write|append)all\w+")
_ACTIVATE = re.compile(r"(?i)/scripts/activate(?:\.ps1|\.bat)?$")


def parse_windows(source: str, depth: int = 0) -> tuple[Command, ...]:
    """A line that only sets things up is one `set`, so that it is known to have done nothing."""
    line = _Line(source)
    line.run(tokenize(source), depth)
    return tuple(line.commands[:MAX_COMMANDS]) or (Command("set", (), frozenset(), (), source.strip()),)


def _statements(tokens: list[Token]) -> Iterator[tuple[str, list[Token]]]:
    """Each with the operator before it. An `&` that opens none is cmd's `;`."""
    joint, start = "", 0
    for at, token in enumerate(tokens):
        if token.kind == "joint" or (
            token.kind == "call" and at > start and tokens[at - 1].kind != "assignment"
        ):
            if at > start:
                yield joint, tokens[start:at]
                joint = ""
            joint, start = token.text if token.text in ("&&", "||", "|") else joint, at + 1
    if tokens[start:]:
        yield joint, tokens[start:]


class _Line:
    def __init__(self, source: str) -> None:
        self.source = source
        self.commands: list[Command] = []
        self.variables: dict[str, str] = {}
        self.functions: set[str] = set()
        self.joint = ""  # For the next command.
        self.feeder: tuple[int, int] | None = None  # The command whose output is in the pipe, and its start.

    def run(self, tokens: list[Token], depth: int) -> None:
        for joint, statement in _statements(tokens) if depth <= MAX_NESTING else ():
            if len(self.commands) < MAX_COMMANDS:
                self.joint = joint or self.joint
                self.feeder = self.feeder if joint == "|" else None
                self._statement(statement, depth, piped=joint == "|")
                self.joint = "" if self.joint == "|" else self.joint

    def _statement(self, tokens: list[Token], depth: int, *, piped: bool = False) -> None:
        head = tokens[0].text.lower().removeprefix("@")
        if tokens[0].kind == "assignment":
            self._assign(tokens, depth)
        elif head in _KEYWORDS and not piped:
            self._control(tokens, depth)
        elif head not in _LEAVING and head not in ("rem", "::", "param"):
            self._invoke(tokens, depth)

    def _assign(self, tokens: list[Token], depth: int) -> None:
        name = tokens[0].text.rpartition("$")[2].strip().rstrip("= \t").lower()
        rest = [token for token in tokens if token.kind != "assignment"]
        text = self.source[tokens[0].start : tokens[-1].end]
        value, safe = self._value(rest), redact(text)
        # Apart from its name, a secret would no longer be known for one.
        self.variables[name] = value if len(value) < _MAX_VALUE_CHARS and safe == text else ANY
        if rest and rest[0].text in safe:
            self._statement(rest, depth)

    def _control(self, tokens: list[Token], depth: int) -> None:
        """A test of the last exit code is bash's `&&` or `||`. Any other branch may have run."""
        words = [token.text.lower() for token in tokens]
        if words[0] == "function":
            self.functions.update(words[1:2])
        elif "exist" in words[1:3] and (rest := tokens[words.index("exist") + 2 :]):
            self.run(rest, depth + 1)
            return
        elif words[1:2] == ["errorlevel"] and _LEAVING.intersection(words):
            self.joint = "&&"
        joint = ""
        for token, word in zip(tokens, words, strict=True):
            if word == "(":
                condition = "".join(self.source[token.start + 1 : token.end - 1].lower().split())
                joint = "||" if _FAILED.fullmatch(condition) else "&&" if _WORKED.fullmatch(condition) else ""
                self.run([] if joint else token.inner, depth + 1)
            elif word in ("else", "catch", "finally"):
                joint = "||" if word == "catch" or joint == "&&" else "&&" if joint and word == "else" else ""
            elif word == "{" and joint == "||":
                self._on_failure(token.inner, depth + 1)
            elif word == "{":
                self.joint = joint or self.joint
                self.run(token.inner, depth + 1)

    def _on_failure(self, tokens: list[Token], depth: int) -> None:
        """Reporting a failure must not take its place as the line's last command."""
        count = len(self.commands)
        self.run(tokens, depth)
        self.commands[count:] = [replace(c, joint="||") for c in self.commands[count:] if c.program != "echo"]
        self.feeder = None
        self.joint = "&&" if any(token.text.lower() in _LEAVING for token in tokens) else ""

    def _invoke(self, tokens: list[Token], depth: int) -> None:
        start, end = tokens[0].start, tokens[-1].end
        called = tokens[0].kind == "call" or tokens[0].text in (".", "call")
        tokens = tokens[called:]
        feeder, piped = self.feeder, self.joint == "|"
        for token in tokens:
            if token.kind == "open" and token.text != "@{":
                self.run(token.inner, depth + 1)
        self.feeder, self.joint = feeder, "|" if piped else self.joint
        arguments, writes = self._arguments(tokens)
        if not arguments or tokens[0].text == "{" or arguments[0][0].lower() in self.functions:
            return
        name = arguments[0][0].removeprefix("@")
        words = self._posix_words(tokens, name, arguments[1:], called=called, redirected=bool(writes))
        if words is None:
            self.feeder = None
            return
        if words[0] == WRITES:
            words, writes = ["tee"], (*writes, *words[1:])
            if feeder and piped:
                self._redirect(feeder[0], writes, self.source[feeder[1] : end])
                return
        found = commands_of(words, writes, self.source[start:end], self.joint, depth)
        if found and found[-1].path == words[0] != name and "." not in words[0]:
            found[-1] = replace(found[-1], path=name)
        self.commands += found
        self.joint = ""
        if found and found[-1].program not in PLUMBING:
            self.feeder = len(self.commands) - 1, start

    def _posix_words(
        self, tokens: list[Token], name: str, arguments: Arguments, *, called: bool, redirected: bool
    ) -> list[str] | None:
        """What bash would run in the statement's place. None for an expression that does nothing."""
        head = tokens[0].text
        if method := _FILE_METHOD.fullmatch(head):
            given = self._arguments(tokens[-1].inner)[0] or [(ANY,)]
            return ["cat" if method[1].lower() == "read" else WRITES, given[0][0]]
        if _ACTIVATE.search(name):
            return ["source", "activate"]
        if called or _NAME.match(head.removeprefix("@")):
            return posix_form(name, arguments)
        if redirected or (len(tokens) == 1 and "$lastexitcode" in head.lower()):
            return ["echo"]
        return None

    def _redirect(self, at: int, writes: tuple[str, ...], text: str) -> None:
        """`a | Out-File b` is bash's `a > b`."""
        fed, *later = self.commands[at:]
        later = [command for command in later if command.program not in PLUMBING]
        self.commands[at:] = [replace(fed, writes=fed.writes + writes, text=text), *later]
        self.feeder = None

    def _arguments(self, tokens: list[Token]) -> tuple[Arguments, tuple[str, ...]]:
        """A command's words, and the files that its output is sent to."""
        arguments: Arguments = []
        writes: list[str] = []
        before = None
        for token in tokens:
            if token.kind != "redirect":
                values = self._values(token)
                if before and before.kind == "redirect" and "&" not in before.text:
                    kept = before.text[0] in ">1*" and token.text.lower() not in ("$null", "nul", "/dev/null")
                    writes += values if kept else ()
                elif before and before.end == token.start and before.kind != "redirect" and arguments:
                    *others, last = arguments[-1]
                    arguments[-1] = (*others, last + values[0], *values[1:])[:MAX_WORDS]
                else:
                    arguments.append(values)
            before = token
        del arguments[MAX_WORDS:-1]
        return arguments, tuple(writes)

    def _values(self, token: Token) -> tuple[str, ...]:
        if token.kind == "open":
            return (self._value(token.inner) if token.text == "(" else ANY,)
        values = [""]
        for piece in _PIECE.findall(token.text):
            if piece[0] == ",":
                values.append("")
            elif piece.startswith(("@'", '@"')):
                values[-1] += piece[2:-2].strip()
            elif piece[0] == "'":
                values[-1] += piece[1:].removesuffix("'").replace("''", "'")
            else:
                text = piece[1:].removesuffix('"').replace('""', '"') if piece[0] == '"' else piece
                values[-1] += _EXPANDED.sub(self._expand, text)
        return tuple(value.replace("\\", "/") for value in values[:MAX_WORDS])

    def _value(self, tokens: list[Token]) -> str:
        """Of an expression that is a string, a variable or a path put together from those."""
        joins = bool(tokens) and tokens[0].text.lower() in ("join-path", "resolve-path")
        if not joins and (len(tokens) != 1 or tokens[0].kind != "word" or tokens[0].text[0] not in "'\"$"):
            return ANY
        parts = (token for token in tokens[joins:] if token.text[0] != "-")
        return "/".join(",".join(self._values(part)) if part.kind == "word" else ANY for part in parts)

    def _expand(self, found: re.Match[str]) -> str:
        return found[1] or self.variables.get((found[2] or found[3] or "").lower(), ANY)
