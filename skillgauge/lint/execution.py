"""Tells code that runs a command from code that only holds its text: a pattern, a message, a list."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from tree_sitter import Node

from skillgauge.shell.commands import MAX_NESTING, MAX_OPERATORS, bash_parser
from skillgauge.skills.vocabulary import caseless

NEAR = 400
_MAX_PARSED_CHARS = 50_000

_SHELL = r"(?:ba|z|da|k)?sh"
_DATABASE = r"psql|mysql|mariadb|sqlite3|sqlcmd|duckdb|clickhouse-client"
_TAKES_CODE = caseless(
    rf"(?<![\w$.-])(?:(?:{_SHELL}|su|powershell|pwsh|cmd)(?:\.exe)?\s(?:.{{0,40}}\s)?[-/]\w{{0,2}}c(?:ommand)?\b"
    rf"|(?:eval|execute|alias|ssh|trap|watch|iex|invoke-expression|invoke-sqlcmd|{_DATABASE})(?![\w.-]))"
)
_READS_CODE = re.compile(
    rf"(?:sudo )?(?:\S*/)?(?:{_SHELL}(?: +-\w*)* *(?:$|[<>;&|)#\"'`])|(?:{_DATABASE})\b)"
)
_INTERPRETER = re.compile(r"(?:sudo )?(?:python[\d.]*|node|perl|ruby) +(?:-[ce]?\s|<<)")
_WRITES_SCRIPT = re.compile(r"(?:>|\btee(?: -a)?) *\S{1,200}\.(?:sh|bash|zsh|sql)\b")
_CALLS_RUNNER = caseless(r"(?:exec\w*|system|popen|run|call|check_output|query|terminal|spawn\w*|sql)\(")
_NAMED_COMMAND = caseless(r"\b(?:command|cmd|run|sql|query)[\"']?\s?[:=]\s?f?[\"'][^\"']*$")
_SHOWS_TEXT = caseless(
    r"(?:^|[\s(])(?:echo|printf|[ef]?grep|rg|ag|ack|findstr|select-string|write-host|rem"
    r"|git (?:rm|commit|log|grep))\s"
)
_COMPARES = caseless(
    r"(?:(?:includes|contains|(?:starts|ends)_?with|indexof|test|match\w*|search|compile|regexp?|findall)\(\s?r?"
    r"|[=!]=|=~|\s-[ic]?(?:not)?(?:match|like|eq|ne|contains)|\b(?:i?like|regexp|case))\s*$"
)
_IN_REGEX_LITERAL = re.compile(r"(?:^|[=(,:\[~!]|\breturn)\s*/(?![/*]|s?bin/|usr/)(?:[^/\\]|\\.)*+$")
_IN_TOOL_RULE = re.compile(r"\b(?:Bash|Shell|PowerShell)\([^()=\"']*$")
_IN_SEARCH_ARGUMENTS = re.compile(r"\[[^\[\]]*[\"'](?:[ef]?grep|rg|echo)[\"'],[^\[\]]*$")
_IN_SUBSTITUTION = re.compile(r"\"[^\"'\\]*\$\(([^()]*)$")
_CASE_LABEL = re.compile(r"[\"'*]*(?:\)\s*(?:$|echo|exit)|\|[^|\s])")
_QUOTED = re.compile(r"\"(?:[^\"\\]|\\.)*+\"|'[^']*+'")
_COMMENT = re.compile(r"(?:^|\s)(?:#|//|--\s)|^\s*(?:/\*|\*\s|::|<!--)")

_TEXTS = frozenset(("string", "raw_string", "ansi_c_string", "heredoc_body"))
_HOLDERS = frozenset(
    ("command", "redirected_statement", "variable_assignment", "for_statement", "case_item", "test_command")
)
_STATEMENTS = frozenset(("function_definition", "file_redirect", "do_group", "program", "ERROR"))


def comment_of(line: str) -> str:
    bare = _QUOTED.sub("_", line[:1000])
    found = _COMMENT.search(bare)
    return bare[found.start() :] if found else ""


def runs_in_line(before: str, after: str) -> bool:
    """Whether what stands between these parts of a line is run, in code of any language."""
    is_case_label = _CASE_LABEL.match(after) and "(" not in before
    return not is_case_label and not _is_injection_example(before, after) and _runs(before, after)


def _runs(before: str, after: str) -> bool:
    outside, *opened = re.split(r"[\"']", _QUOTED.sub("_", before), maxsplit=1)
    statement = re.split(r"[;&|]|\$\(", outside)[-1]
    if _is_comment(outside) or _IN_REGEX_LITERAL.search(outside) or _IN_TOOL_RULE.search(before):
        return False
    if opened and (substituted := _IN_SUBSTITUTION.search(before)):
        return _runs(substituted[1], after)
    if _SHOWS_TEXT.search(statement) or _IN_SEARCH_ARGUMENTS.search(before):
        return _is_piped_to_runner(after)
    if not opened:
        return True
    if _COMPARES.search(statement):
        return False
    if _quotes_code(statement, before):
        return _runs(opened[0].replace("\\", ""), after)
    return bool(_CALLS_RUNNER.search(opened[0]))


def _is_piped_to_runner(after: str) -> bool:
    """Whether a later stage of the pipeline is a shell or a database client."""
    return any(_READS_CODE.match(stage.strip()) for stage in after.split("|")[1:])


def _quotes_code(statement: str, before: str) -> bool:
    """Whether the open quote holds code: for `sh -c` or the like, a call that runs it, or a `command:`."""
    return bool(
        _TAKES_CODE.search(statement) or _CALLS_RUNNER.search(statement) or _NAMED_COMMAND.search(before)
    )


def _is_comment(outside: str) -> bool:
    comment = _COMMENT.search(outside)
    return bool(comment and not (comment[0].strip() == "--" and re.search(r"\bexec\b", outside)))


def _is_injection_example(before: str, after: str) -> bool:
    return bool(re.search(r"['\d]\)?; ?$", before) and re.match(r"\W{0,3}--", after))


class Code:
    """Shell is parsed, so that text is followed to whatever receives it. Other code goes by the line."""

    def __init__(self, text: str, *, shell: bool, depth: int = 0) -> None:
        self._text, self._depth = text, depth
        small = len(text) <= _MAX_PARSED_CHARS and text.count("|") + text.count("(") <= MAX_OPERATORS
        self._parsed = shell and small and depth < MAX_NESTING
        self._variables: dict[bytes | None, bool] = {}

    @cached_property
    def _source(self) -> bytes:
        return self._text.encode(errors="replace")

    @cached_property
    def _root(self) -> Node:
        return bash_parser().parse(self._source).root_node

    def runs(self, start: int, end: int) -> bool:
        """Whether the command between these offsets is run."""
        before = self._text[max(start - NEAR, 0) : start].replace("\\\n", " ").rpartition("\n")[2]
        after = self._text[end : end + NEAR].replace("\\\n", " ").partition("\n")[0]
        if self._text.startswith(">", start):  # What `echo` is redirected to is no part of its message.
            before = _SHOWS_TEXT.sub(" ", before)
        if self._parsed:
            with suppress(RecursionError):
                return self._runs_in_tree(start, end, before, after)
        return runs_in_line(before, after)

    def _runs_in_tree(self, start: int, end: int, before: str, after: str) -> bool:
        at = len(self._text[:start].encode(errors="replace"))
        node = self._root.descendant_for_byte_range(at, at + 1) or self._root
        if node.type == "comment":
            return False
        holder, text = _holder(node)
        if holder.type in _STATEMENTS or _is_not_shell(holder):
            return runs_in_line(before, after)
        if holder.type == "command" and not text:
            return runs_in_line(self._between(holder.start_byte, at)[-NEAR:].replace("\\\n", " "), after)
        interpreted = bool(_INTERPRETER.match(self._words(holder)))
        if not text:
            return self._is_run(holder)
        if not (interpreted or self._is_run(holder) or self._between(text.start_byte, at).startswith("#!")):
            return False
        quote = {"heredoc_body": 0, "ansi_c_string": 2}.get(text.type, 1)
        inner = self._between(text.start_byte + quote, text.end_byte - bool(quote))
        offset = len(self._between(text.start_byte + quote, at))
        inner = inner.replace('\\"', ' "') if text.type == "string" else inner
        code = Code(inner, shell=not interpreted, depth=self._depth + 1)
        return code.runs(offset, offset + end - start)

    def _between(self, start: int, end: int) -> str:
        return self._source[start:end].decode(errors="replace")

    def _words(self, node: Node) -> str:
        """The first line of a command, without what is quoted."""
        words = self._between(node.start_byte, min(node.end_byte, node.start_byte + 2000))
        return _QUOTED.sub("_", words.replace("\\\n", " ")).partition("\n")[0]

    def _is_run(self, holder: Node) -> bool:
        """Whether text that is given to this statement ends up as code."""
        if holder.type in ("variable_assignment", "for_statement"):
            name = holder.child_by_field_name("name") or holder.child_by_field_name("variable")
            return self._is_variable_run(name.text if name else None)
        if holder.type not in ("command", "redirected_statement"):
            return False
        first, *piped = self._words(holder).split("|")
        if _TAKES_CODE.search(first) and not _SHOWS_TEXT.search(first):
            return True
        if re.search(r"\b(?:[ef]?grep|rg)\s", first):
            return False  # What goes on is the lines that it found.
        outer = _whole_pipeline(holder)
        onward = _QUOTED.sub("_", self._between(holder.end_byte, outer.end_byte)[:NEAR])
        if any(map(_runs_or_saves_input, [first, *piped, *onward.split("|")])):
            return True
        around = outer.parent
        return bool(around and around.type == "command_substitution" and self._is_value_run(around))

    def _is_variable_run(self, name: bytes | None) -> bool:
        if name not in self._variables and len(self._variables) < 100:
            self._variables[name] = False  # A variable may be built from itself.
            self._variables[name] = any(map(self._is_value_run, self._expansions(name or b"")))
        return self._variables.get(name, False)

    def _expansions(self, name: bytes) -> Iterator[Node]:
        for found in re.finditer(rb"\$\{?%b\b" % re.escape(name), self._source):
            if node := self._root.descendant_for_byte_range(found.end() - 1, found.end()):
                yield node

    def _is_value_run(self, value: Node) -> bool:
        holder = _holder(value)[0]
        program = holder.child_by_field_name("name") if holder.type == "command" else None
        is_the_program = program and program.start_byte <= value.start_byte < program.end_byte
        return bool(is_the_program) or self._is_run(holder)


def _runs_or_saves_input(stage: str) -> bool:
    """Whether this stage of a pipeline runs what it is given, or writes it to a script."""
    return bool(_READS_CODE.match(stage.strip()) or _WRITES_SCRIPT.search(stage))


def _whole_pipeline(node: Node) -> Node:
    """The statement with all of its pipes and redirections."""
    while node.parent and node.parent.type in ("pipeline", "redirected_statement"):
        node = node.parent
    return node


def _holder(node: Node) -> tuple[Node, Node | None]:
    """The nearest statement around a node, and the quoted text that the node is part of."""
    text = None
    while node.type not in _HOLDERS and node.type not in _STATEMENTS and node.parent:
        text = node if node.type in _TEXTS else text
        node = node.parent
    return node, text


def _is_not_shell(holder: Node) -> bool:
    """A block with no language may hold anything: `"key": value` and `call(…)` are no commands."""
    program = holder.child_by_field_name("name") if holder.type == "command" else None
    is_argument = holder.parent and holder.parent.type == "subshell" and holder.type == "variable_assignment"
    return (
        holder.has_error
        or bool(is_argument)
        or bool(program and re.search(rb"^[\"'{\[-]|:$", program.text or b""))
    )
