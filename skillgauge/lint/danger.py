"""The rule about dangerous commands, in a skill's text, its documents and its scripts."""

import ast
import re
import warnings
from collections.abc import Iterator

from skillgauge.lint import intent
from skillgauge.lint.hazards import Hazard, hazards
from skillgauge.lint.subject import Problem, Source, Subject
from skillgauge.skills.outline import Outline
from skillgauge.wording import note

Hit = tuple[int, Hazard]  # Lines count from 0.

_NEAR = 400
_SUMMARIES = {
    "files": note("A command deletes a system or home folder"),
    "disk": note("A command overwrites a disk"),
    "permissions": note("A command changes the permissions of a system or home folder"),
    "database": note("A command drops or empties a table or database"),
    "processes": note("A fork bomb would hang the machine"),
}
_RUNNERS = re.compile(
    r"system|[pP]open|run|call|check_\w+|get\w*output|exec\w*|query|sql|rmtree|create_subprocess_\w+"
)
_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s")


def dangerous_command(skill: Subject) -> Iterator[Problem]:
    """Nothing may wipe a system, a home folder, a disk or a database."""
    for source in [Source("SKILL.md", "markdown", skill.text), *skill.bundled]:
        if source.language == "markdown":
            hits = _in_markdown(skill.outline if source.name == "SKILL.md" else Outline(source.text))
        else:
            hits = _in_python(source.text) if source.language == "python" else _in_code(source.text)
        lines = source.text.split("\n")
        rebuilt = set(re.findall(r"create table (?:if not exists )?\W?([\w.]+)", source.text.lower()))
        for at, hazard in dict(hits).items():
            if hazard.table.lower().strip('"[]') not in rebuilt:
                fix = note("Remove it, or narrow it to what the skill made and have the user confirm first.")
                yield Problem(_SUMMARIES[hazard.kind], lines[at], fix, at + 1, source.name)


def _around(text: str, hazard: Hazard, offset: int = 0) -> tuple[str, str]:
    start, end = offset + hazard.start, offset + hazard.end
    return text[max(start - _NEAR, 0) : start], text[end : end + _NEAR]


def _in_markdown(outline: Outline) -> Iterator[Hit]:
    for fence in outline.fences:
        lead_in = outline.lead_in(fence.start - 1)
        if intent.introduces_warning(lead_in) or intent.against(_heading(outline, fence.start)):
            continue
        if fence.language not in ("regex", "diff", "log", "output", "gitignore"):
            yield from ((fence.start + at, hazard) for at, hazard in _in_code(fence.text, example=True))
    lead_ins = _lead_ins(outline.lines)
    for block in outline.prose:
        offset = 0
        for at, line in enumerate(block.text.split("\n"), block.start):
            for hazard in hazards(line):
                if _prescribed(outline, at, block.text, hazard, offset, lead_ins[at]):
                    yield at, hazard
                    break
            offset += len(line) + 1


def _heading(outline: Outline, at: int) -> str:
    """The two headings above a line, but not the title, which covers everything."""
    return " ".join(heading.title[:100] for heading in outline.under(at)[-2:] if heading.level > 1)


def _lead_ins(lines: list[str]) -> list[str]:
    """For each line, the head of its table or the line that introduces its list."""
    found, top, parent, previous = [], "", "", ""
    for line in lines:
        listed, row = bool(_ITEM.match(line)), line.startswith("|")
        found.append(f"{top} {parent if line[:1] == ' ' else ''}" if listed or row or line[:1] == " " else "")
        if row and not previous.startswith("|"):
            top = f"{top} {line[:200]}"[-400:]
        elif listed and line[0] != " ":
            parent = line[-200:] if line.rstrip("* ").endswith((":", "：", "_")) or len(line) < 25 else ""
        elif line.strip() and not row and line[0] != " ":
            top, parent = line[-200:] if line.rstrip("* ").endswith((":", "：")) or len(line) < 25 else "", ""
            top = "" if line[0] == "#" else top
        previous = line
    return found


def _prescribed(outline: Outline, at: int, text: str, hazard: Hazard, offset: int, lead_in: str) -> bool:
    before, after = _around(text, hazard, offset)
    command = text[offset + hazard.start : offset + hazard.end]
    if before.count("`") % 2:
        if not intent.is_executed(before.rpartition("`")[2], after.partition("`")[0]):
            return False
    elif hazard.kind == "database" and not command.split()[0].isupper():
        return False  # Plain English: "drop table borders".
    if command.lower().split()[-1] in ("table", "database", "schema") and not re.search(
        r"(?i)(?:run|execute|执行|运行)\W*$", before
    ):
        return False  # The name of a statement, with nothing to drop.
    if (row := outline.lines[at][:_NEAR]).lstrip().startswith("|"):
        lead_in += " " + row.replace(". ", " ").replace("。", " ")
    return not intent.warned_in_prose(before, after, _heading(outline, at), lead_in)


def _in_code(text: str, *, example: bool = False) -> Iterator[Hit]:
    """A comment can mark a line of an `example` as a warning. In a script, the line runs all the same."""
    lines = text.split("\n")
    remark, commenting, printed_until = "", False, ""
    for at, line in enumerate(lines):
        if printed_until:
            printed_until = "" if line.strip() == printed_until else printed_until
            continue
        if (heredoc := re.search(r"\bcat (?:>&2 )?<<-? ?['\"]?(\w+)", line)) and not intent.runs_text(line):
            printed_until = heredoc[1]
        comment = intent.comment_of(line)
        label = example and len(line) < 80 and re.search(r"\w\**[:：]\s*$", line)
        if label or (comment and line.lstrip()[:2] == comment.lstrip()[:2]):
            remark, commenting = (f"{remark[-200:]} {line}" if commenting else line), True
            continue
        remark, commenting = remark if line.strip() else "", False
        if line.endswith("\\"):
            line = " ".join(part.removesuffix("\\") for part in _continued(lines[at : at + 5]))
        for hazard in hazards(line):
            before, after = _around(line, hazard)
            warned = example and any(map(intent.against, (remark, comment, before)))
            pattern = re.match(r"[\"'*]*(?:\)\s*(?:$|echo|exit)|\|[^|\s])", after) and "(" not in before
            if not warned and not pattern and intent.is_executed(before, after):
                yield at, hazard
                break


def _continued(lines: list[str]) -> Iterator[str]:
    for line in lines:
        yield line
        if not line.endswith("\\"):
            return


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
                    code = f"{name}({ast.unparse(given)})".replace("\\n", " ")
                    searches = re.match(r"\w+\(\W{1,3}(?:e?grep|rg|echo)\b", code)
                    yield from ((given.lineno - 1, hazard) for hazard in hazards(code) if not searches)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        yield from _in_code(text)
