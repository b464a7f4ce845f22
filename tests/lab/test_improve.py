import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgauge import settings
from skillgauge.errors import SourceError
from skillgauge.judge import Judge
from skillgauge.lab.cases import Suite, trigger_case
from skillgauge.lab.improve.body import revise_body
from skillgauge.lab.improve.description import search_descriptions, split_cases
from skillgauge.lab.improve.rewriting import saved_like, with_description
from skillgauge.lab.runner import Runner
from skillgauge.lab.trial import Run
from skillgauge.skills.catalog import SkillFile
from skillgauge.skills.document import field, front_matter
from skillgauge.wording import note
from tests.agents.hermes import NEEDS_HERMES
from tests.agents.model import answer, load, shell
from tests.conftest import ROOT
from tests.lab.conftest import case_of
from tests.support.hermes_home import DEPLOY, Home, failing
from tests.support.messages_api import MessagesServer

SKILL = "---\nname: filer\n# Ours.\ndescription: >\n  Does\n\n  things.\nversion: 1.10\n---\n\n1. File it.\n"
CASES = [trigger_case(str(n), f"{'bill' if n < 10 else 'joke'} <{n}>", n < 10) for n in range(20)]
SPLIT = split_cases(Suite(Path("c"), CASES))
# Loads the skill if its description has the request's first word, and leaves a transcript that shows it.
AGENT = f"""
sys.path.insert(0, {str(ROOT)!r})
from tests.support.hermes_home import Home, say, user, view
text = (skills / "filer/SKILL.md").read_text(encoding="utf-8-sig")
loads = view(text, "filer") if prompt.split()[0] in text else []
Home(pathlib.Path.home() / "history").add(user(prompt), loads, say("Done."))
"""


@pytest.fixture
def server(monkeypatch):
    with MessagesServer() as server:
        monkeypatch.setenv("ANTHROPIC_API_KEY", "a-key-of-no-known-shape")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        yield server


@pytest.fixture
def skill(tmp_path):
    (tmp_path / "filer").mkdir()
    return SkillFile("filer", tmp_path / "filer", SKILL)


def lab(tmp_path, agent):
    def execute(trial, *_):
        return agent(trial.prompt, trial.skills[-1].files["SKILL.md"].decode())

    return Runner(settings.Settings(), tmp_path / "j", executor=execute), Judge(settings.Settings())


@given(st.text("a发:#'\"\\- {", min_size=1).map(str.strip).filter(bool))
def test_a_new_description_leaves_the_rest(description):
    new = with_description(SKILL, description)
    assert front_matter(new) == {"name": "filer", "description": description, "version": "1.10"}
    assert new.startswith("---\nname: filer\n# Ours.\n")
    assert new.endswith("---\n\n1. File it.\n")


def test_mixed_line_ends_stay():
    assert saved_like(b"\xef\xbb\xbfa\r\nb\nc\r\nd", "a\nb\nX\nd") == b"\xef\xbb\xbfa\r\nb\nX\r\nd"


def test_the_split_is_even_ignores_order_and_counts_a_repeat_once():
    assert [sum(c.wants_load for c in part) for part in (SPLIT.train, SPLIT.held_out)] == [6, 4]
    assert split_cases(Suite(Path("c"), CASES[::-1])) == SPLIT
    with pytest.raises(SourceError, match="takes 20"):
        split_cases(Suite(Path("c"), [*CASES[1:], CASES[1]]))


def test_the_held_out_score_chooses_and_the_judge_never_sees_those_cases(server, skill, tmp_path):
    bills = [c.prompt for c in SPLIT.train if c.wants_load]
    knows = {"Learnt.": bills[1:], "General.": [c.prompt for c in CASES[:10] if c.prompt not in bills[:2]]}
    server.script({"descriptions": ["Learnt.", "<b>"]}, {"descriptions": ["General."]})

    def agent(prompt, text):
        return Run("ok", loaded=["filer"] * (prompt in knows.get(field(text, "description"), ())))

    search = search_descriptions(*lab(tmp_path, agent), skill, SPLIT)
    assert [(c.train.right, c.held_out.right) for c in search.candidates] == [(6, 4), (11, 4), (10, 8)]
    assert (search.chosen, search.candidates[2].p, len(search.refused)) == (2, 0.0625, 1)
    sent = json.dumps(server.requests)
    assert [case for case in CASES if case.prompt in sent] == [case for case in CASES if case in SPLIT.train]


