import time

from skillgauge.lab.checkup.results import Attempt, CaseResult, Checkup, Trace
from skillgauge.reports.record import record
from skillgauge.results import Evidence, Use
from skillgauge.wording import Note
from store.checkups import past_checkups, save_checkup
from store.database import Store
from store.evaluations import JudgeCache, evaluation_scores
from tests.support.hermes_home import DEPLOY, failing, good, user


def test_forget_leaves_no_trace_and_an_import_does_not_bring_it_back(cli, home, data_folder, tmp_path):
    other = home.add(good())
    private = home.add(failing("sitegen: error: zebrafish", text=DEPLOY + "\nA walrus remark.\n"))
    cli("evaluate", "deploy-site", "--no-judge")
    cli("export", tmp_path / "out")
    database = data_folder / "skillgauge.db"
    assert "nothing was forgotten" in cli("forget", private, "typo", exits=(2,)).stderr
    assert all(word in database.read_bytes() for word in (b"zebrafish", b"walrus"))
    done = cli.json("forget", private)
    assert (done["sessions"], done["uses"], done["evaluations"], done["skill_texts"]) == ([private], 1, 1, 1)
    assert cli.json("import", tmp_path / "out")["forgotten"] == 2
    assert not any(word in database.read_bytes() for word in (b"zebrafish", b"walrus"))
    assert [use["session_id"] for use in cli.json("uses")["uses"]] == [other]
    assert "0 use(s)" in cli("forget", private).stdout


def test_later_uses_are_graded_without_the_forgotten(cli, home):
    sessions = [home.add(good()) for _ in range(12)]
    cli("scan")
    assert not cli.json("uses")["uses"][-1]["provisional"]
    cli("forget", *sessions[:-1])
    assert [use["provisional"] for use in cli.json("uses")["uses"]] == [True]


def test_prune_keeps_scores_and_recent_evidence(cli, home, data_folder):
    session = home.add(failing())
    home.add(failing(), at=time.time() - 86_400)
    cli("scan")
    with Store(data_folder) as store:
        store.run("INSERT INTO reported_turns VALUES ('h', ?, 1, '{}')", session)
    old, recent = cli.json("uses")["uses"]
    done = cli.json("prune", "--older-than", 7)
    assert (done["uses"], done["reported_turns"]) == (1, 1)
    pruned, kept = cli.json("uses")["uses"]
    assert kept == recent
    assert (pruned["overall_score"], pruned["request"], pruned["trace_alignment"]) == (
        old["overall_score"],
        None,
        [],
    )
    assert "evidence was pruned" in cli("show", old["id"]).stdout
    assert cli.json("prune", "--older-than", 20)["uses"] == 0
    with Store(data_folder) as store:
        assert store.get("pruned_before") > time.time() - 8 * 86_400


def traces(folder, *words):
    return [word for word in words for file in folder.iterdir() if word.encode() in file.read_bytes()]


def test_forget_reaches_a_database_that_was_set_aside_or_restored(cli, home, data_folder):
    private = home.add(failing("sitegen: error: zebrafish"))
    cli("scan")
    cli("rebuild")
    backup = (data_folder / "skillgauge.db").read_bytes()
    assert "Deleted" in cli("forget", private).stdout
    assert not traces(data_folder, "zebrafish")
    (data_folder / "skillgauge.db").write_bytes(backup)
    cli("scan")
    assert not traces(data_folder, "zebrafish")


def test_prune_leaves_no_quote_of_an_old_use_anywhere(cli, home, data_folder):
    for _ in range(9):
        home.add(good())
    for _ in range(4):
        home.add(
            user("Deploy the walrus site."), failing("sitegen: error: zebrafish", DEPLOY + "Be brief.\n")[1:]
        )
    home.add(user("Deploy the otter site."), good()[1:], at=time.time() - 86_400)
    cli("evaluate", "deploy-site", "--no-judge")
    cli("rebuild")
    said = Attempt(False, False, answer="zebrafish", trace=Trace("model", Note("zebrafish")))
    checkup = Checkup(
        "x", "hermes", "", None, 1, "", None, {}, [], [CaseResult("a", "", "", True, [said])], False, None
    )
    with Store(data_folder) as store:
        JudgeCache(store).put("key", "zebrafish")
        save_checkup(store, checkup)
        for table in ("alerts", "evaluations"):
            assert "zebrafish" in store.value(f"SELECT json FROM {table}")
        scores = evaluation_scores(store, "deploy-site")
    cli("prune", "--older-than", 7)
    assert not traces(data_folder, "zebrafish", "walrus")
    cli("rebuild")
    assert not traces(data_folder, "zebrafish", "walrus")
    assert "got worse" in cli("alerts").stdout
    with Store(data_folder) as store:
        assert "otter" in store.value("SELECT json FROM evaluations")
        assert evaluation_scores(store, "deploy-site") == scores
        assert past_checkups(store, Checkup)[0].cases[0].verdicts() == [False]


def test_the_owners_mark_opens_the_evidence():
    use = Use(
        id="a", agent="hermes", session_id="s", started_at=1, skill_name="x", outcome="failed", marked="wrong"
    )
    shown = record(use, Evidence(pruned=True), None)
    assert shown["marked"] == "wrong"
    assert shown["dimensions"]["effectiveness"]["evidence"][0] == "the owner marked this use as wrong"
