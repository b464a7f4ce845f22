import time

from skillgauge.reports.record import record
from skillgauge.results import Evidence, Use
from store.database import Store
from tests.support.hermes_home import DEPLOY, failing, good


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


def test_the_owners_mark_opens_the_evidence():
    use = Use(
        id="a", agent="hermes", session_id="s", started_at=1, skill_name="x", outcome="failed", marked="wrong"
    )
    shown = record(use, Evidence(pruned=True), None)
    assert shown["marked"] == "wrong"
    assert shown["dimensions"]["effectiveness"]["evidence"][0] == "the owner marked this use as wrong"
