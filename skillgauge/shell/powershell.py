"""A PowerShell or cmd line as the commands that the same line in bash would run.

A command whose program is a variable is not read, nor are `-EncodedCommand` and splatted parameters.
"""

import re
from typing import NamedTuple

from msgspec.structs import replace

from skillgauge.redact import redact
from skillgauge.shell.cmdlets import WRITES, Arguments, posix_form
from skillgauge.shell.commands import ANY, MAX_COMMANDS, MAX_NESTING, Command, commands_of
from skillgauge.shell.powershell_tokens import Token, statements, tokenize
from skillgauge.shell.powershell_values import Scope
from skillgauge.shell.programs import PLUMBING, names

_KEYWORDS = names("if elseif else foreach for while do switch try catch finally function")
_LEAVING = names("exit throw return break continue goto")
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


class _Feeder(NamedTuple):
    """The command whose output is in the pipe: its place among the commands, and its start in the text."""

    position: int
    start: int


class _Line:
    """Goes through a line as the shell would, and gathers its commands."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.commands: list[Command] = []
        self.scope = Scope()
        self.functions: set[str] = set()
        self.joint = ""  # For the next command.
        self.feeder: _Feeder | None = None

    def run(self, tokens: list[Token], depth: int) -> None:
        if depth > MAX_NESTING:
            return
        for joint, statement in statements(tokens):
            if len(self.commands) >= MAX_COMMANDS:
                return
            self.joint = joint or self.joint
            if joint != "|":
                self.feeder = None
            self._statement(statement, depth, piped=joint == "|")
            if self.joint == "|":  # It went into something that is no command.
                self.joint = ""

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
        expression = [token for token in tokens if token.kind != "assignment"]
        text = self.source[tokens[0].start : tokens[-1].end]
        masked = redact(text)
        # Apart from its name, a secret would no longer be known for one.
        self.scope.assign(name, self.scope.value(expression) if masked == text else ANY)
        if expression and expression[0].text in masked:
            self._statement(expression, depth)

    def _control(self, tokens: list[Token], depth: int) -> None:
        """A statement that opens with a keyword. cmd's `if exist FILE` is followed by a bare command."""
        words = [token.text.lower() for token in tokens]
        if words[0] == "function":
            self.functions.update(words[1:2])
        elif "exist" in words[1:3] and (guarded := tokens[words.index("exist") + 2 :]):
            self.run(guarded, depth + 1)
            return
        elif words[1:2] == ["errorlevel"] and _LEAVING.intersection(words):
            self.joint = "&&"
        self._branches(tokens, depth + 1)

    def _branches(self, tokens: list[Token], depth: int) -> None:
        """A test of the last exit code is bash's `&&` or `||`. Any other branch may have run."""
        joint = ""  # How the next block depends on the command before it.
        for token in tokens:
            word = token.text.lower()
            if word == "(":
                joint = _joint_of_condition(self.source[token.start + 1 : token.end - 1])
                if not joint:
                    self.run(token.inner, depth)
            elif word in ("else", "catch", "finally"):
                joint = _joint_of_clause(word, joint)
            elif word == "{" and joint == "||":
                self._on_failure(token.inner, depth)
            elif word == "{":
                self.joint = joint or self.joint
                self.run(token.inner, depth)

    def _on_failure(self, tokens: list[Token], depth: int) -> None:
        """Reporting a failure must not take its place as the line's last command."""
        count = len(self.commands)
        self.run(tokens, depth)
        handlers = [command for command in self.commands[count:] if command.program != "echo"]
        self.commands[count:] = [replace(command, joint="||") for command in handlers]
        self.feeder = None
        self.joint = "&&" if any(token.text.lower() in _LEAVING for token in tokens) else ""

    def _invoke(self, tokens: list[Token], depth: int) -> None:
        start, end = tokens[0].start, tokens[-1].end
        called = tokens[0].kind == "call" or tokens[0].text in (".", "call")
        if called:
            tokens = tokens[1:]
        piped = self.joint == "|"
        self._run_brackets(tokens, depth + 1)
        arguments, writes = self.scope.arguments(tokens)
        if not arguments or tokens[0].text == "{" or arguments[0][0].lower() in self.functions:
            return
        name = arguments[0][0].removeprefix("@")
        words = self._posix_words(tokens, name, arguments[1:], called=called, redirected=bool(writes))
        if words is None:
            self.feeder = None
            return
        if words[0] == WRITES:
            words, writes = ["tee"], (*writes, *words[1:])
            if self.feeder and piped:
                self._redirect(self.feeder, writes, end)
                return
        found = commands_of(words, writes, self.source[start:end], self.joint, depth)
        self._add(_with_typed_name(found, words[0], name), start)

    def _run_brackets(self, tokens: list[Token], depth: int) -> None:
        """What stands in a command's brackets runs before it, and takes nothing out of its pipe."""
        feeder, piped = self.feeder, self.joint == "|"
        for token in tokens:
            if token.kind == "open" and token.text != "@{":
                self.run(token.inner, depth)
        self.feeder = feeder
        if piped:
            self.joint = "|"

    def _add(self, commands: list[Command], start: int) -> None:
        self.commands += commands
        self.joint = ""
        if commands and commands[-1].program not in PLUMBING:
            self.feeder = _Feeder(len(self.commands) - 1, start)

    def _posix_words(
        self, tokens: list[Token], name: str, arguments: Arguments, *, called: bool, redirected: bool
    ) -> list[str] | None:
        """What bash would run in the statement's place. None for an expression that does nothing."""
        head = tokens[0].text
        if method := _FILE_METHOD.fullmatch(head):
            given = self.scope.arguments(tokens[-1].inner)[0] or [(ANY,)]
            return ["cat" if method[1].lower() == "read" else WRITES, given[0][0]]
        if _ACTIVATE.search(name):
            return ["source", "activate"]
        if called or _NAME.match(head.removeprefix("@")):
            return posix_form(name, arguments)
        if redirected or (len(tokens) == 1 and "$lastexitcode" in head.lower()):
            return ["echo"]
        return None

    def _redirect(self, feeder: _Feeder, writes: tuple[str, ...], end: int) -> None:
        """`a | Out-File b` is bash's `a > b`."""
        source, *later = self.commands[feeder.position :]
        source = replace(source, writes=source.writes + writes, text=self.source[feeder.start : end])
        later = [command for command in later if command.program not in PLUMBING]
        self.commands[feeder.position :] = [source, *later]
        self.feeder = None


def _joint_of_condition(condition: str) -> str:
    """`||` where it asks whether the last command failed, `&&` whether it worked, and otherwise none."""
    condition = "".join(condition.lower().split())
    if _FAILED.fullmatch(condition):
        return "||"
    return "&&" if _WORKED.fullmatch(condition) else ""


def _joint_of_clause(keyword: str, earlier: str) -> str:
    """Of `else`, `catch` or `finally`, after a branch whose joint was `earlier`."""
    if keyword == "catch" or earlier == "&&":
        return "||"
    return "&&" if keyword == "else" and earlier == "||" else ""


def _with_typed_name(commands: list[Command], program: str, typed: str) -> list[Command]:
    """A cmdlet that became `program` keeps its own name as its `path`."""
    if commands and commands[-1].path == program and "." not in program:
        return [*commands[:-1], replace(commands[-1], path=typed)]
    return commands
