"""Each kind of finding, from a history that shows it to the moment when it closes."""

import time

import pytest

from tests.support.hermes_home import DEPLOY, failing, good, say, sh, steps, tool, user, view

HOUR = 3600
STALE = DEPLOY.replace("sitegen build --out <folder>", "/opt/old/make.sh <folder>")


@pytest.fixture
def found(cli):
    def scan_and_list(kind=None):
        cli("scan")
        return [one for one in cli.json("findings")["findings"] if kind in (None, one["kind"])]

    return scan_and_list


def worked_round(folder="dist"):
    gone = sh(f"/opt/old/make.sh {folder}", "bash: /opt/old/make.sh: No such file or directory", 127)
    other = sh(f"python tools/site.py {folder}", f"wrote {folder}/index.html")
    upload = sh(f"rsync -az {folder} web:/srv/site")
    return [
        *user("Deploy."),
        *view(STALE),
        *sh("npm test"),
        *gone,
        *sh("ls /opt"),
        *other,
        *upload,
        *say("Live."),
    ]


def job(*names, missing=()):
    loads = "".join(
        f'[IMPORTANT: The user has invoked the "{name}" skill, indicating they want it followed.]\n\n'
        f"---\nname: {name}\n---\nWrite warmly, and sign with the shop's name.\n\n"
        for name in names
    )
    skipped = "".join(
        f"[IMPORTANT: The following skill(s) could not be found and were skipped: {m}. Go on.]\n\n"
        for m in missing
    )
    request = "The user has provided the following instruction alongside the skill invocation: Check."
    return user(skipped + loads + request)


def add_runs(home, parts, count, start):
    for n in range(count):
        at = start + n * HOUR
        key = f"cron_a1b2c3d4e5f6_{time.strftime('%Y%m%d_%H%M%S', time.gmtime(at))}"
        home.add(*parts(), source="cron", at=at, session=key)


def test_a_healthy_history_needs_no_attention(cli, home, found):
    for _ in range(6):
        home.add(good())
    home.add(failing())
    assert found() == []
    assert "Nothing needs your attention" in cli("findings").stdout


def test_a_stale_command_gets_a_patch_and_closes_when_the_text_is_mended(cli, home, found):
    folder = home.install(STALE)
    home.add(worked_round())
    assert found() == []
    home.add(worked_round("public"))
    [one] = found()
    assert (one["kind"], one["state"], one["blame"], one["uses"], one["of"]) == (
        "broken_step",
        "open",
        "skill",
        2,
        2,
    )
    assert one["cost"]["calls"] == 4
    assert (
        "-2. Build it: `/opt/old/make.sh <folder>`\n+2. Build it: `python tools/site.py <folder>`"
        in one["patch"]
    )
    assert "No such file" in one["evidence"][0]["quote"]
    assert one["evidence"][0]["use"] in cli("findings", one["id"][:4]).stdout
    (folder / "SKILL.md").write_text(DEPLOY)
    assert [(later["id"], later["state"]) for later in found()] == [(one["id"], "fixed")]


def test_a_patch_never_holds_a_literal_of_the_transcript(home, found):
    for _ in range(2):
        rows = worked_round()
        for call in (call for row in rows for call in row.get("tool_calls", ())):
            call["function"]["arguments"] = call["function"]["arguments"].replace(
                "site.py", "site.py plum4tree"
            )
        home.add(rows)
    [one] = found()
    assert one["patch"] is None


def test_a_missing_key_is_named_and_closes_once_later_uses_are_clean(home, found):
    text = DEPLOY.replace(
        "rsync -az <folder> web:/srv/site", 'curl https://web.example/up -H "X: $WEB_TOKEN"'
    )
    upload = 'curl https://web.example/up -H "X: $WEB_TOKEN"'
    for _ in range(3):
        home.add(user("Deploy."), view(text), sh(upload, '{"status": 401}'), say("Hm."))
    [one] = found()
    assert (one["kind"], one["blame"], one["state"]) == ("prerequisite", "environment", "open")
    assert "WEB_TOKEN" in one["action"]
    for _ in range(4):
        home.add(user("Deploy."), view(text), sh(upload, '{"id": 7}'), say("Live."))
    assert [later["state"] for later in found()] == ["fixed"]