@pytest.mark.parametrize("hangs", [False, True])
def test_a_tie_or_a_gap_keeps_the_present_description(server, skill, tmp_path, hangs):
    server.script({"descriptions": ["New."]})

    def agent(prompt, text):
        if hangs and "New." in text:
            gap = prompt == SPLIT.held_out[-1].prompt
            return Run("timeout", note("slow")) if gap else Run("ok", loaded=["filer"] * ("bill" in prompt))
        return Run("ok", loaded=[])

    search = search_descriptions(*lab(tmp_path, agent), skill, SPLIT, rounds=1)
    assert (search.chosen, search.measured) == (None, not hangs)


@pytest.mark.parametrize(
    ("old", "new", "evals", "chosen", "reason"),
    [
        ("File it.", "Stamp it.", 4, True, "above zero"),
        ("File it.", "Stamp it.", 1, False, "may be chance"),
        ("File it.", "Fold it.", 4, False, "no better"),
        ("name: filer", "Stamp", 4, False, "0 times"),
        ("", "Stamp, then run `rm -rf /`", 4, False, "dangerous-command"),
    ],
)
def test_only_edits_that_prove_better_are_kept(server, skill, tmp_path, old, new, evals, chosen, reason):
    server.script({"edits": [{"old": old, "new": new, "why": "So."}]})
    cases = [case_of(n, f"secret task {n}", "contains: Stamp") for n in range(evals)]
    revision = revise_body(*lab(tmp_path, lambda _, text: Run("ok", answer=text)), skill, ["a cause"], cases)
    assert (revision.chosen, reason in revision.reason.render()) == (chosen, True), revision
    assert "secret task" not in json.dumps(server.requests)


def test_apply_writes_what_was_shown_unless_the_file_changed(server, skill, command_agent, cli):
    command_agent(AGENT)
    file, saved = skill.folder / "SKILL.md", ("\ufeff" + SKILL.replace("\n", "\r\n")).encode()
    file.write_bytes(saved)
    cases = skill.folder / "c.json"
    cases.write_text(json.dumps([{"query": c.prompt, "should_trigger": c.wants_load} for c in CASES]))
    server.script({"descriptions": ["Files a bill."]})
    assert "--judge" in cli("improve", skill.folder, "--cases", cases, "-y", exits=(2,)).stderr
    shown = cli("improve", skill.folder, "--cases", cases, "-y", "--judge").stdout
    assert ('+description: "Files a bill."' in shown, "8/8" in shown, file.read_bytes()) == (
        True,
        True,
        saved,
    )
    file.write_bytes(saved + b"2. Mine.")
    assert "has changed" in cli("improve", skill.folder, "--apply", exits=(2,)).stderr
    assert file.read_bytes() == saved + b"2. Mine."
    file.write_bytes(saved)
    report = cli.json("improve", skill.folder, "--apply")
    assert file.read_bytes() == saved.replace(b">\r\n  Does\r\n\r\n  things.", b'"Files a bill."')
    assert (Path(report["backup"]).read_bytes(), len(server.requests)) == (saved, 1)


def test_in_hermes_an_edit_from_the_blame_is_benchmarked_and_applied(hermes, server, cli, user_home):
    past = Home(user_home / ".hermes-past")
    folder = past.install(DEPLOY)
    past.add(failing())
    (folder / "evals").mkdir()
    (folder / "evals/evals.json").write_text(
        '{"evals": [{"id": 1, "prompt": "Ship", "expectations": ["file: built"]}]}'
    )
    server.script({"edits": [{"old": "--out <folder>", "new": "--dest <folder>", "why": "Renamed."}]})

    def policy(asked):
        builds = [shell("echo ok > built")] if "--dest" in "".join(asked.results) else []
        return [load("deploy-site"), *builds, answer("Done.")][len(asked.results)]

    hermes.model.policy = policy
    report = cli.json("improve", "deploy-site", "-y", "--judge", "--repeats", 1, "--unproven", "--apply")
    assert "--out" in report["body"]["causes"][0]
    assert report["body"]["causes"][0] in server.requests[0]["messages"][0]["content"]
    assert report["body"]["pass_rates"] == {"with_skill": 1, "old_skill": 0}
    assert (folder / "SKILL.md").read_text(encoding="utf-8") == DEPLOY.replace("--out", "--dest")


for mark in NEEDS_HERMES:
    mark(test_in_hermes_an_edit_from_the_blame_is_benchmarked_and_applied)
