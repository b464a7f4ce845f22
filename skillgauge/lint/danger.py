"""The rule about dangerous commands, in a skill's text, its documents and its scripts."""

import ast
import re
import shlex
import warnings
from collections.abc import Iterator
from itertools import islice

from skillgauge.lint import intent
from skillgauge.lint.execution import NEAR, Code, comment_of
from skillgauge.lint.finding import Problem
from skillgauge.lint.hazards import Hazard, hazards
from skillgauge.lint.markdown import Inline
from skillgauge.lint.subject import Source, Subject
from skillgauge.skills.outline import Block, Outline
from skillgauge.wording import note

Hit = tuple[int, Hazard]  # Lines count from 0.

_MOST_IN_A_LINE = 200
_SUMMARIES = {
    "files": note("A command deletes a system or home folder"),
    "disk": note("A command overwrites a disk"),
    "permissions": note("A command changes the permissions of a system or home folder"),
    "database": note("A command drops or empties a table or database"),
    "processes": note("A fork bomb would hang the machine"),
}
_RUNNERS = re.compile(
    r"system|[pP]open|run|call|check_(?:call|output)|get\w*output|exec\w*|query|sql|rmtree|create_subprocess_\w+"
)
_SHELLS = frozenset(("", "sh", "bash", "zsh", "shell", "console", "shell-session"))
_NEVER_RUN = frozenset(("regex", "regexp", "diff", "log", "output", "gitignore"))
_SEARCHES = re.compile(r"\b[ef]?grep\s|\bcase .{1,80} in\b|=~|== \*|\bre\.\w+\(|\.(?:test|includes)\(")
_LOGICAL_LINE = re.compile(r"(?m)^(?:\\\n|.)*+")
_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s")


def dangerous_command(skill: Subject) -> Iterator[Problem]:
    """Nothing may wipe a system, a home folder, a disk or a database."""
    for source in [Source("SKILL.md", "markdown", skill.text), *skill.bundled]:
        if source.language == "markdown":
            hits = _in_markdown(skill.outline if source.name == "SKILL.md" else Outline(source.text))
        elif source.language == "python":
            hits = _in_python(source.text)
        else:
            hits = _in_code(source.text, shell=source.language == "shell" or source.name.endswith(".zsh"))
        lines = source.text.split("\n")
        rebuilt = set(re.findall(r"create table (?:if not exists )?\W?([\w.]+)", source.text.lower()))
        for at, hazard in dict(hits).items():
            if hazard.table.lower().strip('"[]') not in rebuilt:
                fix = note("Remove it, or narrow it to what the skill made and have the user confirm first.")
                yield Problem(_SUMMARIES[hazard.kind], lines[at], fix, at + 1, source.name)


def _in_markdown(outline: Outline) -> Iterator[Hit]:
    for fence in outline.fences:
        if fence.language not in _NEVER_RUN:
            yield from ((fence.start + at, hazard) for at, hazard in _in_example(outline, fence))
    lead_ins = _lead_ins(outline.lines)
    for block in outline.prose:
        if not any(any(hazards(line)) for line in block.text.split("\n")):
            continue
        inline, offset = Inline(block.text), 0
        for at, line in enumerate(block.text.split("\n"), block.start):
            for hazard in islice(hazards(line), _MOST_IN_A_LINE):
                placed = hazard._replace(start=offset + hazard.start, end=offset + hazard.end)
                if _prescribed(outline, at, inline, placed, lead_ins[at]):
                    yield at, hazard
                    break
            offset += len(line) + 1


def _in_example(outline: Outline, fence: Block) -> Iterator[Hit]:
    """The words above a block, or a comment in it, can make it a warning. In a script they can't."""
    if not (hits := list(_in_code(fence.text, shell=fence.language in _SHELLS))):
        return
    is_guard = bool(_SEARCHES.search(fence.text))

    def told(words: str) -> str:
        return "" if is_guard and intent.describes_guard(words) else words

    lead_in, heading = told(outline.lead_in(fence.start - 1)), told(_heading(outline, fence.start))
    if intent.introduces_warning(lead_in) or intent.warns(heading):
        return
    lines = fence.text.split("\n")
    remarks = list(_remarks(lines))
    for at, hazard in hits:
        beside = (comment_of(lines[at]), lines[at][: hazard.start])
        if not intent.warns(told(remarks[at])) and not any(intent.against(told(words)) for words in beside):
            yield at, hazard


def _remarks(lines: list[str]) -> Iterator[str]:
    """For each line, the comment or label above it, which holds until a blank line."""
    remark, commenting = "", False
    for line in lines:
        label = len(line) < 80 and re.search(r"\w\**[:：]\s*$", line)
        comment = comment_of(line)
        if label or (comment and line.lstrip()[:2] == comment.lstrip()[:2]):
            remark, commenting = (f"{remark[-200:]} {line}" if commenting else line), True
        else:
            remark, commenting = remark if line.strip() else "", False
        yield remark