def test_a_rule_that_keeps_being_broken(home, found):
    for _ in range(2):
        home.add(user("Deploy."), view(), steps(), sh("rsync --delete a web:/b"), say("Live."))
    assert [(one["kind"], one["blame"]) for one in found()] == [("unfollowed", "model")]


def test_a_step_left_out_is_a_habit_only_beyond_one_conversation(home, found):
    untested = [*user("Deploy the site."), *view(), *steps()[2:], *say("The site is live.")]
    session = home.add(untested)
    for _ in range(3):
        home.add(untested, session=session, at=home.clock + HOUR)
    assert found() == []
    home.add(untested)
    [one] = found()
    assert (one["kind"], one["uses"]) == ("unfollowed", 5) and "leaves out" in one["title"]


def test_corrections_stand_side_by_side(home, found):
    for words in ("Wrong folder, use public", "不对，应该是 public"):
        home.add(good(), user(words), sh("sitegen build --out public"), say("Built."))
    [one] = found()
    assert [quote["quote"] for quote in one["evidence"]] == [
        "不对，应该是 public",
        "Wrong folder, use public",
    ]


def test_a_regression_is_open_until_its_edit_is_undone(home, found):
    edited = DEPLOY.replace("Build it", "Build the new theme")
    for _ in range(15):
        home.add(good())
    for _ in range(4):
        home.add(failing("sitegen: the theme is cyclic", edited))
    assert [(one["kind"], one["state"], one["uses"]) for one in found()] == [("regression", "open", 4)]
    home.add(good())
    assert [one["state"] for one in found("regression")] == ["fixed"]


def test_a_real_credential_is_found_in_an_unused_skill_and_an_example_is_not(cli, home, found):
    home.install(DEPLOY + "\nLog in with `--password Tr0ub4dor-horse`.\n")
    home.install("---\nname: db\n---\nRun with `POSTGRES_PASSWORD=secret` or `API_KEY=your-key-123`.\n", "db")
    home.add(user("Hi."), say("Hello."))
    [one] = found("secret")
    assert one["skills"] == ["deploy-site"]
    assert "Tr0ub4dor" not in cli("findings", one["id"]).stdout


def test_an_idle_job_with_an_unused_and_a_missing_skill(home, found):
    start = time.time() - 40 * HOUR
    add_runs(
        home, lambda: [job("voice", missing=["ledger"]), sh("tickets list", "[]"), say("Quiet.")], 12, start
    )
    states = {(one["kind"], *one["skills"]): (one["state"], one["uses"]) for one in found()}
    assert states == dict.fromkeys(
        [("idle_job", "voice"), ("unapplied", "voice"), ("missing_skill", "ledger")], ("open", 12)
    )
    add_runs(home, lambda: [job("voice"), sh("tickets list", "[]"), say("Quiet.")], 4, start + 12 * HOUR)
    assert [one["state"] for one in found("missing_skill")] == ["fixed"]


def test_a_skill_that_the_agent_keeps_asking_for(home, found):
    for _ in range(3):
        home.add(
            user("Go."), tool("skill_view", {"success": False, "error": "not found"}, name="gone"), say("No.")
        )
    assert [(one["kind"], one["skills"]) for one in found()] == [("missing_skill", ["gone"])]


def test_dismissing_outlasts_new_uses_and_can_be_undone(cli, home, found):
    home.add(worked_round())
    home.add(worked_round())
    [one] = found()
    cli("dismiss", one["id"])
    home.add(worked_round())
    assert [(later["state"], later["uses"]) for later in found()] == [("dismissed", 3)]
    cli("dismiss", one["id"], "--undo")
    assert [later["state"] for later in found()] == ["open"]


@pytest.mark.parametrize("removal", ["forget", "prune"])
def test_what_is_removed_is_no_longer_quoted(cli, home, data_folder, found, removal):
    sessions = [
        home.add(good(), user("Wrong folder, marzipan"), sh("sitegen build --out x"), say("Ok."))
        for _ in "ab"
    ]
    assert found("corrected")
    cli(*(("forget", *sessions) if removal == "forget" else ("prune", "--older-than", 1)))
    assert b"marzipan" not in (data_folder / "skillgauge.db").read_bytes()
