import pytest

from tests.support.hermes_home import DEPLOY, say, sh, steps, tool, user, view

TEST, BUILD, UPLOAD = "npm test", "sitegen build --out dist", "rsync -az dist web:/srv/site"
NOTES = """---
name: deploy-site
---
## 步骤
1. 查看模板：`cat docs/template.md`
2. 写入日期：`echo <日期> > STAMP`
3. 和用户确认措辞。
4. 如果有附件，运行 `zip -r out.zip files`
"""


@pytest.fixture
def marks(scored):
    def run(*calls, text=DEPLOY, request="Deploy the site."):
        parts = [sh(call) if isinstance(call, str) else call for call in calls]
        (measured,) = scored(user(request), view(text), *parts, say("That is all."))
        run.use, run.evidence = measured.use, measured.evidence
        return " ".join(row.status for row in measured.evidence.alignment)

    return run


@pytest.mark.parametrize(
    "calls",
    [
        [TEST, BUILD, UPLOAD],
        [f"cd site && {TEST} && {BUILD} && {UPLOAD}"],
        [
            "npm run test 2>&1 | tail -5",
            "CI=1 ./bin/sitegen build --out=public",
            "sudo rsync -za public/ web:/srv/site/",
        ],
        [f"bash -lc '{TEST}'", r"C:\tools\sitegen.exe build --out D:\site\out", UPLOAD],
        ["ls -la", "git status", TEST, "cat package.json", "sitegen --help", BUILD, "mkdir -p logs", UPLOAD],
        [TEST, BUILD, UPLOAD, TEST],
        ["npx vitest run", BUILD, UPLOAD],
        [TEST, BUILD, UPLOAD, "tracker note done", "rm -rf /tmp/site"],
    ],
)
def test_commands_match_by_meaning_and_looking_around_is_free(marks, calls):
    assert marks(*calls) == "✅ ✅ ✅"
    assert marks.use.deviated is False


@pytest.mark.parametrize(
    ("calls", "expected", "kind"),
    [
        ([BUILD, UPLOAD], "⭕ ✅ ✅", "skipped"),
        ([BUILD, UPLOAD, TEST], "⚠️ ✅ ✅", "late"),
        ([TEST, BUILD, UPLOAD, "rsync --delete -az dist web:/srv"], "✅ ✅ ✅ ❌", "forbidden"),
        ([TEST, "echo sitegen build", "sitegen clean", UPLOAD], "✅ ⭕ ✅ ❌", "skipped"),
    ],
)
def test_departures_are_marked_and_blamed_on_the_model(marks, calls, expected, kind):
    assert marks(*calls) == expected
    assert (marks.evidence.attribution[0].target, marks.evidence.attribution[0].kind) == ("model", kind)
    assert marks.use.outcome in ("verified", "unverified")
    assert marks.use.overall_score < (3.9 if marks.use.outcome == "verified" else 3.6)


def test_the_failing_part_of_a_chain_is_found_and_the_rest_never_ran(marks):
    assert marks(sh(f"{TEST} && {BUILD} && {UPLOAD}", "sitegen: bad theme", 1)) == "✅ ⚠️ ⭕"
    assert (marks.use.outcome, marks.use.departures) == ("failed", 0)


def test_a_pipe_does_not_hide_a_crash(marks):
    crash = "Traceback (most recent call last):\nKeyError: 'title'"
    assert marks(TEST, sh(f"{BUILD} 2>&1 | tail", crash)) == "✅ ⚠️ ⭕"


def test_file_tools_stand_in_and_steps_without_a_trace_are_unknown(marks):
    read = tool("read_file", {"content": "x"}, path="/work/docs/template.md")
    write = tool("write_file", {"bytes_written": 9}, path="STAMP", content="today")
    assert marks(read, write, text=NOTES) == "✅ ✅ ❔ ❔"


def test_a_step_that_the_user_waived_is_nobodys_fault(marks):
    assert marks(BUILD, UPLOAD, request="Deploy, and skip the tests.") == "⭕ ✅ ✅"
    assert marks.evidence.attribution == []


def test_work_delegated_out_of_sight_is_unknown_not_skipped(marks):
    assert marks(TEST, tool("delegate_task", {"results": []}, goal="Build and upload")) == "✅ ❔ ❔"


def test_a_step_done_just_before_the_load_counts(scored):
    (measured,) = scored(user("Deploy."), sh(TEST), view(), sh(BUILD), sh(UPLOAD), say("Live."))
    assert [row.status for row in measured.evidence.alignment] == ["✅"] * 3


def test_use_a_not_b(marks):
    text = "---\nname: deploy-site\n---\nFetch pages with `wget`, not `curl`.\n"
    assert marks(sh("curl https://x.example", "curl: (22) 500", 22), text=text) == "❌"
    assert (marks.use.outcome, marks.use.blame) == ("failed", "model")


def test_each_mark_names_its_call(marks):
    marks(steps())
    assert [row.call for row in marks.evidence.alignment] == [
        TEST,
        "sitegen build --out …",
        "rsync -az … web:/srv/site",
    ]