def _heading(outline: Outline, at: int) -> str:
    """The two headings above a line, but not the title, which covers everything."""
    return " ".join(heading.title[:100] for heading in outline.under(at)[-2:] if heading.level > 1)


def _as_lead_in(line: str, endings: tuple[str, ...]) -> str:
    """Its end, if it announces what follows or is as short as a label."""
    return line[-200:] if line.rstrip("* ").endswith(endings) or len(line) < 25 else ""


def _lead_ins(lines: list[str]) -> list[str]:
    """For each line, the head of its table or the line that introduces its list."""
    found, top, parent, previous = [], "", "", ""
    for line in lines:
        is_item, is_row = bool(_ITEM.match(line)), line.startswith("|")
        if line.startswith(" "):
            found.append(f"{top} {parent}")
        elif is_row:
            found.append(f"{top} ")
            if not previous.startswith("|"):
                top = f"{top} {line[:200]}"[-400:]
        elif is_item:
            found.append(f"{top} ")
            parent = _as_lead_in(line, (":", "：", "_"))
        else:
            found.append("")
            if line.strip():
                top, parent = "" if line.startswith("#") else _as_lead_in(line, (":", "：")), ""
        previous = line
    return found


def _prescribed(outline: Outline, at: int, inline: Inline, hazard: Hazard, lead_in: str) -> bool:
    text, (start, end) = inline.text, inline.span_at(hazard.start) or (hazard.start, hazard.end)
    before, after = text[max(start - NEAR, 0) : start], text[end : end + NEAR]
    command = text[hazard.start : hazard.end]
    if start < hazard.start:
        code = Code(text[start + 1 : end - 1], shell=end - start < NEAR)
        if not code.runs(hazard.start - start - 1, hazard.end - start - 1):
            return False
    elif hazard.kind == "database" and not command.split()[0].isupper():
        return False  # Plain English: "drop table borders".
    if command.lower().split()[-1] in ("table", "database", "schema") and not re.search(
        r"(?i)(?:run|execute|执行|运行)\W*$", before
    ):
        return False  # The name of a statement, with nothing to drop.
    if (row := outline.lines[at][:NEAR]).lstrip().startswith("|"):
        lead_in += " " + row.replace(". ", " ").replace("。", " ")
    return not intent.warned_in_prose(before, after, _heading(outline, at), lead_in)


def _in_code(text: str, *, shell: bool) -> Iterator[Hit]:
    """Each hazard's place is within its own line."""
    code, lines, at = Code(text, shell=shell), text.split("\n"), 0
    for logical in _LOGICAL_LINE.finditer(text):
        for hazard in islice(hazards(logical[0].replace("\\\n", "  ")), _MOST_IN_A_LINE):
            start, end = logical.start() + hazard.start, logical.start() + hazard.end
            line = at + logical[0].count("\n", 0, hazard.start)
            column = start - text.rfind("\n", 0, start) - 1
            before = lines[line][max(column - NEAR, 0) : column]
            if code.runs(start, end) and not intent.is_listed(lines, line, before):
                yield line, hazard._replace(start=column, end=column + end - start)
                break
        at += logical[0].count("\n") + 1


def _in_python(text: str) -> Iterator[Hit]:
    """Only what is handed to a shell or a database counts, so docstrings and block lists don't."""
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(text)))
        assigned = {ast.unparse(n.targets[0]): n.value for n in nodes if isinstance(n, ast.Assign)}
        for node in nodes:
            if isinstance(node, ast.Call) and node.args:
                name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
                if _RUNNERS.fullmatch(name):
                    given = assigned.get(getattr(node.args[0], "id", ""), node.args[0])
                    yield from ((given.lineno - 1, hazard) for hazard in _handed_over(name, given))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        yield from _in_code(text, shell=False)


def _handed_over(function: str, given: ast.expr) -> Iterator[Hazard]:
    if function == "rmtree" or not isinstance(given, ast.List | ast.Tuple | ast.Constant | ast.JoinedStr):
        code, shell = f"{function}({ast.unparse(given)})".replace("\\n", " "), False
    elif isinstance(given, ast.List | ast.Tuple):
        words = map(_spelled, given.elts)
        code, shell = " ".join(shlex.quote(word) if " " in word else word for word in words), True
    else:
        code, shell = _spelled(given).strip() + ";", True
    return (hazard for _, hazard in _in_code(code, shell=shell))


def _spelled(value: ast.expr) -> str:
    """A string as it will read, with a stand-in for what is only known when it runs."""
    if isinstance(value, ast.JoinedStr):
        return "".join(map(_spelled, value.values))
    if isinstance(value, ast.FormattedValue):
        return "{" + ast.unparse(value.value) + "}"
    return str(value.value) if isinstance(value, ast.Constant) else "_"
