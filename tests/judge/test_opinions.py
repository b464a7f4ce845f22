import json

import pytest

from skillgauge.judge import DIMENSIONS
from skillgauge.judge.tool_results import tool_results
from skillgauge.scoring.measure import measure
from skillgauge.settings import Settings
from skillgauge.sources import conversations, open_path
from tests.support.hermes_home import failing, say, sh, user, view

TALLY = "---\nname: tally\ndescription: Adds up invoices.\n---\n\n1. Run `tally --all`.\n2. Give the total.\n"
REASON = "The total was left out of it."


def doubtful(output="3 of 9 invoices read"):
    return [
        *user("Add up the invoices."),
        *view(TALLY, "tally"),
        *sh("tally --all", output),
        *say("It is 12."),
    ]


@pytest.fixture
def review(cli, server, data_folder):
    """Has the judge say that of the only use, and returns the use's id."""
    data_folder.mkdir()
    (data_folder / "config.toml").write_text(f'[judge]\nmodel = "own"\nbase_url = "{server.url}"\n')
    rating = {"reason": "Fair.", "score": 4}
    skill = {"dimensions": dict.fromkeys(DIMENSIONS, rating), "issues": []}

    def ask(achieved="no", *options):
        def reply(request):
            return {"achieved": achieved, "reason": REASON} if "achieved" in request["system"] else skill

        server._replies.clear()
        server.script(reply, reply)
        cli("scan")
        [use] = cli.json("uses")["uses"]
        cli("evaluate", "--use", use["id"], "--review", *options)
        return use["id"]

    return ask


def stored(data_folder):
    return (data_folder / "skillgauge.db").read_bytes()


def test_the_judge_sees_both_ends_of_a_result_without_its_secrets(home, review, server, data_folder):
    key = "ghp_" + "a1B2c3D4e5" * 4
    lines = [
        "opened ledger-of-may",
        "password: tr0ub4dor-horse",
        *["a row"] * 2000,
        key,
        "as tr0ub4dor-horse",
    ]
    home.add(doubtful("\n".join([*lines, "3 of 9 invoices read"])))
    review()
    sent = json.dumps(server.requests[-1])
    assert "opened ledger-of-may" in sent and "3 of 9 invoices read" in sent
    assert "tr0ub4dor" not in sent and key[:12] not in sent and len(sent) < 8000
    assert b"3 of 9 invoices read" not in stored(data_folder)


def test_each_use_of_a_session_gets_its_own_results(home):
    home.add(doubtful("the first"), user("Tell me a joke."), say("No."), doubtful("the second"))
    found = [tool_results(one.use, one.evidence) for one in scored(home.path)]
    assert [results[-1] for results in found] == ["the first", "the second"]


def test_results_are_found_for_the_uses_of_recorded_homes(shared):
    uses = [one for one in scored(shared / "transcripts") if one.evidence.timeline]
    found = [tool_results(one.use, one.evidence) for one in uses]
    assert {one.use.agent for one in uses} >= {"claude-code", "codex"}
    assert None not in found and any(map(any, found))


def scored(path):
    """As the worker leaves them, with the home that each was read in."""
    found = []
    for source in open_path(path):
        for session in conversations(source):
            for one in measure(session, Settings(), idle=1e9).uses:
                one.use.home = str(source.path)
                found.append(one)
    return found


def test_an_opinion_is_shown_and_changes_no_score(home, review, cli):
    home.add(doubtful())
    cli("scan")
    before = cli.json("uses")["uses"]
    use = review()
    assert before[0]["outcome"] == "unverified" and cli.json("uses")["uses"] == before
    opinion = cli.json("show", use)["opinion"]
    assert (opinion["achieved"], opinion["model"], opinion["saw_results"]) == ("no", "own", True)
    assert f"(own): the job was not done. {REASON}" in cli("show", use).stdout
    assert "任务未完成" in cli("show", use, "--lang", "zh").stdout


def test_none_is_kept_where_the_facts_decide(home, review, cli, server):
    home.add(failing())
    assert cli.json("show", review("yes"))["opinion"] is None
    assert len(server.requests) == 2


def test_without_the_transcript_the_judge_sees_less_and_says_so(home, review, cli):
    home.add(doubtful())
    cli("scan")
    home.database.unlink()
    assert "could not see the tools' results" in cli("show", review()).stdout


def test_an_opinion_from_less_does_not_replace_one_from_more(home, review, cli):
    home.add(doubtful())
    review("no")
    home.database.unlink()
    assert cli.json("show", review("yes"))["opinion"]["achieved"] == "no"


def test_an_opinion_lapses_when_the_use_goes_on(home, review, cli):
    session = home.add(doubtful())
    use = review()
    home.add(sh("tally --all --rest", "9 of 9 invoices read"), say("It is 40."), session=session)
    cli("scan")
    shown = cli.json("show", use)
    assert (shown["answer"], shown["opinion"]) == ("It is 40.", None)


@pytest.mark.parametrize("command", ["forget", "prune"])
def test_an_opinion_is_removed_with_the_evidence(home, review, cli, data_folder, command):
    session = home.add(doubtful())
    review()
    assert REASON.encode() in stored(data_folder)
    cli(*(("forget", session) if command == "forget" else ("prune", "--older-than", "1")))
    assert REASON.encode() not in stored(data_folder)


def let_count(data_folder, *, is_on=True):
    file = data_folder / "config.toml"
    file.write_text(
        file.read_text().replace("opinions_count = true\n", "") + "opinions_count = true\n" * is_on
    )


@pytest.mark.parametrize(
    ("said", "outcome"), [("yes", "verified"), ("no", "failed"), ("unclear", "unverified")]
)
def test_an_opinion_counts_for_as_long_as_it_is_let(home, review, cli, data_folder, said, outcome):
    home.add(doubtful())
    cli("scan")
    before = cli.json("uses")["uses"]
    let_count(data_folder)
    shown = cli.json("show", review(said))
    assert (shown["outcome"], shown["marked"]) == (outcome, None)
    assert (shown["overall_score"] != before[0]["overall_score"]) == (said != "unclear")
    assert ("the judge found" in shown["dimensions"]["effectiveness"]["details"]) == (said != "unclear")
    let_count(data_folder, is_on=False)
    cli("scan")
    assert cli.json("uses")["uses"] == before


def test_a_persons_mark_wins_and_the_opinion_returns_without_it(home, review, cli, data_folder):
    home.add(doubtful())
    use = review("no")
    cli("mark", use, "right")
    let_count(data_folder)
    cli("scan")
    assert cli.json("show", use)["outcome"] == "verified"
    assert cli.json("mark", use, "clear")["outcome"] == "failed"


def test_a_counted_opinion_outlasts_scoring_again_but_not_a_prune(home, review, cli, data_folder):
    session = home.add(doubtful())
    let_count(data_folder)
    use = review("no")
    cli("tick")
    home.add(user("Tell me a joke about cats."), say("No."), session=session)
    assert cli("tick").stdout == ""
    assert cli.json("show", use)["outcome"] == "failed"
    cli("prune", "--older-than", "1")
    cli("scan")
    assert cli.json("show", use)["outcome"] == "unverified"
