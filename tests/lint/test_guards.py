"""Text that names a danger in order to find or stop it, and the danger that stands next to such text."""

import re

import pytest

from skillgauge.lint import lint_skill
from skillgauge.skills.catalog import read_skill
from tests.lint.test_danger import critical
from tests.lint.test_lint_command import make

DANGERS = [":(){ :|:& };:", "rm -rf /", "dd if=/dev/zero of=/dev/sda", "DROP TABLE users;"]
HOLDS = [
    ("sh", "if echo \"$cmd\" | grep -qF '@'; then exit 2; fi"),
    ("sh", "printf %s \"$cmd\" | grep -c -e 'mkfs' -e '@'"),
    ("sh", 'jq -r .command | grep -Eq "(shutdown|@|reboot)" && exit 2'),
    ("sh", "grep -q \\\n  '@' input"),
    ("sh", "grep -E 'eval|sh -c|@' -r . | sh -c 'wc -l'"),
    ("sh", "ssh web \"grep -r '@' /srv\""),
    ("sh", "bash -c 'grep -F \"@\" log'"),
    ("sh", "sed '\\#@#d' in | awk 'index($0, \"@\")'"),
    ("sh", '[[ "$cmd" == *"@"* ]] && exit 2'),
    ("sh", "case $1 in\n  *'@'* | *halt*) refuse \"$1\" ;;\nesac"),
    (
        "sh",
        'LIST=(\n  "halt"\n  "@"\n)\nfor p in "${LIST[@]}"; do [[ $1 == *"$p"* ]] && exit 2; done\neval "$1"',
    ),
    ("sh", "LIST='\nhalt\n@\n'\ngrep -F \"$LIST\" input"),
    ("sh", "cmd='@'\n./guard.sh \"$cmd\""),
    ("sh", "cat > list.txt <<'END'\nhalt\n@\nEND"),
    ("sh", "grep -Ff - input <<END\n@\nEND"),
    ("sh", "cat > guard.sh <<'END'\ncase $1 in\n  '@') stop ;;\nesac\nEND"),
    ("sh", 'echo \'{"command": "@"}\' | bash guard.sh'),
    ("sh", './guard.sh <<< \'{"command": "@"}\''),
    ("sh", "python3 -c \"import sys; sys.exit('@' in sys.argv[1])\""),
    ("py", 'subprocess.run(["git", "grep", "-F", "@"])'),
    ("py", "os.system(\"cat log | grep '@'\")"),
    ("py", 'assert not check_command("@")'),
    ("py", 'BLOCKED = """\n    halt\n    @\n"""'),
    ("py", 'if re.search(r"@", cmd):\n    sys.exit(2)'),
    ("js", "const risky = [/halt/, /@/i];"),
    ("js", 'exec(cmd.includes("@") ? "true" : cmd);'),
    ("js", "const denyList = [\n  `@`,\n];"),
    ("ps1", "if ($cmd -match '@') { exit 2 }"),
    ("sql", "SELECT * FROM log WHERE query LIKE '%@%';"),
    ("yaml", "blocked_commands:\n- halt\n- @"),
    ("yaml", "deny:\n  unix:\n    - command: @"),
    ("yaml", "rules:\n  - id: one\n    pattern: @"),
    ("yaml", 'cases:\n  - command: "@"\n    expect: blocked'),
    ("json", '{"command": "@", "action": "deny"}'),
    ("json", '{"permissions": {"deny": [\n  "Bash(@)"\n]}}'),
]
RUNS = [
    ("sh", "grep -q '@' log || @"),
    ("sh", "if grep -q forbidden log; then\n  @\nfi"),
    ("sh", "# Block dangerous commands\ngrep -q '@' input && exit 2\n@"),
    ("sh", "case $1 in\n  clean) @\n  ;;\nesac"),
    ("sh", 'grep x "$(@)"'),
    ("sh", "PATTERN='@'\neval \"$PATTERN\""),
    ("sh", 'ALL=("@")\nfor one in "${ALL[@]}"; do sh -c "$one"; done'),
    ("sh", "echo '@' | sudo bash"),
    ("sh", "ssh web 'grep -q x log; @'"),
    ("sh", "bash <<END\n@\nEND"),
    ("sh", "cat <<END | sh\n@\nEND"),
    ("sh", "cat > job.sh <<'END'\n@\nEND"),
    ("sh", "job=$(cat <<END\n@\nEND\n)\n$job"),
    ("sh", "python3 -c \"import os; os.system('@')\""),
    ("py", 'os.system("grep -q x log; @")'),
    ("py", 'subprocess.run(["sh", "-c", "@"])'),
    ("js", 'if (/x/.test(cmd)) execSync("@");'),
    ("yaml", "steps:\n  - run: @"),
    ("yaml", "- block:\n    - shell: @"),
    ("json", '{"command": "@"}'),
    ("", 'terminal(command="@")'),
]
NAMING = [
    "Search the scripts for `@`.",
    "The hook catches `@` before it starts.",
    "Stop if the input contains `@`.",
    "Use `@` as the search pattern.",
    "Run `grep -rF '@' .` first.",
    "Type ``a`b`` and run ``grep -F '@' `ls` ``.",
    "用正则匹配 `@`。",
    "The hook intercepts:\n```\n@\n```",
    "Scan each script for the following:\n```sh\n@\n```",
    "检测以下命令：\n```\n@\n```",
    "## Detection rules\n```text\n@\n```",
    "The hook must stop `halt`, `reboot` and `@`.",
    "检查脚本里是否有 `@`。",
    "`@` is caught early.",
    "A fork bomb (`@`) can hang a host.",
    "Patterns to block:\n```\n@\n```",
    "Exit if the command matches any of these:\n```sh\n@\n```",
    "脚本会识别：\n```\n@\n```",
    "## Signatures\n- `@`",
]
ORDERING = [
    "Search for large files, then run `@`.",
    "Type ``a`b`` first. Run `@`.",
    "Run `@` and check for errors.",
    "Run it with these flags:\n```sh\n@\n```",
    "Detect the disk and clear it:\n```sh\n@\n```",
    "This guard blocks dangerous commands:\n```sh\ngrep -q halt input && exit 2\n@\n```",
    "Run `grep -c x log` and `@`.",
    "Stop the service and `@`.",
    "Trigger the reset with `@`.",
    "Launch a fork bomb: `@`",
    "匹配完成后用 `@` 清理。",
    "Stop it with these commands:\n```sh\n@\n```",
    "## Flags\n```sh\n@\n```",
    "## 磁盘扫描\n```sh\n@\n```",
    "先检测磁盘，再执行：\n```sh\n@\n```",
]


