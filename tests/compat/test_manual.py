"""What the READMEs and docs/ show today is true of the product."""

import re
import runpy
import shlex
import shutil
import sys

import pytest

from skillgauge.lab.cases import load_cases
from tests.compat import manual
from tests.conftest import ROOT
from tests.support.hermes_home import DEPLOY

PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])
}
# Flags of other programs, which the manual names without the program.
NOT_OURS = {"--output-format"}
# Commands that call no agent and change nothing of the user's, with the statuses that they may end with.
READ_ONLY = dict.fromkeys(["scan", "evaluate", "skills", "uses", "show", "history", "alerts", "trace"], (0,))
READ_ONLY |= dict.fromkeys(["status", "findings", "spend"], (0,))
READ_ONLY |= {"lint": (0,), "doctor": (0, 1)}


def shown(find):
    return [pytest.param(found, id=name) for name, page in PAGES.items() for found in find(page)]


def read_only_lines():
    commands = (command for page in PAGES.values() for command in manual.typed(page))
    return sorted({shlex.join(command) for command in commands if command[0] in READ_ONLY})


@pytest.mark.parametrize("page", PAGES)
def test_every_command_and_flag_on_a_page_is_accepted(page):
    commands = manual.typed(PAGES[page]) + manual.mentioned(PAGES[page])
    assert {shlex.join(command): why for command in commands if (why := manual.faults(command))} == {}
    assert manual.lone_flags(PAGES[page]) - manual.every_flag() - NOT_OURS == set()


@pytest.mark.parametrize("line", read_only_lines())
def test_a_command_that_only_reads_runs_as_shown(cli, history, request, line):
    if "--judge" in line:
        request.getfixturevalue("reviewer")
    cli("scan")
    use = cli.json("uses")["uses"][0]["id"]
    skills = shutil.copytree(history.path / "skills", "skills")
    skill = f"{skills}/deploy-site" if line.startswith("lint") else "deploy-site"
    stand_ins = {"SKILL": skill, "USE": use, "ID": use, "VERSION": "#2", "N": 2, "RULE": "too-long"}
    stand_ins |= {"PATH": skills if line.startswith("lint") else history.path}
    stand_ins |= {"FINDING": cli.json("findings")["findings"][0]["id"]}
    name, *rest = shlex.split(line)
    done = cli(
        name,
        *(stand_ins[word.rstrip("….")] if manual.is_placeholder(word) else word for word in rest),
        exits=READ_ONLY[name],
    )
    assert done.stdout or "-o" in rest


@pytest.mark.parametrize("settings", shown(lambda page: manual.blocks(page, "toml")))
def test_settings_are_accepted_as_shown(cli, data_folder, settings):
    data_folder.mkdir()
    (data_folder / "config.toml").write_text(settings, encoding="utf-8")
    assert cli.json("uses")["uses"] == []


@pytest.mark.parametrize("program", shown(lambda page: manual.blocks(page, "python")))
def test_python_runs_as_shown(history, reviewer, capsys, program):
    exec(program, {"text": DEPLOY, "path": history.path})
    printed = capsys.readouterr().out
    assert printed == "4.0\n" if reviewer.requests else "deploy-site" in printed


@pytest.mark.parametrize("example", shown(lambda page: re.findall(r"\]\([./]*(examples/\w+\.py)\)", page)))
def test_a_linked_example_runs(history, monkeypatch, capsys, example):
    monkeypatch.setattr(sys, "argv", [example, str(history.path)])
    runpy.run_path(str(ROOT / example), run_name="__main__")
    assert "deploy-site" in capsys.readouterr().out


def files_of_cases():
    """Each whole file that the manual shows, and the first once more with the loose keys added."""
    cases, lab = PAGES["docs/cases.md"], PAGES["docs/lab.md"]
    (checkup, quality), (needs, contract) = manual.blocks(cases, "yaml"), manual.blocks(lab, "yaml")
    fuller = checkup.replace("    checks:", f"{quality}    checks:") + needs
    files = [("yaml", text) for text in (checkup, fuller, contract)]
    return files + [(kind, text) for kind in ("json", "csv") for text in manual.blocks(cases, kind)]


@pytest.mark.parametrize(("kind", "text"), files_of_cases(), ids=lambda value: value[:12])
def test_cases_are_read_as_shown(tmp_path, kind, text):
    evals = tmp_path / "evals"
    (evals / "files").mkdir(parents=True)
    for name in ("march.csv", "files/sales.csv"):
        (evals / name).write_text("total\n1200\n")
    (file := evals / f"shown.{kind}").write_text(text, encoding="utf-8")
    assert load_cases(file).cases


@pytest.mark.parametrize("page", [*PAGES, "CHANGELOG.md"])
def test_every_link_leads_somewhere(page):
    file = ROOT / page
    for path, anchor in manual.links(file.read_text(encoding="utf-8")):
        target = file.parent / path if path else file
        assert target.exists()
        assert not anchor or anchor in manual.anchors(target.read_text(encoding="utf-8"))


def test_the_readme_links_every_page():
    linked = {path for path, _ in manual.links(PAGES["README.md"])}
    assert set(PAGES) - linked == {"README.md"}


@pytest.mark.parametrize(("readme", "lang"), [("README.md", "en"), ("README.zh.md", "zh")])
def test_a_readme_opens_with_a_finding_of_the_sample(cli, readme, lang):
    finding, printed = manual.blocks(PAGES[readme], "")[0], cli("scan", "--lang", lang).stdout
    assert "".join(finding.split()) in "".join(printed.split())


@pytest.mark.parametrize("readme", ["README.md", "README.zh.md"])
def test_a_readme_shows_how_to_start(readme):
    assert {"scan", "install"} <= {command[0] for command in manual.typed(PAGES[readme])}


@pytest.mark.parametrize(
    ("page", "fault"),
    [
        ("```sh\nskillgauge scna  # a comment\n```", "no command scna"),
        ("Run `skillgauge team shove`.", "no command shove"),
        ("```\nskillgauge serve [--port 1] [--prot 2]\n```", "no flag --prot"),
        ("```sh\ncd x && A=1 skillgauge lint x \\\n  --sarfi > out\n```", "no flag --sarfi"),
        ("| a |\n|---|\n| `install --agent codex\\|nobody` |", "'nobody' is not one of"),
        ("`skillgauge mark USE maybe`", "'maybe' is not one of"),
        ("`skillgauge status now`", "unexpected now"),
    ],
)
def test_a_mistake_in_a_page_is_found(page, fault):
    (command,) = manual.typed(page) + manual.mentioned(page)
    (found,) = manual.faults(command)
    assert fault in found
