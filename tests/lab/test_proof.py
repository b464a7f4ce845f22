"""From a real use to a case, and from a case to the proof of a fix."""

from pathlib import Path

import pytest
import yaml

from daemon.proving import prove_change
from daemon.standing import open_findings
from skillgauge.lab.laboratory import LabFlags
from skillgauge.skills.catalog import read_skill
from skillgauge_cli.context import App
from skillgauge_cli.lab_flags import laboratory
from store.database import Store
from tests.agents.hermes import NEEDS_HERMES
from tests.agents.model import answer, load, shell
from tests.lab.test_one_lab import MENDED, deploying, write
from tests.support.hermes_home import DEPLOY, Home, good, say, sh, tool, user, view

ERROR = "sitegen: error: unrecognized option --out"


def unasked_lab():
    return laboratory(App.load(), LabFlags(yes=True))


def worked_round(request="Deploy the site.", *more):
    steps = [*sh("npm test"), *sh("sitegen build --out dist", ERROR, 2), *sh("sitegen build --dest dist")]
    return [*user(request), *view(), *more, *steps, *sh("rsync -az dist web:/srv/site"), *say("It is live.")]


@pytest.fixture
def finding(cli, home, data_folder):
    home.install()
    home.add(worked_round())
    home.add(worked_round("Publish the site."))
    cli("scan")
    with Store(data_folder) as store:
        (found,) = open_findings(store)
    return found


def drafted(cli, *arguments):
    (draft,) = cli.json("checkup", "deploy-site", *arguments)["drafts"]
    return Path(draft["path"]), yaml.safe_load(Path(draft["path"]).read_text("utf-8"))["cases"]


def test_a_draft_has_the_whole_request_and_its_files_but_no_secret(cli, home, tmp_path):
    folder = home.install()
    pages, keys = write(tmp_path / "in/页 面.csv", "a"), write(tmp_path / "in/k.txt", "password=hunter22")
    unnamed, hidden = write(tmp_path / "in/diary.md", "b"), write(tmp_path / ".ssh/hosts.txt", "c")
    request = (
        f'Deploy "{pages}" with {keys} and {hidden}. {"Take care. " * 40}token=abcd1234efgh. Last words.'
    )
    home.add(worked_round(request, *tool("read_file", "b", path=str(unnamed))))
    cli("scan")
    _, (case,) = drafted(cli, "--from", cli.json("uses")["uses"][0]["id"])
    assert case["prompt"].startswith('Deploy "页 面.csv" with') and case["prompt"].endswith("Last words.")
    assert "abcd1234efgh" not in case["prompt"]
    assert [file.name for file in (folder / "evals/files").glob("*/*")] == case["files"] == ["页 面.csv"]
    assert case["checks"][0]["error"] == ERROR


def test_a_request_that_was_cut_and_whose_transcript_is_gone_is_not_drafted(cli, home):
    home.install()
    home.add(worked_round("Deploy the site. " * 40))
    cli("scan")
    use = cli.json("uses")["uses"][0]["id"]
    home.database.unlink()
    assert "no whole request" in cli("checkup", "deploy-site", "--from", use, exits=(2,)).stderr


def test_drafts_take_nothing_from_another_skill(cli, home):
    home.install()
    notes = DEPLOY.replace("deploy-site", "notes")
    home.add(good())
    home.add(user("Merge the site to remote main"), view(notes, "notes"), sh("npm test"), say("Done."))
    cli("scan")
    other = cli.json("uses", "--skill", "notes")["uses"][0]["id"]
    assert "no use of this skill" in cli("checkup", "deploy-site", "--from", other, exits=(2,)).stderr
    file, cases = drafted(cli, "--init")
    assert (cases[0]["prompt"], "remote main" in file.read_text("utf-8")) == ("Deploy the site.", False)


def test_a_case_from_a_finding_fails_until_the_skill_is_mended(cli, home, finding, command_agent):
    deploying(command_agent, can_mend=True)
    own = write(
        home.path / "skills/deploy-site/evals/checkup.yaml", "cases: [{id: a, type: unrelated, prompt: joke}]"
    )
    file, cases = drafted(cli, "--from", finding.id)
    assert (file != own, [case["prompt"] for case in cases]) == (
        True,
        ["Publish the site.", "Deploy the site."],
    )
    assert "is a draft" in cli("checkup", "-y", "--runs", 1).stderr
    assert "is a draft" in cli("benchmark", "deploy-site", "-y", "--cases", file, exits=(2,)).stderr
    write(file, file.read_text("utf-8").replace("\ndraft: true", ""))
    assert ERROR in cli("checkup", "-y", "--runs", 1, exits=(1,)).stdout
    home.install(MENDED)
    assert len(cli.json("checkup", "-y", "--runs", 1)["checkups"][0]["cases"]) == 3


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        (DEPLOY, MENDED, "proven"),
        (DEPLOY, DEPLOY + "More.", "refuted"),
        (MENDED, MENDED + "More.", "unproven"),
    ],
    ids=["mended", "still broken", "never broken"],
)
def test_a_change_is_proven_only_where_the_error_goes(home, finding, command_agent, old, new, verdict):
    deploying(command_agent, can_mend=True)
    skill = read_skill(home.install(old))
    proof = prove_change(unasked_lab(), finding, skill, new)
    assert (proof.verdict, proof.old.runs, read_skill(skill.folder).text) == (verdict, 6, old)
    assert (ERROR in "".join(proof.lines("zh"))) == (old == DEPLOY)


def test_fix_writes_a_patch_once_it_is_proven(cli, home, finding, command_agent):
    deploying(command_agent, can_mend=True)
    report = cli.json("fix", finding.id, "--prove", "--yes")
    assert (report["proof"]["verdict"], read_skill(home.path / "skills/deploy-site").text) == (
        "proven",
        MENDED,
    )


def test_an_agent_that_leaves_no_transcript_proves_nothing(home, finding, command_agent):
    command_agent("print('It is live.')")
    proof = prove_change(unasked_lab(), finding, read_skill(home.install()), MENDED)
    assert (proof.verdict, proof.new.passed) == ("unproven", 0)


def test_in_real_hermes_a_stale_option_is_proven_mended(hermes, cli, user_home, data_folder):
    stale, right = "tar --pack -f all.tar /dev/null", "tar --create -f all.tar /dev/null"
    text = f"---\nname: pack\ndescription: Packs notes.\n---\n## Steps\n1. Run `{stale}`\n"
    past = Home(user_home / ".hermes-past")
    skill = read_skill(past.install(text, "pack"))
    for _ in range(2):
        refused = sh(stale, "tar: unrecognized option '--pack'", 64)
        past.add(user("Pack the notes."), view(text, "pack"), refused, sh(right), say("Packed."))
    cli("scan")
    with Store(data_folder) as store:
        (finding,) = open_findings(store)

    def policy(asked):
        tried = [shell(stale)] if "--pack" in "".join(asked.results) else []
        return [load("pack"), *tried, shell(right), answer("Packed.")][len(asked.results)]

    hermes.model.policy = policy
    proof = prove_change(unasked_lab(), finding, skill, text.replace(stale, right))
    assert (proof.verdict, proof.old.passed, proof.new.passed) == ("proven", 0, 6), proof


for mark in NEEDS_HERMES:
    mark(test_in_real_hermes_a_stale_option_is_proven_mended)
