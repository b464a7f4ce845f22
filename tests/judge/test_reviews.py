import msgspec
import pytest

from skillgauge.judge import DIMENSIONS, review_skill, review_use
from skillgauge.results import Evidence, Moment, Row
from skillgauge.wording import note

SKILL = """
# Tidy
-----BEGIN PRIVATE KEY-----
c2VjcmV0
-----END PRIVATE KEY-----
1. Delete **all** of the
   old logs.
2. 酌情处理其余文件。
"""


def verdict(*issues, scores=(5, 4, 3, 2, 1, 1)):
    ratings = {name: {"score": n, "reason": "why"} for name, n in zip(DIMENSIONS, scores, strict=False)}
    return {"overall": 5, "dimensions": ratings, "issues": issues}


def issue(evidence, severity="low", summary="vague"):
    return {"summary": summary, "severity": severity, "evidence": evidence, "suggestedFix": "say which"}


@pytest.mark.parametrize("text", [SKILL, "\ufeff" + SKILL.replace("\n", "\r\n")])
def test_scores_are_weighed_and_quotations_checked(judge, server, text):
    real = [issue("Delete all of the old logs"), issue("“酌情处理”", "high", "长" * 40)]
    server.script(verdict(*real, real[0], issue("Delete all of the new logs"), issue(""), issue("e")))
    review = review_skill(judge(), text, "zh").value
    assert (review.overall, review.dropped) == (3.15, 3)
    assert [(i.line, i.evidence, len(i.summary)) for i in review.issues] == [
        (8, "酌情处理", 30),
        (6, "Delete **all** of the old logs", 5),
    ]
    assert msgspec.to_builtins(review.issues[0])["suggestedFix"] == "say which"
    assert "Chinese" in server.requests[0]["system"] and "c2VjcmV0" not in str(server.requests)


@pytest.mark.parametrize("scores", [(5, 5, 5, 5, 5), (6, 5, 5, 5, 5, 5), (0, 5, 5, 5, 5, 5)])
def test_a_missing_or_impossible_rating_gives_no_score(judge, server, scores):
    server.script(*[verdict(scores=scores)] * 2)
    answer = review_skill(judge(), SKILL, "en")
    assert (answer.status, answer.value, answer.input_tokens) == ("failed", None, 2000)


def test_a_new_version_or_language_is_asked_anew(judge, server):
    server.script(*[verdict()] * 3)
    asked = [(SKILL, "en"), (SKILL, "zh"), (SKILL + "3. Report.", "en"), (SKILL, "en")]
    answers = [review_skill(judge(), *each) for each in asked]
    assert [(a.cached, a.value.overall) for a in answers] == [(False, 3.15)] * 3 + [(True, 3.15)]


def test_nothing_to_review(judge, server):
    assert review_skill(judge(), " \n", "en").status == "not_run"
    assert review_use(judge(), SKILL, Evidence(), "en").status == "not_run"
    assert server.requests == []


def test_only_open_steps_get_an_opinion(judge, server):
    rows = [Row(n, f"step {n}", mark, note("Safety")) for n, mark in enumerate("✅❔❔", 1)]
    calls = [Moment("terminal", f"rm {n}.log", "ok", None) for n in range(250)]
    evidence = Evidence("tidy up, token=abcd1234", "Done.", alignment=rows, timeline=calls)
    steps = [{"number": n, "done": "no", "reason": "no sign"} for n in (1, 2, 9)]
    server.script({"achieved": "unclear", "reason": "no check", "steps": steps})
    review = review_use(judge(), SKILL, evidence, "en").value
    assert (review.achieved, [(s.number, s.done) for s in review.steps]) == (
        "unclear",
        [(2, "no"), (3, "unclear")],
    )
    sent = str(server.requests)
    assert "rm 249.log" in sent and "50 calls left out" in sent and "abcd1234" not in sent