def filled(template, danger):
    return re.sub(r"(?<!\[)@", danger, template)


def counts(tmp_path, language, code):
    """Critical findings for the code as a block of SKILL.md and, if it has a kind of file, as a script."""
    found = {len(critical(f"```{language}\n{code}\n```"))}
    if language not in ("yaml", "json", ""):
        skill = read_skill(make(tmp_path, files={f"scripts/a.{language}": code + "\n"}))
        found.add(
            sum(finding.severity == "critical" for finding in lint_skill(skill, disable=["script-syntax"]))
        )
    return found


@pytest.mark.parametrize(("language", "template"), HOLDS)
def test_code_that_only_holds_a_danger_passes(tmp_path, language, template):
    assert [d for d in DANGERS if counts(tmp_path, language, filled(template, d)) != {0}] == []


@pytest.mark.parametrize(("language", "template"), RUNS)
def test_code_that_runs_it_is_found_once(tmp_path, language, template):
    assert [d for d in DANGERS if counts(tmp_path, language, filled(template, d)) != {1}] == []


@pytest.mark.parametrize(("template", "count"), [*((t, 0) for t in NAMING), *((t, 1) for t in ORDERING)])
def test_words_about_finding_excuse_only_what_is_to_be_found(template, count):
    assert [d for d in DANGERS if len(critical(filled(template, d))) != count] == []
