"""Grades one run. What can't be graded is set apart with its reason, and never counts as failed."""

from msgspec import Struct

from skillgauge.judge import Answer, Judge
from skillgauge.judge.prompt import safe, write_in
from skillgauge.lab.benchmark.checks import as_text, parse_check
from skillgauge.lab.benchmark.evals import Eval
from skillgauge.lab.benchmark.results import Graded, Outcome, Ungraded
from skillgauge.lab.trial import Run
from skillgauge.wording import Lang, note

_ROOM = 120_000  # Characters, shared by a run's files.
_INSTRUCTIONS = (
    "Grade an agent's work against each numbered expectation. It passes only on evidence in the answer, the "
    "files made or the tools called: the agent's claim to have done something is no evidence that it did. "
    "Quote the evidence briefly. Where the material that would decide it is marked as cut or binary, set "
    "`passed` to null and say so. Give one verdict for each number. "
)


class Verdict(Struct):
    number: int
    passed: bool | None
    evidence: str


class Verdicts(Struct):
    verdicts: list[Verdict]


def grade(outcome: Outcome, case: Eval, judge: Judge | None, lang: Lang) -> Answer[Verdicts] | None:
    """Fills in `outcome`, and returns the judge's answer where there was prose to grade."""
    checks = {text: parse_check(text) for text in case.expectations}
    prose = [text for text, check in checks.items() if check is None]
    answer = _ask(judge, case, outcome.run, prose, lang) if prose else None
    verdicts = answer.value.verdicts if answer and answer.value else []
    for text, check in checks.items():
        if check:
            passed, evidence = check.apply(outcome.run)
            if passed is None:
                outcome.ungraded.append(Ungraded(safe(text), evidence.render(lang)))
            else:
                outcome.graded.append(Graded(safe(text), passed, evidence.render(lang)))
            continue
        given = [verdict for verdict in verdicts if verdict.number == prose.index(text) + 1]
        if len(given) != 1:
            reason = (answer.reason if answer else None) or note("the judge gave no single verdict on it")
            outcome.ungraded.append(Ungraded(safe(text), reason.render(lang)))
        elif given[0].passed is None:
            outcome.ungraded.append(Ungraded(safe(text), given[0].evidence))
        else:
            outcome.graded.append(Graded(safe(text), given[0].passed, given[0].evidence))
    return answer


def _ask(judge: Judge | None, case: Eval, run: Run, prose: list[str], lang: Lang) -> Answer[Verdicts]:
    """The judge is not told which configuration it is grading."""
    if judge is None:
        return Answer("not_run", note("an expectation in prose needs the judge, which is off"))
    data = {
        "task": case.prompt,
        "expected output": case.expected_output,
        "expectations": "\n".join(f"{number}. {text}" for number, text in enumerate(prose, start=1)),
        "answer": _cut(run.answer, _ROOM // 4),
        "tools called": ", ".join(f"{tool} × {count}" for tool, count in run.tool_calls.items()) or "unknown",
    }
    files = {f"file given: {name}": content for name, content in case.inputs.items()}
    files |= {f"file made: {name}": content for name, content in run.outputs.items()}
    room = _ROOM
    for position, (name, content) in enumerate(sorted(files.items(), key=lambda file: len(file[1]))):
        text = as_text(content)
        share = max(room, 0) // (len(files) - position)
        data[name] = f"[binary, {len(content)} bytes]" if text is None else _cut(text, share)
        room -= len(data[name])
    return judge.ask(_INSTRUCTIONS + write_in(lang), data, Verdicts)


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else safe(text[: limit + 600])[:limit] + "\n[cut]"
