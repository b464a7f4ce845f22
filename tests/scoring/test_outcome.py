import time

import pytest

import skillgauge
from skillgauge.settings import Scoring, Settings
from tests.support.hermes_home import DEPLOY, failing, good, say, sh, slash, steps, tool, user, view

SCRIPTED = (
    "---\nname: deploy-site\n---\n## Steps\n1. Run `python ${HERMES_SKILL_DIR}/scripts/pack.py <input>`.\n"
)
PACK = "python /home/u/.hermes/skills/deploy-site/scripts/pack.py site.toml"
BACKUP = "---\nname: dump\n---\n## Steps\n1. Run `pg_dump shop > shop.sql`\n2. Run `xz shop.sql`\n"


@pytest.mark.parametrize(
    ("reaction", "outcome"),
    [
        ("Thanks, that works.", "verified"),
        ("可以了，谢谢", "verified"),
        ("That didn't work, the page is blank.", "unverified"),
        ("不对，发布的是旧版本", "unverified"),
        ("Thanks, now the whole site is down", "unverified"),
        ("没错了，就是这样", "verified"),
        ("Thanks, but is it cached?", "unverified"),
        ("No worries. What is wrong with my laptop?", "unverified"),
        ("这个数字对不对", "unverified"),
    ],
)
def test_the_next_message_may_confirm_and_its_wording_never_fails_a_use(scored, reaction, outcome):
    assert scored(good(), user(reaction), say("I see."))[0].use.outcome == outcome


def test_claiming_success_is_no_evidence(scored):
    (measured,) = scored(user("Deploy."), view(), say("All done! The site was deployed successfully."))
    assert (measured.use.outcome, measured.use.blame) == ("failed", "model")


def test_a_retry_that_works_and_an_empty_grep_are_no_failure(scored):
    stumble = [*sh("grep -r TODO src", code=1), *sh("npm test", "ECONNRESET", 1)]
    (measured,) = scored(user("Deploy."), view(), stumble, steps(), say("Live."))
    assert (measured.use.outcome, measured.use.tool_errors, measured.use.overall_score) == (
        "unverified",
        1,
        4,
    )


def test_a_check_after_the_work_verifies(scored):
    text = DEPLOY.replace("\n## Rules", "4. Verify it: `smoke --url <url>`\n\n## Rules")
    (measured,) = scored(user("Deploy."), view(text), steps(), sh("smoke --url x"), say("Live."))
    assert measured.use.outcome == "verified"


@pytest.mark.parametrize(
    ("error", "target", "kind"),
    [
        ("bash: sitegen: command not found", "environment", "missing_program"),
        ("'sitegen' 不是内部或外部命令", "environment", "missing_program"),
        ("error: dist/index.html: Permission denied", "environment", "permission"),
        ("Error: HTTP 503 Service Unavailable", "environment", "service"),
        ("sitegen: error: unrecognized option --out", "skill", "wrong_command"),
        ("error: dist: No such file or directory", "model", "wrong_argument"),
    ],
)
def test_blame_for_a_failed_step(scored, error, target, kind):
    cause = scored(failing(error))[0].evidence.attribution[0]
    assert (cause.target, cause.kind, cause.step, cause.line) == (target, kind, 2, 11)
    assert error in cause.issue.render()


@pytest.mark.parametrize(
    ("output", "target", "kind"),
    [
        (
            "python: can't open file '/x/scripts/pack.py': [Errno 2] No such file or directory",
            "skill",
            "missing_file",
        ),
        ("Traceback (most recent call last):\nZeroDivisionError: division by zero", "skill", "broken_script"),
        (
            "Traceback (most recent call last):\nModuleNotFoundError: No module named 'lxml'",
            "skill",
            "prerequisite",
        ),
        (
            "Traceback (most recent call last):\nFileNotFoundError: No such file: 'site.toml'",
            "model",
            "wrong_argument",
        ),
    ],
)
def test_blame_for_a_skills_script(scored, output, target, kind):
    (measured,) = scored(user("Pack."), view(SCRIPTED), sh(PACK, output, 1), say("It failed."))
    assert (measured.evidence.attribution[0].target, measured.evidence.attribution[0].kind) == (target, kind)


@pytest.mark.parametrize(
    ("parts", "reason"),
    [
        ([user("部署网站，不需要评测"), view(), steps()], "opt_out"),
        ([user("Deploy it, and don't evaluate this."), view(), steps()], "opt_out"),
        ([user("What does the deploy-site skill do?"), view(), sh("ls")], "read_only"),
        (
            [user("Fix the skill."), view(), tool("skill_manage", {"success": True}, name="deploy-site")],
            "skill_edit",
        ),
        ([user("Go."), tool("skill_view", {"success": False, "error": "no"}, name="gone")], "not_found"),
        ([user("画一张"), view("---\nname: art\ndescription: 生成活动海报\n---\nDraw.", "art")], "creative"),
        (
            [user("Deploy."), view(), steps(), tool("skill_manage", {"success": True}, name="deploy-site")],
            None,
        ),
        ([slash("Don't evaluate the templates, only deploy."), steps()], None),
    ],
)
def test_skips(scored, parts, reason):
    (measured,) = scored(*parts, say("There."))
    assert measured.use.skipped == reason
    assert (measured.use.overall_score is None) == bool(reason)


def test_settings_override_what_is_creative(home):
    home.add(good())
    settings = Settings(scoring=Scoring(creative=("deploy-site",)))
    assert skillgauge.score(home.path, settings=settings)[0].use.skipped == "creative"


def test_a_task_spans_a_question_but_not_the_thinking_time_or_the_next_task(home):
    session = home.add(user("Deploy."), view(), sh("npm test"), say("To staging or production?"))
    rest = [
        *sh("sitegen build --out dist"),
        *sh("rsync -az dist web:/srv/site"),
        *say("Live. Anything else?"),
    ]
    home.add(user("production"), rest, session=session)
    home.add(user("Clear my downloads"), sh("rm -r Downloads/old"), say("Cleared."), session=session)
    (measured,) = skillgauge.score(home.path)
    use = measured.use
    assert (use.outcome, use.steps_done, use.tool_calls) == ("unverified", 3, 4)
    assert (use.duration_ms, use.loading_ms, use.model_ms, use.tools_ms) == (10_000, 2000, 5000, 3000)


def test_an_unanswered_question_is_no_failure(scored):
    (measured,) = scored(user("Deploy."), view(), sh("npm test"), say("Which folder should I build into?"))
    assert (measured.use.outcome, measured.use.overall_score) == ("unknown", None)


def test_skills_loaded_together_get_their_own_calls_and_share_the_cost(scored):
    dump = [*sh("pg_dump shop > shop.sql"), *sh("xz shop.sql", "xz: No space left on device", 1)]
    site, backup = scored(user("Both."), view(), view(BACKUP, "dump"), steps(), dump, say("Partly done."))
    assert (site.use.outcome, site.use.tool_calls) == ("unverified", 4)
    assert (backup.use.outcome, backup.use.tool_calls) == ("failed", 3)
    assert 87_900 < site.use.total_tokens + backup.use.total_tokens <= 88_000


def test_a_running_turn_waits_and_a_silent_one_is_no_failure(home):
    home.add(user("Deploy."), view(), sh("npm test"), at=time.time() - 60)
    assert skillgauge.score(home.path) == []
    home.add(user("Deploy."), view(), sh("npm test"), at=time.time() - 3600)
    assert [(m.use.outcome, m.use.blame) for m in skillgauge.score(home.path)] == [("unknown", None)]
