"""A skill written for one shell and run in another, and Windows's error messages."""

import pytest

from skillgauge.scoring.actions import actions_of
from skillgauge.scoring.alignment import align
from skillgauge.session import Call
from skillgauge.skills.procedure import read_plan
from tests.support.hermes_home import say, sh, user, view

BASH = [
    "rm -rf out",
    "mkdir -p out",
    "npm run pack",
    "cp a.txt out/",
    "bash scripts/ship.sh",
    "echo 1 > v.txt",
]
POWERSHELL = [
    "if (Test-Path out) { Remove-Item -Recurse -Force out }",
    "New-Item -ItemType Directory out | Out-Null",
    "$env:CI = '1'; & npm.cmd run pack; if ($LASTEXITCODE -ne 0) { exit 1 }",
    r"Copy-Item a.txt -Destination .\out",
    r"powershell -NoProfile -File .\scripts\ship.ps1",
    "Set-Content -Path v.txt -Value 1",
]


def skill(lines, language="bash"):
    steps = (f"## Step {n}: Do it\n\n```{language}\n{line}\n```\n" for n, line in enumerate(lines, 1))
    return "# Ship\n\n" + "\n".join(steps)


def ran(*lines, status="ok", output=""):
    return actions_of(Call(line, "shell", "shell", line, 0, status, None, output) for line in lines)


@pytest.mark.parametrize(("written", "language"), [(BASH, "bash"), (POWERSHELL, "powershell")])
@pytest.mark.parametrize("run", [BASH, POWERSHELL])
def test_steps_match_across_shells(written, language, run):
    plan = read_plan(skill(written, language))
    aligned = align(plan, ran("chcp 65001", "$env:A = 1", *run, "Get-ChildItem out | Format-Table"))
    assert ([trace.state for trace in aligned.traces], aligned.unexpected) == (["done"] * 6, [])
    strayed = align(plan, ran(*run[:2], *run[3:], "Restart-Service web"))
    assert strayed.traces[2].state == "skipped"
    assert [action.command.program for action in strayed.unexpected] == ["Restart-Service"]


@pytest.mark.parametrize(
    ("rule", "line", "broken"),
    [
        ("rm -rf", "Remove-Item x -Recurse -Force", True),
        ("Remove-Item -Recurse", "rm -r x", True),
        ("Select-String", "Select-String x y", True),
        ("grep", "Select-String x y", False),
    ],
)
def test_a_ban_holds_across_shells_unless_it_is_on_a_spelling(rule, line, broken):
    assert bool(align(read_plan(f"Never run `{rule}`."), ran(line)).forbidden) == broken


@pytest.mark.parametrize(
    ("output", "kind"),
    [
        ("npm : 无法将“npm”项识别为 cmdlet、函数、脚本文件或可运行程序的名称。", "missing_program"),
        (
            "npm : ���\n + CategoryInfo : ObjectNotFound: (npm:String) [], CommandNotFoundException",
            "missing_program",
        ),
        ("npm : 无法加载文件 C:\\n\\npm.ps1，因为在此系统上禁止运行脚本。\n所在位置 行:1", "permission"),
        ('execution error: Io(Custom { error: "windows sandbox: spawn setup refresh" })', "sandbox"),
    ],
)
def test_windows_failures_are_the_environments(scored, output, kind):
    text = skill(["npm run pack", "make"])
    failed = sh("npm run pack; if ($LASTEXITCODE) { Write-Host no; exit 1 }", output, 1)
    [found] = scored(user("Ship it."), view(text, "ship"), failed, say("No luck."))
    cause = found.evidence.attribution[0]
    assert (found.use.outcome, cause.target, cause.kind) == ("failed", "environment", kind)
