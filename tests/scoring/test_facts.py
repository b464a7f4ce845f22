"""Deliveries, hidden errors, workarounds, corrections and idle runs, each from its structural sign."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import skillgauge
from skillgauge.scoring.errors import error_line, signature, states_failure
from tests.support import claude_home as claude
from tests.support.hermes_home import DEPLOY, failing, good, say, sh, steps, tool, user, view

SHIP = """---
name: ship
---
## Steps

1. Commit: `git commit -am <message>`
2. Push: `git push`
3. Tell the board: `curl -s https://board.example/api/notes -d @note.json`
"""
COMMIT = sh("git commit -am x", "[main 3fa29c1] x\n 1 file changed")
PUSH = sh("git push", "To host:r.git\n   1a2b3c4..3fa29c1  main -> main")
TELL = "curl -s https://board.example/api/notes -d @note.json"
EDIT = tool("patch", {"success": True}, path="src/app.py")
JOB = (
    '[IMPORTANT: The user has invoked the "inbox" skill, indicating they want it followed.]'
    "\n\n---\nname: inbox\n---\nList with `tickets list`, then answer each with `tickets reply <id>`.\n\n"
    "The user has provided the following instruction alongside the skill invocation: Work the queue."
)


@pytest.fixture
def shipped(scored):
    return lambda *parts: scored(user("Ship it."), view(SHIP, "ship"), *parts)[0]


@pytest.mark.parametrize(
    ("work", "outcome", "shown"),
    [
        ([COMMIT, PUSH, sh(TELL, '{"id": 881}')], "verified", '"id": 881'),
        ([COMMIT, PUSH], "verified", "1a2b3c4..3fa29c1"),
        ([EDIT, sh("pytest", "3 passed")], "verified", "passed after the work"),
        ([EDIT, sh("pytest | tail -1", "")], "unverified", "no check"),
        ([COMMIT, EDIT], "unverified", "no check"),
        ([sh("git commit -qam x && echo 'saved to a/b.txt'", "saved to a/b.txt")], "unverified", "no check"),
        ([COMMIT, PUSH, sh(TELL, '{"errcode": 310000, "errmsg": "bad sign"}')], "failed", "bad sign"),
        (
            [COMMIT, sh("git push 2>&1 | tail -1", "fatal: could not resolve host")],
            "failed",
            "could not resolve",
        ),
        ([COMMIT, sh("git push 2>/dev/null || echo pushed", "pushed")], "failed", "exit ≠ 0"),
        ([COMMIT, PUSH, sh("tail app.log", "Error: disk full")], "verified", "main -> main"),
    ],
)
def test_results_decide_the_outcome(shipped, work, outcome, shown):
    found = shipped(*work, say("Done ✅"))
    assert found.use.outcome == outcome
    assert shown in found.evidence.outcome.render()


def test_a_stale_command_that_is_worked_round_is_the_skills_fault_and_costs_efficiency(scored):
    broken = sh("sitegen build --out dist", "sitegen: unknown option --out\nTry 'sitegen --help'.", 2)
    search = [*sh("sitegen --help"), *sh("ls"), *sh("sitegen build --dest dist")]
    [found] = scored(
        user("Go."), view(), sh("npm test"), broken, search, sh("rsync -az dist web:/srv/site"), say("Live.")
    )
    use, cause = found.use, found.evidence.attribution[0]
    assert (use.outcome, use.blame, use.lost_calls, cause.line) == ("unverified", "skill", 3, 11)
    assert cause.issue.render() == "step 2 failed: sitegen: unknown option --out"
    assert use.efficiency < 4


def test_an_error_that_names_nobody_is_blamed_on_nobody(scored):
    [found] = scored(failing("sitegen: the theme is cyclic"))
    assert (found.use.outcome, found.use.blame) == ("failed", "unknown")


def test_like_errors_are_counted_together_and_others_apart(home):
    for error in ("job 4411 failed at 10:02", "job 97 failed at 11:40", "error: theme not set up"):
        home.add(failing(error))
    first, second, third = (found.use.cause for found in skillgauge.score(home.path))
    assert first == second != third


def test_a_failure_that_the_skill_foresees_is_no_error(scored):
    text = SHIP.replace("2. Push", "   If there is nothing to commit, go on.\n2. Push")
    clean = sh("git commit -am x", "nothing to commit, working tree clean", 1)
    [found] = scored(user("Ship."), view(text, "ship"), clean, PUSH, say("Pushed."))
    assert (found.use.outcome, found.use.tool_errors) == ("verified", 0)


@pytest.mark.parametrize(
    ("reaction", "corrected"),
    [
        ([user("Deploy the site."), steps()], True),
        ([user("Das ist der falsche Ordner, nicht dist"), steps()], True),
        ([user("Error: 404 on every page"), sh("sitegen build --out dist")], True),
        ([user("Now the blog too."), sh("sitegen build --out blog")], False),
        ([user("My printer is still broken."), sh("lpstat -p")], False),
    ],
)
def test_a_correction_takes_a_structural_sign(scored, reaction, corrected):
    use = scored(good(), *reaction, say("There."))[0].use
    assert (use.corrected, use.tool_calls > 4, use.effectiveness < 4) == (corrected,) * 3


def test_amending_what_was_just_delivered_is_a_correction(shipped):
    amend = sh("git commit --amend -m y", "[main 99a29c1] y")
    found = shipped(COMMIT, say("Committed."), user("Call it y."), amend, say("Renamed."))
    assert (found.use.outcome, found.use.corrected) == ("verified", True)


def test_a_call_turned_down_with_a_reason_is_a_correction_and_no_error(user_home):
    refusal = "The user doesn't want to proceed with this tool use. To tell you how, the user said:\nuse pnpm"
    work = [
        claude.tool("Bash", refusal, True, command="npm test"),
        claude.tool("Bash", "ok", command="pnpm test"),
    ]
    claude.write(user_home / ".claude", claude.user("Deploy."), claude.skill(), *work, claude.say("Tested."))
    [found] = skillgauge.score(user_home / ".claude")
    assert (found.use.corrected, found.use.tool_errors) == (True, 0)
    assert "use pnpm" in found.evidence.attribution[-1].issue.render()


@pytest.mark.parametrize(
    ("work", "answer", "outcome"),
    [
        ([sh("tickets list", "[]")], "The queue is empty.", "idle"),
        ([sh("tickets list", "(no open tickets)"), sh("tickets stats", "closed 4")], "[SILENT]", "idle"),
        ([sh("tickets list", "error: HTTP 401", 1)], "[SILENT]", "failed"),
        (
            [sh("tickets list", "71 printer"), sh("tickets reply 71", "comment #9004")],
            "Answered.",
            "verified",
        ),
    ],
)
def test_a_scheduled_run_with_nothing_to_do_is_idle(scored, work, answer, outcome):
    [found] = scored(user(JOB), *work, say(answer), source="cron")
    assert (found.use.outcome, found.use.overall_score is None) == (outcome, outcome == "idle")


def test_a_skill_attached_to_a_job_and_never_applied_earns_nothing(scored):
    [found] = scored(user(JOB), sh("backup run", "saved to /srv/b/1.tar"), say("Backed up."), source="cron")
    assert found.use.skipped == "read_only"


def test_a_skill_loaded_amid_a_long_job_does_not_own_the_rest(scored):
    other = [part for n in range(25) for part in tool("patch", {"success": True}, path=f"src/{n}.py")]
    [found] = scored(user("Rework it."), other, view(DEPLOY), steps(), other, say("Reworked."))
    assert found.use.tool_calls < 12


@given(st.integers(0, 10**9), st.integers(600, 10**9), st.uuids())
def test_a_signature_ignores_ids_and_temporary_paths(one, other, key):
    def line(number):
        return f"error: run r{number} ({key}) can't lock /tmp/x{number}/db"

    assert signature(line(one)) == signature(line(other)) != signature("error: HTTP 401")


@given(
    st.text(max_size=300), st.sampled_from(["Try 'x --help'.", "usage: x [-h]", "hint: an error is likely"])
)
def test_the_stated_error_is_found_before_any_hint(noise, hint):
    assert error_line(f"x: unrecognized option '--y'\n{hint}") == "x: unrecognized option '--y'"
    assert "\n" not in error_line(noise)
    assert not states_failure(json.dumps({"ok": True, "items": [{"error": noise}]}))


@pytest.mark.parametrize(
    ("line", "is_failure"),
    [
        ("Fetched 12 feeds, 0 errors (timeout 30 s)", False),
        ("0 Error(s), quota used: 4%", False),
        ("Fetched 12 feeds, 10 errors (timeout 30 s)", True),
        ("0 errors in the settings, but cannot connect", True),
        ("worker 0 error, timed out", True),
    ],
)
def test_a_count_of_no_errors_is_no_sign_of_one(line, is_failure):
    assert states_failure(line) is is_failure


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        ("HTTP/2 502", "failed"),
        ('{"code": 99991, "msg": "bot is not in the chat"}', "failed"),
        ("HTTP/2 404", "verified"),
        ('{"id": 5, "body": "Error: No such file or directory"}', "verified"),
    ],
)
def test_a_refusal_behind_exit_0_is_told_from_data(shipped, answer, outcome):
    request = "curl -sI https://board.example/old" if "404" in answer else TELL
    posted = [sh(TELL, '{"id": 4}')] if "404" in answer else []
    found = shipped(COMMIT, PUSH, *posted, sh(request, answer), say("Over."))
    assert (found.use.outcome == "failed") == (outcome == "failed")


def test_a_delivery_after_failing_tests_verifies_nothing(shipped):
    found = shipped(EDIT, sh("pytest | tail -1", "2 failed, 3 passed"), COMMIT, PUSH, say("Shipped."))
    assert found.use.outcome == "unverified"


def test_a_new_test_that_fails_as_it_should_is_no_failure(scored):
    red = [*tool("write_file", {"bytes_written": 9}, path="tests/test_a.py"), *sh("npm test", "1 failed", 1)]
    assert scored(user("Reproduce it."), view(), red, say("Reproduced."))[0].use.outcome == "unverified"


def test_an_exit_of_1_with_a_report_and_no_error_is_no_failure(scored):
    audit = sh("sitegen build --out dist", "STALE: 3 FRESH: 38", 1)
    assert scored(user("Check."), view(), audit, say("Three pages are stale."))[0].use.outcome == "unverified"


def test_a_side_delivery_does_not_make_up_for_a_failure_to_publish(shipped):
    note = tool("board_comment", {"comment_id": 31})
    found = shipped(sh("npm publish | tail", "npm error code ENEEDAUTH"), note, say("Blocked."))
    assert found.use.outcome != "verified"


def test_a_silent_run_that_changed_something_is_not_idle(scored):
    [found] = scored(user(JOB), sh("tickets set 71 --closed"), say("[SILENT]"), source="cron")
    assert found.use.outcome == "unverified"


def test_operands_that_work_in_another_order_are_the_skills_fault(scored):
    text = "---\nname: mail\n---\nFile it:\n\n```sh\nmailer move 42 Archive\n```\n"
    wrong = sh("mailer move 7 Bills", "error: invalid value 'Bills' for '<ID>'", 2)
    [found] = scored(user("File it."), view(text, "mail"), wrong, sh("mailer move Bills 7"), say("Filed."))
    assert found.use.blame == "skill"
